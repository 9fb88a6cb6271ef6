"""The audit of a model that someone else ran, from its files of answers."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from gte.audit.emap import projected
from gte.audit.entry import BASELINES
from gte.audit.judging import Audited, audit_answers
from gte.core.console import note
from gte.core.errors import UserError
from gte.core.schema import FOILED_SPLITS
from gte.data.answer_file import AnswerFile, Predictions
from gte.data.conditions import EMAP, ORIGINAL, REORDERED, is_random
from gte.data.examples import Examples
from gte.data.groups import groups_by
from gte.data.swaps import BLANK, LEAST_SIMILAR, NO_IMAGE, AuditSettings
from gte.scoring.comparison import NOISE_GAINS_ON_HARD
from gte.scoring.marking import Answered
from gte.scoring.selection import Selection
from gte.scoring.stand_ins import concentration
from gte.scoring.tagging.tag_sets import TagSets

_IN_ORDER = "Name the original first, then the random swaps, and the rest under their options."


def _named(file: AnswerFile) -> set[str]:
    """The conditions in a file's name, as `gte swaps` and the harnesses leave them there."""
    pattern = r"(?<![a-z])(no[_ -]?image|blank|reordered|random[_-]\d+)(?![a-z\d])"
    return set(re.findall(pattern, file.path.name.lower()))


def _are_same(*files: AnswerFile) -> bool:
    """Of a harness's two workbooks, only one has marks."""
    columns = ["pair_id", "hypothesis", "seed", "shown", "reply", "prediction"]
    columns += ["mark"] * all(file.marks_from for file in files)
    tables = (file.rows.filter(columns) for file in files)
    first, second = (rows.sort_values(list(rows.columns), ignore_index=True) for rows in tables)
    return first.equals(second)


def _distinct_swaps(original: AnswerFile, swaps: Sequence[AnswerFile]) -> list[AnswerFile]:
    """A pattern such as *_random-*.xlsx can match a swap twice, or the original too."""
    paths = {file.path.resolve() for file in swaps if file.path.is_file()}
    if len(swaps) > 1 and original.path.resolve() in paths:
        raise UserError("this file is named twice.", _IN_ORDER, original.path)
    kept: list[AnswerFile] = []
    # Of a harness's two workbooks, the one that is marked as the original is comes first.
    for file in sorted(swaps, key=lambda file: bool(file.marks_from) != bool(original.marks_from)):
        if other := {name for name in _named(file) - _named(original) if not is_random(name)}:
            cause = f"its name says {min(other)}, and it is given as a random swap."
            remedy = "Give it under --no-image, --blank or --reordered. Or else rename it."
            raise UserError(cause, remedy, file.path)
        is_file = file.path.is_file()
        same = (k for k in kept if _named(k) == _named(file) and _are_same(k, file))
        if first := next(same, None) if is_file else None:
            note(f"{file.path} has the same answers as {first.path}, so that swap counts once.")
        else:
            kept.append(file)
    return kept


def _refuse_misplaced(answered: Answered, files: Mapping[str, AnswerFile]) -> None:
    """By the pictures that each file's rows say they showed."""
    own_image = answered.examples.rows.set_index("pair_id")["image_id"]
    for name, answers in answered.by_condition.items():
        file = files[name]
        given = "random" if is_random(name) else ORIGINAL if name == REORDERED else name
        # Only `gte swaps` is sure to have written it: a blind model's rows may name any picture.
        if given not in (ORIGINAL, "random", *[NO_IMAGE, BLANK] * file.states_shown):
            continue
        shown = answers["shown"]
        kinds = shown.where(shown.isin([NO_IMAGE, BLANK]), "")
        kinds = kinds.mask(shown.isin(own_image) & (shown != ""), "random")
        kinds = kinds.mask((shown == answers["pair_id"].map(own_image)) & (shown != ""), ORIGINAL)
        if (found := kinds.mode().iloc[0]) not in ("", given):
            raise UserError(
                f"by the images that its rows name, this is a result for {found}, and it is given "
                f"as {name}.",
                f"{_IN_ORDER} If it is in its place, correct or delete the image column.",
                file.path,
            )
        spread = concentration(answered.outcomes(name)) if given == "random" else None
        if spread and 2 * spread.distinct < spread.images:
            cause = (
                f"{spread.images:,} images have only {spread.distinct:,} stand-ins, so this is no "
                "random swap."
            )
            remedy = "Give it under its own option: --least-similar, --mean, --no-image or --blank."
            raise UserError(cause, remedy, file.path)


def _warn_of_unchanged(answered: Answered, original: Path) -> None:
    answers = answered.answers[answered.answers["condition"].map(is_random)]
    both = pd.concat([answered.by_condition[ORIGINAL], answers])
    said = both.drop(columns=["condition", "shown"]).drop_duplicates()
    if len(answers) and len(said) == len(answered.by_condition[ORIGINAL]):
        note(
            f"warning: no reply changed at all between {original} and the swaps. Check that the "
            "model was run on the swapped pictures, and that no cache gave the old answers."
        )


def audit_files(
    selection: Selection,
    examples: Examples,
    original: Predictions,
    random: Sequence[Predictions],
    further: Mapping[str, Predictions],
    settings: AuditSettings,
    by: Sequence[str] = (),
) -> Audited:
    """`further` may hold any other condition, and the blind twin and the shuffled control."""
    files = {ORIGINAL: selection.read(original, examples)}
    swaps = _distinct_swaps(files[ORIGINAL], [selection.read(swap, examples) for swap in random])
    files |= {f"random-{number}": file for number, file in enumerate(swaps, 1)}
    foiled = {split: name for name, split in FOILED_SPLITS.items()}.get(selection.split)
    for name, source in further.items():
        files[name] = selection.read(source, examples, foiled if name == LEAST_SIMILAR else None)
    grid = files.pop(EMAP, None)
    answered = selection.answered(examples, files)
    if REORDERED in files and REORDERED not in answered.by_condition:
        cause = "no question shows the original's options in another order."
        remedy = "Give the results for the reordered file of `gte swaps`."
        raise UserError(cause, remedy, files[REORDERED].path)
    _refuse_misplaced(answered, files)
    if selection.split == "hard" and files.keys() & BASELINES:
        note(f"{NOISE_GAINS_ON_HARD} If the twin or control reads no premise, compare on test.")

    groups = groups_by(examples, by)
    tags = TagSets.of(examples.source, examples.rows).sampled() if examples.are_pairs else {}
    emap = projected(grid, answered.outcomes(ORIGINAL)) if grid else None
    audit = audit_answers(answered, settings, groups, tags, emap)
    if files[ORIGINAL].path.is_file():
        _warn_of_unchanged(answered, files[ORIGINAL].path)
        if swaps and audit.benefits["random"].ci[1] < 0:
            note(
                "warning: the swaps clearly beat the original. The files may be in the wrong order."
            )
    return Audited(audit, answered, groups)
