"""The examples and answers that an audit's folder keeps, for later commands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gte.audit.judging import Audited
from gte.audit.result import read_audits
from gte.core.console import note
from gte.core.errors import UserError
from gte.core.errors import examples as listed
from gte.core.stored.formats import Format
from gte.data.answer_file import OUR_READING
from gte.data.conditions import ORIGINAL, is_random
from gte.data.examples import Example, Examples, with_tuples
from gte.data.join import refuse_other_examples
from gte.scoring.marking import TOLERANCE, Answered
from gte.scoring.selection import Selection

EXAMPLES, ANSWERS = Format("audit-examples", 1), Format("audit-answers", 1)
EXAMPLES_FILE, ANSWERS_FILE = "local/examples.parquet", "local/answers.parquet"
_GROUP = "by:"  # starts the name of a column of --by


def write_answers(audited: Audited, files: Mapping[str, Path], folder: Path) -> None:
    examples = audited.answered.examples
    rows = examples.rows.filter([*Example._fields, "stratum"])
    rows = rows.assign(group_size=rows["group"].map(examples.group_sizes))
    rows = rows.join(audited.groups.add_prefix(_GROUP), on="pair_id")
    paths = ([str(files.get(picture, "")) for picture in own] for own in rows["pictures"])
    rows = with_tuples(rows.assign(are_pairs=examples.are_pairs), files=paths)
    EXAMPLES.write_parquet(folder / EXAMPLES_FILE, rows)
    ANSWERS.write_parquet(folder / ANSWERS_FILE, audited.answered.answers)


def is_audit(path: Path) -> bool:
    return (path / "audit.json").is_file()


def _as_tuples(rows: pd.DataFrame) -> pd.DataFrame:
    lists = rows.filter(["choices", "options", "accepted", "pictures"])
    return with_tuples(rows, **{name: lists[name] for name in lists.columns})


def read_answers(folder: Path) -> tuple[str, Audited]:
    """The model's name, and its audit."""
    if not is_audit(folder) or not (folder / ANSWERS_FILE).is_file():
        raise UserError(
            f"this folder has no audit.json with {ANSWERS_FILE}, which git does not keep.",
            "Run `gte audit --out` for it. Answers that are in its cache are not asked for again.",
            folder,
        )
    ((model, audit),) = read_audits(folder / "audit.json").items()
    rows = _as_tuples(EXAMPLES.read_parquet(folder / EXAMPLES_FILE))
    groups = rows.filter(regex=f"^{_GROUP}").rename(columns=lambda name: name[len(_GROUP) :])
    paths = dict(zip(rows["pictures"].explode(), rows["files"].explode(), strict=True))
    files = {name: Path(path) for name, path in paths.items() if Path(str(path)).is_file()}

    def column(name: str) -> "pd.Series[str]":
        if name not in groups:
            raise UserError(f'no column "{name}".', "Give `gte audit` the same --by.", folder)
        return groups[name]

    examples = Examples(
        Path(audit.setup["data"]),
        rows,
        column,
        tuple(groups.columns),
        lambda wanted, _: {name: files[name] for name in wanted if name in files},
        are_pairs=bool(rows["are_pairs"].iloc[0]),
        split=audit.split,
    )
    answers = _as_tuples(ANSWERS.read_parquet(folder / ANSWERS_FILE))
    return model, Audited(audit, Answered(examples, answers))


def on_common_examples(
    folders: Sequence[Path], audits: Sequence[Audited], partial: bool
) -> list[Answered]:
    """Their answers to the examples that all of them have."""
    every = [audited.answered for audited in audits]
    ids = [set(answered.by_condition[ORIGINAL]["pair_id"]) for answered in every]
    common, examples = set.intersection(*ids), every[0].examples
    for folder, answered in zip(folders[1:], every[1:], strict=True):
        refuse_other_examples(folder, answered.examples, examples)
    is_open = not examples.rows["choices"].all()
    ways = [
        f"by {own.audit.marks or OUR_READING}"
        + f" within {own.audit.setup['tolerance']:g}%" * is_open
        for own in audits
    ]
    if len(set(ways)) > 1:
        cause = f"the audits were marked in different ways: {listed(ways)}."
        raise UserError(cause, "Make them again with the same --marks and --tolerance.")
    if len(common) < len(set.union(*ids)):
        said = f"the audits share {len(common):,} of their {len(set.union(*ids)):,} ids."
        if not partial or not common:
            remedy = "Audit the same data with the same --limit and --seed, or pass --partial."
            raise UserError(said, remedy)
        note(f"Using those that all have: {said}")
    return [
        replace(one, examples=examples, answers=one.answers[one.answers["pair_id"].isin(common)])
        for one in every
    ]


def _of_seed(folder: Path, answered: Answered, seed: str | None) -> Answered:
    answers = answered.answers
    if seed is None or (answers["seed"] == "").all():
        return answered
    runs = answers[answers["seed"] == seed]
    swaps = set(filter(is_random, answered.by_condition))
    if not {ORIGINAL, *swaps} <= set(runs["condition"]):
        seeds = listed(answers["seed"].unique())
        raise UserError(f"no run of seed {seed} in every condition.", f"It has: {seeds}.", folder)
    return replace(answered, answers=runs)


def side_by_side(folders: Sequence[Path], selection: Selection) -> tuple[Answered, list[Answered]]:
    """The answers with the right picture, as the conditions a and b; and all of each audit's."""
    if selection.marks or selection.tolerance != TOLERANCE or selection.layout.columns:
        remedy = "Give --marks, --tolerance and --columns to `gte audit`, and leave them out here."
        raise UserError("an audit's answers are marked already.", remedy)
    audits = [read_answers(folder)[1] for folder in folders]
    common = zip(folders, on_common_examples(folders, audits, selection.partial), strict=True)
    every = [_of_seed(folder, answered, selection.seed) for folder, answered in common]
    sides = zip("ab", every, strict=False)
    answers = pd.concat(one.by_condition[ORIGINAL].assign(condition=side) for side, one in sides)
    return Answered(every[0].examples, answers.reset_index(drop=True)), every
