"""Which columns of a file hold the pairs: by name, by position, or as their values show."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gte.core.errors import UserError, examples
from gte.data.column_names import HYPOTHESIS
from gte.data.corpus.authors_files import read_authors_pairs
from gte.data.corpus.dataset_yaml import NAME, DatasetYaml, yaml_line
from gte.data.corpus.guess_columns import (
    doubtful_guesses,
    guess_columns,
    label_column,
    sentence_columns,
    starts_with_names,
)
from gte.data.corpus.known_names import COLUMNS, ID_ENDINGS, ONLY_BESIDE, ONLY_IF_SENTENCES, SPLIT
from gte.data.tables.grid import NoHeader, known_names
from gte.data.tables.raw_table import (
    Columns,
    RawTable,
    choose_columns,
    is_number,
    plain,
    plain_names,
)
from gte.data.tables.tables import first_rows, is_parquet, read_table
from gte.data.tables.text import first_text

Names = dict[str, str]  # the file's name for each wanted column that it has

_AUTHORS_ROW = re.compile(r"^(entailment|neutral|contradiction)\W.*\.jpg", re.MULTILINE)


def our_name(key: str) -> str:
    """The column that a key of `columns` in dataset.yaml stands for."""
    return "caption_id" if key == "image" else key


def keep_column(name: str) -> str:
    return f"keep:{name}"


def _wanted(given: Mapping[Any, str], layout: DatasetYaml, by_split: bool) -> Columns:
    usual = COLUMNS | ID_ENDINGS | ({"split": SPLIT} if by_split else {})
    taken = set(map(plain, given.values()))
    wanted: dict[str, list[str | int]] = {
        key: [name for name in names if plain(name) not in taken] for key, names in usual.items()
    }
    for key, name in given.items():
        column = our_name(key)
        if column in usual and is_number(name):
            # A number that names no column is a position. The usual names still mark the header.
            wanted[column] = [name, int(name), *usual[column]]
        elif column in usual:
            wanted[column] = [name]
    return wanted | {keep_column(name): [name] for name in layout.keep}


def _positions(rows: list[list[str]], layout: DatasetYaml) -> dict[str, str] | None:
    """The columns of a table that starts with `rows`, if it has no header and they are plain."""
    given = {str(key): name for key, name in layout.columns.items()}
    if not rows or not all(map(is_number, given.values())):
        return None
    words, numbers = known_names(rows[0], plain_names(_wanted(given, layout, True)))
    if words or (numbers > 1 and all(is_number(cell) for cell in rows[0] if cell)):
        return None  # pandas writes a header of 0, 1, 2 over columns without names.
    usual = plain_names(COLUMNS)
    if any(known_names(row, usual)[0] > 1 for row in rows):
        return None  # The header stands below a title.
    guessed = {key: str(place + 1) for key, place in guess_columns(rows, layout.labels).items()}
    if "hypothesis" in given:
        guessed.pop("premise", None)
    found = {key: place for key, place in guessed.items() if place not in given.values()} | given
    places = {key: int(place) - 1 for key, place in found.items()}
    if doubtful_guesses(rows, places, layout.labels) - given.keys():
        return None
    if "hypothesis" in given:
        return found
    is_whole = {"hypothesis", "label"} <= found.keys()
    return found if is_whole and not starts_with_names(rows) else None


def may_hold_pairs(path: Path, layout: DatasetYaml) -> bool:
    """Judged by the file's first lines."""
    try:
        rows = first_rows(path, layout.encoding)
    except UserError:
        return False
    start = first_text(path, layout.encoding)
    cells = {*re.split(r'[\t,;|"\n]', start), *(cell for row in rows for cell in row)}
    names = set(map(plain, cells))

    def has(*aliases: str) -> bool:
        return any(plain(alias) in names for alias in aliases if alias and not is_number(alias))

    return (
        has(*HYPOTHESIS, layout.columns.get("hypothesis", ""))
        # A list of captions has one of the rarer names too, but no labels.
        or (has(*COLUMNS["hypothesis"]) and has(*COLUMNS["label"]))
        or is_parquet(path)
        or bool(_AUTHORS_ROW.search(start))
        or _positions(rows, layout) is not None
    )


def _no_header(path: Path, rows: list[list[str]], layout: DatasetYaml) -> UserError:
    """The first row holds either names that we do not know, or a pair."""
    guessed = guess_columns(rows[1:], layout.labels)
    looks_like_names = rows and all(0 < len(rows[0][place]) < 30 for place in guessed.values())
    is_no_pair = label_column(rows) is None or starts_with_names(rows)
    if "hypothesis" in guessed and looks_like_names and is_no_pair:
        line = yaml_line("columns", {key: rows[0][place] for key, place in guessed.items()})
        remedy = f"If its first row names them, say so in a {NAME} in the dataset's folder: {line}"
    else:
        remedy = (
            "Start with a row of names, such as premise, hypothesis, label. Or give the columns' "
            f"names, or positions from 1, in a {NAME} in the dataset's folder, as in "
            "columns: {premise: 1, hypothesis: 2, label: 3}"
        )
    first = f" It starts with {examples((cell[:30] for cell in rows[0]), 8)}." if rows else ""
    cause = f"no row names a known column, and the values leave a doubt.{first}"
    return UserError(cause, remedy, path, 1)


def _refuse_header_as_pair(table: RawTable) -> None:
    if "label" in table.cells and len(labels := table.cells["label"]) >= 10:
        first = labels.iloc[0]
        if (labels == first).sum() == 1 and label_column([[first]]) is None:
            cause = "no other row has the label {}, so this row looks like a header."
            remedy = f"Under columns in {NAME}, give its names in place of positions."
            table.refuse(labels == first, "label", cause, remedy)


def _require(table: RawTable, names: Names, layout: DatasetYaml, keys: list[str]) -> None:
    if absent := [key for key in dict.fromkeys(keys) if our_name(key) not in names]:
        offered = layout.columns | dict.fromkeys(absent, "NAME")
        for key, place in guess_columns(table.sample).items():
            if our_name(key) not in names and table.names[place] not in names.values():
                offered[key] = table.names[place]
        cause = f"no column for {', '.join(absent)}; the columns are {examples(table.names, 12)}."
        remedy = f"Rename it, or name it in a {NAME} in the dataset's folder, as in "
        raise UserError(cause, remedy + yaml_line("columns", offered), table.path)


def _is_namesake(name: str, names: Names, table: RawTable) -> bool:
    """Whether a column only happens to have the name that some public set uses."""
    for word, hypothesis in ONLY_BESIDE.items():
        if plain(name) == plain(word):
            return plain(names.get("hypothesis", "")) != plain(hypothesis)
    if plain(name) in ONLY_IF_SENTENCES:
        return table.names.index(name) not in sentence_columns(table.sample)
    return False


def _comparable(values: "pd.Series[str]") -> "pd.Series[str]":
    """A sheet gives 1 where its user typed 1.0."""
    return values.str.lower().str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)


def _kept(table: RawTable, layout: DatasetYaml) -> RawTable:
    """The rows that `keep` asks for."""
    for name, values in layout.keep.items():
        if (cells := table.cells.get(keep_column(name))) is None:
            table.notes.append(f"{table.path.name} has no column {name}, so all its rows are kept.")
            continue
        wanted = [values] if isinstance(values, str) else values
        kept = _comparable(cells).isin(_comparable(pd.Series(wanted, dtype="str")))
        either = " or ".join(wanted)
        if not kept.any():
            cause = f"no row's {name} is {either}; it has {examples(cells.unique(), 20)}."
            line = yaml_line("keep", {name: cells.iloc[0]})
            raise UserError(cause, f"Name one of those in {NAME}, as in {line}", table.path)
        table.notes.append(
            f"Of {table.path.name}, the {kept.sum():,} rows whose {name} is {either} are kept, "
            f"and {(~kept).sum():,} left out."
        )
        table = replace(table, cells=table.cells[kept])
    return table


def _read(path: Path, layout: DatasetYaml, by_split: bool) -> tuple[RawTable, Columns]:
    """The table, and the columns that were asked of it."""
    wanted = _wanted(layout.columns, layout, by_split)
    if table := read_authors_pairs(path, layout.encoding):
        return table, wanted
    rows = first_rows(path, layout.encoding)
    if found := _positions(rows, layout):
        if "0" in found.values():
            remedy = f"Add 1 to each position under columns in {NAME}."
            raise UserError("there is no column 0; positions count from 1.", remedy, path)
        wanted = _wanted(found, layout, by_split)
    bare_quotes = "snli" in path.name.lower() and ".txt" in path.suffixes
    try:
        table = read_table(path, wanted, bare_quotes, layout.encoding, has_header=not found)
    except NoHeader:
        raise _no_header(path, rows, layout) from None
    if found:
        _refuse_header_as_pair(table)
        line = yaml_line("columns", found)
        table.notes.insert(0, f"{path.name} has no header; it is read as {line}.")
    return table, wanted


def read_pair_table(
    path: Path, layout: DatasetYaml, by_split: bool, labelled: bool
) -> tuple[RawTable, Names]:
    table, wanted = _read(path, layout, by_split)
    places = choose_columns(table.names, wanted, path)
    names, given = {key: table.names[place] for key, place in places.items()}, layout.columns
    for key in ("premise", "label"):
        if key in names and key not in given and _is_namesake(names[key], names, table):
            del names[key]
    needed = ["hypothesis", "label"] if labelled else ["hypothesis"]
    needed += [key for key in given if key not in ("label", "split")]
    if "split" in given and by_split and labelled:
        needed.append("split")
    _require(table, names, layout, needed)
    return _kept(table, layout), names
