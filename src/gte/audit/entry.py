"""Does a model react to the image, benefit from the right one, and combine it with the text?"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gte.audit.result import Audit, Combining, Effect, Gain, Harm, OptionOrder, Reaction, Swap
from gte.audit.verdict import INCONCLUSIVE, judged
from gte.core.errors import UserError
from gte.data.conditions import EMAP, ORIGINAL, REORDERED, is_random
from gte.data.swaps import BLANK, LEAST_SIMILAR, MEAN, MOST_SIMILAR, NO_IMAGE, AuditSettings
from gte.scoring.chance import chance, failure_to_learn
from gte.scoring.comparison import compare, picture_gains, stand_ins_of
from gte.scoring.intervals import difference, estimate
from gte.scoring.outcomes import Outcomes
from gte.scoring.significance import holm
from gte.scoring.stand_ins import concentration
from gte.scoring.tagging.tags import Tags

FIXED = (LEAST_SIMILAR, MOST_SIMILAR, MEAN, NO_IMAGE, BLANK)  # the swaps that are not random
BLIND_TWIN, SHUFFLED_CONTROL = BASELINES = ("blind_twin", "shuffled_control")  # other models


class _Condition:
    """A model's answers under one kind of swap, each run beside its own original answers."""

    def __init__(
        self, original: Outcomes, swaps: Sequence[Outcomes], shown: np.ndarray | None = None
    ) -> None:
        self.original, self.pairs, self.shown = original, original.pairs, shown
        self.marks = np.mean([swap.right for swap in swaps], axis=0)  # [runs, pairs]
        self.gains = picture_gains(original, swaps)  # [swaps, runs, pairs]
        answers = np.stack([swap.predicted for swap in swaps])
        self.flips = (answers != original.predicted) | (self.gains != 0)

    def effect(self, part: np.ndarray | None = None) -> Effect:
        """On the mean over the runs that were made: the seed cannot fake such a change."""
        keep, shown = (slice(None), self.shown) if part is None else (part, None)
        change = difference(-self.gains[:, :, keep].mean(1), self.pairs.iloc[keep], shown=shown)
        flipped = 100 * self.flips[:, :, keep].mean()
        return Effect(
            change=change.mean, ci=change.ci, flipped=flipped, n=change.n, p_value=change.p_value
        )

    def gain(self) -> Gain:
        gain = self.effect().as_gain()
        gain.by_run = [round(100 * run, 4) + 0 for run in self.gains.mean((0, 2)).tolist()]
        return gain


def _swap(condition: _Condition, tag_sets: Mapping[str, Tags]) -> Swap:
    """One condition's classes and tags are one family for Holm's correction."""
    original, ids = condition.original, condition.pairs["pair_id"].tolist()

    def effects(masks: Mapping[str, np.ndarray]) -> dict[str, Effect]:
        return {name: condition.effect(keep) for name, keep in masks.items() if keep.any()}

    by_class = effects({label: original.gold == code for code, label in enumerate(original.labels)})
    by_tag = {
        kind: effects({tag: tags.having(tag, ids) for tag in sorted(tags.names())})
        for kind, tags in tag_sets.items()
    }
    family = [part for parts in (by_class, *by_tag.values()) for part in parts.values()]
    for part, p_holm in zip(family, holm([part.p_value for part in family]), strict=True):
        part.p_holm = p_holm
    accuracy = estimate(condition.marks, original.pairs)
    return Swap(
        **condition.effect().model_dump(exclude_unset=True),
        accuracy=accuracy.mean,
        accuracy_ci=accuracy.ci,
        by_class=by_class,
        by_tag=by_tag,
    )


def _harm(twin: Outcomes, swapped: _Condition) -> Harm:
    losses = twin.right.mean(0, keepdims=True) - swapped.marks.mean(0)
    loss = difference(losses, twin.pairs, [twin.right.mean(1), swapped.marks.mean(1)])
    return Harm(loss=loss.mean, ci=loss.ci)


def _gain_over(original: Outcomes, baseline: Outcomes) -> Gain:
    gain = compare(original, baseline).difference
    return Gain(gain=gain.mean, ci=gain.ci, p_value=gain.p_value)


def _on_pairs_of(original: Outcomes, part: Outcomes) -> Outcomes:
    ids = pd.Index(original.pairs["pair_id"])
    return original.where(ids.get_indexer(pd.Index(part.pairs["pair_id"])))


def _option_order(original: Outcomes, reordered: Outcomes) -> OptionOrder:
    effect = _Condition(_on_pairs_of(original, reordered), [reordered]).effect()
    accuracy = 100 * reordered.right.mean()
    return OptionOrder(**effect.model_dump(exclude_unset=True), accuracy=accuracy)


def _combining(original: Outcomes, projected: Outcomes) -> Combining:
    own = _on_pairs_of(original, projected)
    condition = _Condition(own, [projected])
    return Combining(
        **condition.gain().model_dump(exclude_unset=True),
        examples=len(own),
        accuracy=100 * own.right.mean(),
        emap_accuracy=100 * projected.right.mean(),
        changed=100 * condition.flips.mean(),
    )


def _conditions(outcomes: Mapping[str, Outcomes]) -> dict[str, _Condition]:
    """The random swaps as one condition, and then each of the others."""
    original = outcomes[ORIGINAL]
    random = [own for name, own in outcomes.items() if is_random(name)]
    if not random and LEAST_SIMILAR not in outcomes:
        cause = "an audit needs predictions under random swaps, or at least with foils."
        raise UserError(cause, "`gte swaps` writes the pairs to predict.")
    runs = {len(own.seeds) for name, own in outcomes.items() if name not in BASELINES}
    if others := runs - {len(original.seeds)}:
        cause = f"the predictions have {len(original.seeds)} runs, and swapped ones {others.pop()}."
        raise UserError(cause, "Predict every swap with the same runs, or choose one with --seed.")
    fixed = {name: _Condition(original, [own]) for name, own in outcomes.items() if name in FIXED}
    if not random:
        return fixed
    return {"random": _Condition(original, random, stand_ins_of(random)), **fixed}


def audit_entry(
    outcomes: Mapping[str, Outcomes],
    settings: AuditSettings,
    tags: Mapping[str, Tags] | None = None,
    is_hard: bool = False,
    noun: str = "pairs",
) -> Audit:
    """`outcomes` holds a model's answers under each condition, and those of any `BASELINES`.

    All cover the same pairs in the same order, but for emap and reordered, which cover some.
    """
    original, conditions = outcomes[ORIGINAL], _conditions(outcomes)
    swaps = {name: _swap(condition, tags or {}) for name, condition in conditions.items()}
    for name in {LEAST_SIMILAR, MOST_SIMILAR} & swaps.keys():
        swaps[name].concentration = concentration(outcomes[name])
    benefits = {x: conditions[x].gain() for x in ("random", NO_IMAGE, BLANK) if x in conditions}
    benefits |= {x: _gain_over(original, outcomes[x]) for x in BASELINES if x in outcomes}
    random, twin = conditions.get("random"), outcomes.get(BLIND_TWIN)
    if random:
        swaps["random"].count = len(random.gains)
        benefits["random"].p_holm = benefits["random"].p_value
    accuracy = estimate(original.right, original.pairs)
    flipped = swaps["random" if random else LEAST_SIMILAR].flipped
    audit = Audit(
        verdict=INCONCLUSIVE,
        evidence="",
        examples_needed=None,
        n=len(original),
        runs=len(original.seeds),
        accuracy=accuracy.mean,
        ci=accuracy.ci,
        chance=chance(original),
        failure_to_learn=failure_to_learn(original, is_hard),
        margin=settings.margin,
        max_flips=settings.max_flips,
        reacts=Reaction(flipped=flipped, reacts=flipped >= settings.max_flips),
        benefits=benefits,
        wrong_image=_harm(twin, random) if twin and random else None,
        combines=_combining(original, emap) if (emap := outcomes.get(EMAP)) else None,
        swaps=swaps,
    )
    if (groups_right := original.groups_right()) is not None:
        audit.groups_right = groups_right
    if reordered := outcomes.get(REORDERED):
        audit.option_order = _option_order(original, reordered)
    return judged(audit, noun)
