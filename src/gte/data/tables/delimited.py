"""Rows from CSV and TSV, as people and spreadsheets save them.

The delimiter is the one that shows the most known column names. Sniffers go by how regular the
lines are, and so are misled by a title, by decimal commas and by sentences that hold commas.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from gte.core.errors import UserError
from gte.data.tables.grid import Grid, NoHeader, Row, as_grid, below_title, find_header
from gte.data.tables.raw_table import Columns, no_rows

Quotes = Literal["csv", "text", "either"]  # what a TSV's quotation marks are expected to be

DELIMITERS = "\t,;|"
_LINES_TRIED = 200


def split_rows(
    path: Path,
    lines: Iterable[str],
    first_line: int,
    delimiter: str,
    quoted: bool,
    strict: bool = True,
) -> Iterator[Row]:
    """The cells of every row that is not blank."""
    csv.field_size_limit(2**31 - 1)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=delimiter, quoting=quoting, strict=strict, skipinitialspace=True
    )
    line = first_line
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise UserError(
            f"a quotation mark is out of place ({error}).",
            "Close the quote, and double any quotation mark inside a quoted cell.",
            path,
            line,
        ) from None


def _first_rows(path: Path, lines: list[str], delimiter: str, quoted: bool) -> list[Row]:
    return list(split_rows(path, lines[:_LINES_TRIED], 1, delimiter, quoted, strict=False))


def _header_line(path: Path, lines: list[str], columns: Columns) -> tuple[int, str]:
    """The header's line number, and its delimiter."""
    for quoted in (True, False):  # A title may open a quote and never close it.
        best, found = (0, 0), (0, "")
        for delimiter in DELIMITERS:
            rows = _first_rows(path, lines, delimiter, quoted)
            count, place = find_header(rows, columns)
            if count > best:
                best, found = count, (rows[place][0], delimiter)
        if any(best):
            return found
    raise NoHeader(path, columns)


def regular_rows(path: Path, lines: list[str]) -> tuple[list[Row], str]:
    """The first rows below any title, by the delimiter that gives most of them one width."""
    best = (0, False, 0)
    found: tuple[list[Row], str] = ([], ",")
    for delimiter, quoted in (*((one, True) for one in DELIMITERS), ("\t", False)):
        rows = _first_rows(path, lines, delimiter, quoted)
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        for width, count in widths.most_common(1):
            regularity = count, delimiter == "\t", width
            if regularity > best:
                best, found = regularity, (below_title(rows), delimiter)
    return found


def _tab_rows(path: Path, lines: list[str], first_line: int, quotes: Quotes) -> list[Row]:
    """TSV is written both with CSV's quoting and with none."""

    def split(quoted: bool) -> list[Row]:
        return list(split_rows(path, lines, first_line, "\t", quoted))

    if quotes == "text" and '"' not in lines[0] and not any('""' in line for line in lines):
        return split(quoted=False)
    try:
        rows = split(quoted=True)
    except UserError:
        return split(quoted=False)
    if quotes == "csv":
        return rows
    # Two quotes that are text swallow the tabs between them, and perhaps whole rows.
    if with_tabs := [cell for _, cells in rows for cell in cells if "\t" in cell]:
        bare = split(quoted=False)
        if any("\n" in cell for cell in with_tabs) or len({len(cells) for _, cells in bare}) == 1:
            return bare
    return rows


def from_delimited(
    path: Path, lines: list[str], columns: Columns, quotes: Quotes, has_header: bool
) -> Grid:
    if not (top := next((at for at, line in enumerate(lines, 1) if line.strip()), 0)):
        raise no_rows(path)
    # Within a quoted cell, JSON's quotation marks are doubled.
    if any(re.match(r'\{\s*"(?!")', line) for line in lines[top : top + 3]):
        raise UserError("this line stands above JSON, and is not JSON.", "Delete it.", path, top)
    if quotes == "csv" and "\t" in lines[top - 1].strip():
        # A harness writes no title, and a line of a reply may look like a header.
        start, delimiter = top, "\t"
    elif has_header:
        start, delimiter = _header_line(path, lines, columns)
    else:
        first, delimiter = regular_rows(path, lines)
        start = first[0][0]
    body = lines[start - 1 :]
    if delimiter == "\t":
        rows = _tab_rows(path, body, start, quotes)
    else:
        rows = list(split_rows(path, body, start, delimiter, quoted=True))
    above = [line for line in lines[: start - 1] if line.strip(f"{delimiter} \n")]
    return as_grid(path, rows, has_header, skipped=len(above))
