"""Whether a model has learnt anything."""

from gte.scoring.bootstrap import estimate
from gte.scoring.outcomes import Outcomes

_NEAR_CHANCE = 5  # points; further above, a wide interval shows only that pairs or seeds are few


def chance(outcomes: Outcomes) -> float:
    """The accuracy, in percent, of always answering with the commonest label.

    A benchmark that mixes letters with yes and no has one for each `kind` of question.
    """
    pairs = outcomes.pairs
    kinds = [part for _, part in pairs.groupby("kind")] if "kind" in pairs else [pairs]
    return 100 * (sum(int(part["label"].value_counts().max()) for part in kinds) / len(pairs))


def one_answer(outcomes: Outcomes) -> str | None:
    """Words that follow the model's name, if some run gives every pair the same label."""
    constant = [run[0] for run in outcomes.predicted if len(set(run)) == 1]
    if not constant or outcomes.pairs["label"].nunique() == 1:
        return None
    answer = f'"{outcomes.labels[constant[0]]}"' if len(set(constant)) == 1 else "one label"
    if len(constant) < len(outcomes.seeds):
        return f"always answers {answer} in {len(constant)} of its {len(outcomes.seeds)} runs"
    return f"always answers {answer}"


def failure_to_learn(outcomes: Outcomes, is_hard: bool = False) -> str | None:
    """Words that follow the model's name, if it gives one answer or is at chance.

    A hard split is chosen to mislead, so a model that has learnt much may be under chance there.
    """
    if words := one_answer(outcomes):
        return words
    accuracy, level = estimate(outcomes.right, outcomes.pairs["image_id"]), chance(outcomes)
    if is_hard or level == 100:
        return None
    if accuracy.low > level or accuracy.mean > level + _NEAR_CHANCE:
        return None
    return (
        f"is at chance (its {accuracy.mean:.1f}% is not clearly above the {level:.1f}% of always "
        "giving the commonest label)"
    )
