"""Rows from CSV and TSV, as people and spreadsheets save them."""

import csv
from pathlib import Path
from typing import Any

import pandas as pd

from gte.core.errors import UserError, examples
from gte.readers.raw_table import Columns, RawTable, choose_columns, plain

Row = tuple[int, list[str]]  # a line number and the cells there

DELIMITERS = "\t,;|"
_LINES_ABOVE_HEADER = 30


def split_rows(
    path: Path, lines: list[str], first_line: int, delimiter: str, quoted: bool
) -> list[Row]:
    """The cells of every row that is not blank."""
    csv.field_size_limit(2**31 - 1)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True
    )
    rows, line = [], first_line
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append((line, [cell.strip() for cell in cells]))
            line = first_line + reader.line_num
    except csv.Error as error:
        raise UserError(
            f"a quotation mark is out of place ({error}).",
            "Close the quote, and double any quotation mark inside a quoted cell.",
            path,
            line,
        ) from None
    return rows


def _rectangle(path: Path, rows: list[Row]) -> list[Row]:
    """`rows` under their header's width. Editors drop empty last cells; none may be added."""
    header = rows[0][1]
    width = max(position for position, name in enumerate(header, 1) if name)
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise UserError(
                f"{len(cells)} cells under a header of {len(header)}.",
                "Put quotation marks around a cell that holds the separator.",
                path,
                line,
            )
    return [(line, (cells + [""] * width)[:width]) for line, cells in rows]


def _find_header(path: Path, lines: list[str], columns: Columns) -> tuple[int, str]:
    """The line and delimiter that show the most known column names."""
    known = {plain(alias) for aliases in columns.values() for alias in aliases}
    best, found = 0, (0, "")
    for position, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in DELIMITERS:
            count = len(known & {plain(cell) for cell in line.split(delimiter)})
            if count > best:
                best, found = count, (position, delimiter)
    if not best:
        names = examples(list(columns)[:4])
        remedy = f"Start with a row of column names, such as {names}; docs/formats.md has the rest."
        if "caption_id" in columns:
            remedy += " Or give your own names under columns in the folder's dataset.yaml."
        raise UserError("no header row with a known column.", remedy, path, 1)
    return found


def from_delimited(path: Path, lines: list[str], columns: Columns, bare_quotes: bool) -> RawTable:
    start, delimiter = _find_header(path, lines, columns)
    body = lines[start:]

    def split(quoted: bool) -> list[Row]:
        return split_rows(path, body, start + 1, delimiter, quoted)

    # TSV is written both with CSV's quoting and with none; doubled quotes give the former away.
    if delimiter != "\t":
        rows = split(quoted=True)
    elif bare_quotes and '"' not in body[0] and not any('""' in line for line in body):
        rows = split(quoted=False)
    else:
        try:
            rows = split(quoted=True)
        except UserError:
            rows = split(quoted=False)
        if any("\n" in cell and "\t" in cell for _, cells in rows for cell in cells):
            rows = split(quoted=False)  # Two stray quotes had swallowed the rows between them.
    (_, names), *rows = _rectangle(path, rows)
    rows = [(line, cells) for line, cells in rows if cells != names]  # joined files repeat it
    found = {
        column: [cells[position] for _, cells in rows]
        for column, position in choose_columns(names, columns, path).items()
    }
    return RawTable(path, pd.DataFrame(found, index=[line for line, _ in rows], dtype="str"), names)
