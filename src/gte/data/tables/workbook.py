"""Rows from the workbooks of Excel and LibreOffice."""

import io
from functools import lru_cache
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from gte.core.archives import open_zip
from gte.core.errors import UserError, examples
from gte.data.tables.grid import Grid, NoHeader, Row, as_grid, below_title, find_header
from gte.data.tables.raw_table import Columns, as_whole, cell_text
from gte.data.tables.text import open_stored

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_workbook(path: Path) -> bool:
    """Some programs give text such an ending, to have Excel open it."""
    if path.suffix.lower() not in ENDINGS:
        return False
    with open_stored(path) as file:
        return file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@lru_cache(maxsize=4)  # Finding a folder's splits looks into each workbook several times.
def _parsed(content: bytes) -> dict[str, list[Row]]:
    workbook, found = CalamineWorkbook.from_filelike(io.BytesIO(content)), {}
    for name in workbook.sheet_names:
        values = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
        rows = ((line, [cell_text(as_whole(x)) for x in row]) for line, row in enumerate(values, 1))
        found[name] = [(line, cells) for line, cells in rows if any(cells)]
    return found


def sheets(path: Path) -> dict[str, list[Row]]:
    """The rows of each sheet that has any."""
    with open_stored(path) as file:
        content = file.read()
    if path.is_file() and content.startswith(b"PK"):
        with open_zip(path):  # which holds it to the limits on an archive
            pass
    try:
        return {name: rows for name, rows in _parsed(content).items() if rows}
    except CalamineError as error:
        cause = f"the workbook cannot be read ({error})."
        raise UserError(cause, "Save its sheet as CSV.", path) from None


def from_workbook(path: Path, columns: Columns, has_header: bool) -> Grid:
    """The one sheet that holds such a table. Others may hold notes."""
    found = sheets(path)
    if has_header:
        headers = {name: find_header(rows, columns) for name, rows in found.items()}
        best = max((sum(count) for count, _ in headers.values()), default=0)
        if not best:
            raise NoHeader(path, columns)
        tables = {
            name: found[name][place:]
            for name, (count, place) in headers.items()
            if sum(count) >= min(best, 2)
        }
    else:
        below = {name: below_title(rows) for name, rows in found.items()}
        tables = {name: rows for name, rows in below.items() if len(rows[0][1]) > 1} or below
    if len(tables) > 1:
        raise UserError(
            f"several sheets hold a table: {examples(tables)}.",
            "Join them into one, with a column named split, or save each as a file of its own.",
            path,
        )
    ((sheet, rows),) = tables.items()
    grid = as_grid(path, rows, has_header, skipped=len(found[sheet]) - len(rows))
    if others := examples(name for name in found if name != sheet):
        grid.notes.append(f"Of {path.name}, only the sheet {sheet} is read, and not {others}.")
    return grid
