"""Sheets on which people tag pairs for Tables 2 and 8: writing them, and reading them back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gte.core.console import note
from gte.core.errors import UserError
from gte.core.files import write_text
from gte.data.column_names import PAIR_ID
from gte.data.corpus.gold import refuse_shifted_ids
from gte.data.tables.tables import read_table
from gte.report.escape import from_spreadsheet
from gte.report.render import csv_text
from gte.scoring.tagging.agreement import agreement
from gte.scoring.tagging.tags import (
    IMAGE_MISMATCH,
    INCORRECT,
    JUDGEMENTS,
    MANUAL,
    PHENOMENA,
    spellings_of,
    split_tags,
)

Annotations = dict[str, frozenset[str]]  # one person's tags for each pair that they judged
_TO_FILL = {"incorrect": INCORRECT, "image_mismatch": IMAGE_MISMATCH}
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "x"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), False),
}


def write_sheet(pairs: pd.DataFrame, images: Mapping[str, Path], path: Path) -> None:
    """No prediction is on the sheet, so that none sways an annotator."""
    shown = pairs.assign(image=[str(images.get(name, f"{name}.jpg")) for name in pairs["image_id"]])
    columns = ["pair_id", "image", "premise", "hypothesis", "label"]
    rows = ([*row, "", "", ""] for row in shown[columns].to_numpy())
    # Excel reads a CSV as UTF-8 only after a byte order mark.
    write_text(path, "\ufeff" + csv_text([[*columns, *_TO_FILL, "tags"], *rows]))


def read_filled_sheet(
    path: Path, known_pairs: Mapping[str, str], own_tags: Sequence[str] = ()
) -> Annotations:
    columns = {"pair_id": PAIR_ID, **{name: (name,) for name in (*_TO_FILL, "tags", "hypothesis")}}
    sheet = read_table(path, columns)
    sheet.require("pair_id", *_TO_FILL, "tags")
    cells = sheet.cells
    ids = cells["pair_id"].map(from_spreadsheet)
    sheet.refuse(
        ~ids.isin(list(known_pairs)), "pair_id", "pair {} is not in the dataset.", "Check --data."
    )
    sheet.refuse(ids.duplicated(), "pair_id", "pair {} is repeated.", "Give each person one sheet.")
    refuse_shifted_ids(path, cells.assign(pair_id=ids), known_pairs)
    judged = (cells[[*_TO_FILL, "tags"]] != "").any(axis=1)
    if not judged.any():
        raise UserError("no row is filled in.", "Answer yes or no for each pair.", path)
    answers = {}
    for column, tag in _TO_FILL.items():
        answers[tag] = cells[column].str.lower().map(_ANSWERS)
        sheet.refuse(
            judged & answers[tag].isna(),
            column,
            f"{column} is {{}}, not yes or no.",
            "Answer both questions, or clear the row's answers and tags to skip the pair.",
        )
    allowed = (*PHENOMENA, *own_tags)
    spellings = spellings_of(allowed)
    tags = cells["tags"].map(lambda cell: frozenset(split_tags(cell, spellings)))
    sheet.refuse(
        ~tags.map(frozenset(allowed).issuperset).astype(bool),
        "tags",
        "{} holds an unknown tag.",
        f"Use {', '.join(allowed)}; or allow another with --tag NAME.",
    )
    if not judged.all():
        note(f"{path}: {(~judged).sum():,} of {len(judged):,} rows are blank, and not counted.")
    return {
        ids[line]: tags[line] | {tag for tag in JUDGEMENTS if answers[tag][line]}
        for line in cells.index[judged]
    }


def merge(sheets: Sequence[Annotations]) -> dict[str, list[str]]:
    """As in the paper, one person suffices for a tag. Overruling a gold label takes a majority."""
    merged = {}
    for pair in dict.fromkeys(pair for sheet in sheets for pair in sheet):
        given = [sheet[pair] for sheet in sheets if pair in sheet]
        votes = Counter(tag for tags in given for tag in tags)
        merged[pair] = sorted(t for t in votes if t != INCORRECT or 2 * votes[t] > len(given))
    return merged


def summarise(sheets: Sequence[Annotations]) -> dict[str, Any]:
    """Agreement on each judgement, on the whole set of other tags, and on each tag in use."""
    times = Counter(pair for sheet in sheets for pair in sheet)
    used = {tag for sheet in sheets for tags in sheet.values() for tag in tags}
    order = [*JUDGEMENTS, *(tag for tag in PHENOMENA if tag in used), *sorted(used - set(MANUAL))]
    questions: dict[str, Any] = {
        tag: agreement([{pair: tag in tags for pair, tags in sheet.items()} for sheet in sheets])
        for tag in order
    }
    sets = [{pair: tags - set(JUDGEMENTS) for pair, tags in sheet.items()} for sheet in sheets]
    return {
        "annotators": len(sheets),
        "pairs": len(times),
        "pairs_judged_twice": sum(count > 1 for count in times.values()),
        "agreement": {**questions, "tags": agreement(sets)},
    }
