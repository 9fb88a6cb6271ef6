"""Reading named columns from CSV, TSV, JSON Lines, JSON, Parquet or a workbook."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from gte.data.tables.delimited import Quotes, from_delimited, regular_rows
from gte.data.tables.grid import Grid, below_title
from gte.data.tables.raw_table import MOST_ROWS, SAMPLE_ROWS, Columns, RawTable, choose_columns
from gte.data.tables.structured import Records, from_records, json_records, parquet_records
from gte.data.tables.text import first_bytes, first_text, open_text
from gte.data.tables.workbook import from_workbook, is_workbook, sheets

_JSON = re.compile(r'\s*(\{|\[\s*([{\[\]"]|$))', re.MULTILINE)


def is_parquet(path: Path) -> bool:
    return first_bytes(path, 4) == b"PAR1"


def is_text(path: Path) -> bool:
    return not is_workbook(path) and not is_parquet(path)


def first_rows(path: Path, encoding: str | None = None) -> list[list[str]]:
    """The first rows below any title, with a header among them; none for JSON and Parquet."""
    if is_workbook(path):
        rows = below_title(max(sheets(path).values(), key=len, default=[]))
    elif is_parquet(path) or _JSON.match(start := first_text(path, encoding)):
        rows = []
    else:
        rows, _ = regular_rows(path, list(io.StringIO(start)))
    return [cells for _, cells in rows[:SAMPLE_ROWS]]


@contextmanager
def open_table(
    path: Path,
    columns: Columns,
    quotes: Quotes,
    encoding: str | None = None,
    has_header: bool = True,
    shorten: Callable[[str], str] = str,
) -> Iterator[Grid | Records]:
    """Every cell. `columns` help to find the header. CSV and TSV lines pass through `shorten`."""
    if is_workbook(path):
        yield from_workbook(path, columns, has_header)
    elif is_parquet(path):
        yield Records("parquet", parquet_records(path))
    else:
        # Indented JSON takes a line for each cell, so its rows are counted once they are parsed.
        is_indented = re.match(r"\s*[\[{]\s*\n", start := first_text(path, encoding))
        with open_text(path, encoding, None if is_indented else MOST_ROWS) as text:
            if _JSON.match(start):
                yield json_records(path, text, columns)
            else:
                yield from_delimited(path, list(map(shorten, text)), columns, quotes, has_header)


def read_table(
    path: Path,
    columns: Columns,
    bare_quotes: bool = False,
    encoding: str | None = None,
    has_header: bool = True,
) -> RawTable:
    """Read the wanted `columns`. With `bare_quotes`, a TSV's quotes are taken to be text."""
    with open_table(
        path, columns, "text" if bare_quotes else "either", encoding, has_header
    ) as table:
        if isinstance(table, Records):
            return from_records(path, table.rows, columns)
    rows, places = list(table.rows.values()), choose_columns(table.names, columns, path)
    cells = {column: [row[place] for row in rows] for column, place in places.items()}
    frame = pd.DataFrame(cells, index=list(table.rows), dtype="str")
    return RawTable(path, frame, table.names, rows[:SAMPLE_ROWS], table.notes)
