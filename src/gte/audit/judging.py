"""From a model's marked answers under each condition to its audit."""

from dataclasses import dataclass, field, replace

import pandas as pd

from gte.audit.entry import audit_entry
from gte.audit.result import Audit, BlindSolved
from gte.audit.verdict import INCONCLUSIVE, USES
from gte.core.errors import UserError
from gte.data.answers import CUT_OFF, quoted
from gte.data.conditions import EMAP, ORIGINAL, ROTATED, is_random, rotations
from gte.data.examples import LETTERS
from gte.data.swaps import NO_IMAGE, AuditSettings
from gte.scoring.intervals import interval_text
from gte.scoring.marking import Answered
from gte.scoring.outcomes import UNPARSED, Outcomes, in_seed_order
from gte.scoring.replies import declines
from gte.scoring.tagging.tags import Tags


@dataclass(frozen=True)
class Audited:
    """An audit, with the answers that it was made from."""

    audit: Audit
    answered: Answered
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)  # a column for each --by


def solved_blind(answered: Answered) -> "pd.Series[bool]":
    """By id: right with no picture, and under each rotation of its options that was asked."""
    answers, examples = answered.answers, answered.examples
    blind = answers[answers["condition"].str.startswith(NO_IMAGE)]
    lowest = blind.groupby("pair_id")["mark"].min()
    question = examples.question_keys.set_axis(examples.rows["pair_id"])
    return lowest.groupby(question[lowest.index]).transform("min") == 1


def _blind_solved(answered: Answered) -> BlindSolved:
    blind = answered.outcomes(NO_IMAGE)
    right = blind.pairs[(blind.right == 1).all(axis=0)]
    rotated = any(name.startswith(ROTATED) for name in answered.by_condition)
    solved = int(solved_blind(answered)[blind.pairs["pair_id"]].sum())
    return BlindSolved(
        right=len(right), solved=solved, unrotated=0 if rotated else len(rotations(right))
    )


def _shares(answers: pd.DataFrame, answered: Answered) -> dict[str, float]:
    """In percent. With lettered questions, `last_option` counts across their numbers of options."""
    choices = answers["pair_id"].map(answered.examples.rows.set_index("pair_id")["choices"])
    given = answers["prediction"]
    is_label = pd.Series(map(tuple.__contains__, choices, given), answers.index)
    shares = {label: (is_label & (given == label)).mean() for label in answered.examples.labels}
    shares |= {"other": (~is_label & (given != "")).mean(), UNPARSED: (given == "").mean()}
    if LETTERS[0] in shares:
        shares["last_option"] = ((choices.str[0] == LETTERS[0]) & (given == choices.str[-1])).mean()
    return {name: round(100 * float(share), 4) for name, share in shares.items()}


def _describe_replies(audit: Audit, answered: Answered) -> None:
    audit.unparsed, audit.cut_off, audit.declined = {}, {}, {}
    for name, answers in answered.by_condition.items():
        is_cut = answers["failure"] == CUT_OFF
        unread = answers["reply"][(answers["prediction"] == "") & ~is_cut]
        audit.unparsed[name], audit.cut_off[name] = len(unread), int(is_cut.sum())
        audit.declined[name] = sum(map(declines, unread))
    answers = answered.answers[~answered.answers["options"].astype(bool)]
    kinds = answers["condition"].map(lambda name: "random" if is_random(name) else name)
    own = answered.by_condition[ORIGINAL]
    gold = own["pair_id"].map(answered.examples.rows.set_index("pair_id")["label"])
    parts = {"gold": own.assign(prediction=gold), **dict(list(answers.groupby(kinds, sort=False)))}
    audit.answer_shares = {str(name): _shares(part, answered) for name, part in parts.items()}
    if NO_IMAGE in answered.by_condition:
        audit.blind_solved = _blind_solved(answered)


def _outcomes(answered: Answered) -> dict[str, Outcomes]:
    names = (name for name in answered.by_condition if not name.startswith(ROTATED))
    return {name: answered.outcomes(name) for name in names}


def _beside_the_original(answered: Answered) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers under random swaps, and for each the same run's with the right picture."""
    seeds = answered.answers.groupby("condition")["seed"]  # Runs go by order, whatever their names.
    runs = seeds.transform(lambda names: names.map(in_seed_order(set(names)).index))
    answers = answered.answers.assign(run=runs)
    swapped = answers[answers["condition"].map(is_random)]
    own = swapped[["run", "pair_id"]].merge(answers[answers["condition"] == ORIGINAL], how="left")
    return swapped, own.set_axis(swapped.index)


def _where_both_are_read(answered: Answered) -> Answered:
    """The answers in which a swap changes nothing unless both replies name an answer."""
    swapped, own = _beside_the_original(answered)
    answers = answered.answers.copy()
    unread = own[(swapped["prediction"] == "") | (own["prediction"] == "")]
    for column in ("prediction", "mark"):
        answers.loc[unread.index, column] = unread[column]
    return replace(answered, answers=answers)


def _hidden_gain(answered: Answered) -> float:
    """The points that the right picture could be worth in replies that name no answer.

    A finished reply that a swap leaves word for word the same hides nothing.
    """
    swapped, own = _beside_the_original(answered)
    may_differ = (own["failure"] == CUT_OFF) | (own["reply"] != swapped["reply"])
    return 100 * float(((own["prediction"] == "") & may_differ).mean())


def _allow_for_unread(audit: Audit, answered: Answered, settings: AuditSettings) -> None:
    """A failed run under a swap would look like a gain, and one with the right picture hide it."""
    answers = answered.answers
    behind = answers[answers["condition"].map(lambda name: name == ORIGINAL or is_random(name))]
    if not (unread := int((behind["prediction"] == "").sum())):
        return
    gain, hidden, doubt = audit.benefits["random"], _hidden_gain(answered), ""
    if audit.verdict == USES:
        fair = audit_entry(_outcomes(_where_both_are_read(answered)), settings)
        if fair.verdict != USES:
            rest = fair.benefits["random"]
            doubt = f"between answers that can be read it gains {interval_text(rest.gain, rest.ci)}"
    elif hidden >= audit.margin or gain.ci[1] < audit.margin <= gain.ci[1] + hidden:
        doubt = f"replies that name no answer could hide {hidden:.2f} more"
    if doubt:
        audit.verdict, audit.examples_needed = INCONCLUSIVE, None
        audit.evidence = (
            f"The replies do not show whether the model needs the right image. It gains "
            f"{interval_text(gain.gain, gain.ci)} points over a random one, but {doubt}."
        )
    cut = int((behind["failure"] == CUT_OFF).sum())
    audit.evidence += (
        f" {unread:,} of the {len(behind):,} replies behind this name no answer, and count as wrong"
        + (f"; {cut:,} of those were cut off." if cut else ".")
    )


def audit_answers(
    answered: Answered,
    settings: AuditSettings,
    groups: pd.DataFrame,
    tags: dict[str, Tags],
    emap: Outcomes | None = None,
) -> Audit:
    """Each swap's effect is also given for each of `tags`, and by each column of `groups`."""
    examples, own = answered.examples, answered.by_condition[ORIGINAL]
    if 2 * len(unread := own[own["prediction"] == ""]) > len(own):
        cause = f"{len(unread):,} of {len(own):,} replies name no answer: {quoted(unread)}."
        raise UserError(cause, "Ask the model for the answer alone; a verdict would mean nothing.")
    tags = tags | {
        str(name): Tags(str(name), {str(pair_id): [group] for pair_id, group in cells.items()})
        for name, cells in groups.items()
    }
    outcomes = _outcomes(answered) | ({EMAP: emap} if emap else {})
    audit = audit_entry(outcomes, settings, tags, examples.split == "hard", examples.noun)
    audit.split = examples.split
    if answered.has_replies:
        audit.marks = answered.marks_from or "replies"
        _describe_replies(audit, answered)
        if "random" in audit.benefits:
            _allow_for_unread(audit, answered, settings)
    return audit
