"""Every cell of a benchmark or result file, as it is stored, with the large ones kept on disk."""

import ast
import json
import re
import secrets
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from gte.core.console import note
from gte.core.errors import UserError
from gte.core.files import naming
from gte.data import column_names as known
from gte.data.tables.grid import Grid
from gte.data.tables.raw_table import (
    MOST_ROWS,
    Columns,
    RawTable,
    as_whole,
    cell_text,
    choose_columns,
)
from gte.data.tables.structured import Record, Records, checked
from gte.data.tables.tables import is_text, open_table
from gte.data.tables.text import first_text

LARGEST_FILE = 20 * 10**9  # bytes
LARGEST_DOCUMENT = 200 * 10**6  # One JSON document can only be parsed whole.
_LONGEST_IN_MEMORY = 1000  # characters of a cell
_LONG_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{1000,}=*")
_HEADER = (*known.ID, *known.QUESTION, *known.HYPOTHESIS, *known.GOLD, *known.IMAGE)
# The base64 of a PNG, JPEG, GIF, WebP, BMP, TIFF or AVIF file, perhaps first in a list
_PICTURE_START = re.compile(
    r"""(\[['"])?(data:image/|(iVBORw0|/9j/|R0lGOD|UklGR|Qk|SUkq|TU0A|AAAA..Z0eX)[\w+/]{40})"""
)


def as_text(cell: Any) -> str:
    """A list of one item is that item, and a longer one is JSON."""
    if isinstance(cell, list) and len(cell) == 1:
        return as_text(cell[0])
    return "" if isinstance(cell, list | dict) and not cell else cell_text(as_whole(cell))


def as_list(cell: Any) -> list[Any]:
    """A list, or one as Python or JSON prints it. Any other cell is a list of one, or of none."""
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
        # NumPy prints no commas, and Python would join such items into one.
        has_commas = re.search(r"""['"],\s*['"]""", cell)
        with_commas = cell if has_commas else re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", cell)
        for read, text in ((json.loads, cell), (ast.literal_eval, with_commas)):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return list(read(text))
    if isinstance(cell, list):
        return cell
    return [] if cell is None or cell == "" or cell != cell else [cell]


def _keys(record: Record, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The way to each cell. Hugging Face's {bytes, path} is one cell: a picture."""
    for key, cell in record.items():
        if isinstance(cell, dict) and "bytes" not in cell:
            yield from _keys(cell, (*above, key))
        else:
            yield (*above, key)


class _Spool:
    """A temporary file for large cells. A short ticket in the place of each says where it is."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self.mark = f"\0{secrets.token_hex(4)}:"  # No file holds this.
        self.ticket = re.compile(rf"{self.mark}(\d+):(\d+)\0")  # for text; bytes get a range

    def put(self, cell: Any) -> Any:
        if isinstance(cell, dict):
            return {key: self.put(item) for key, item in cell.items()}
        if isinstance(cell, list):
            return [self.put(item) for item in cell]
        if isinstance(cell, bytes):
            with naming(Path(tempfile.gettempdir())):
                return range(start := self.file.tell(), start + self.file.write(cell))
        if isinstance(cell, str) and len(cell) > _LONGEST_IN_MEMORY and self.mark not in cell:
            place = self.put(cell.encode(errors="replace"))
            return f"{self.mark}{place.start}:{place.stop}\0"
        return cell

    def shortened(self, line: str) -> str:
        """With tickets for its base64, on which a CSV parser would spend most of its time."""
        return _LONG_BASE64.sub(lambda run: self.put(run[0]), line)

    def get(self, cell: Any, most_bytes: int | None = None) -> Any:
        if isinstance(cell, dict):
            return {key: self.get(item, most_bytes) for key, item in cell.items()}
        if isinstance(cell, list):
            return [self.get(item, most_bytes) for item in cell]
        if isinstance(cell, range):
            self.file.seek(cell.start)
            return self.file.read(len(cell[:most_bytes]))
        if not isinstance(cell, str) or self.mark not in cell:
            return cell

        def text(ticket: re.Match[str]) -> str:
            place = range(int(ticket[1]), int(ticket[2]))
            return self.get(place, most_bytes).decode(errors="replace")

        return self.ticket.sub(text, cell)


def _refuse_over(path: Path, limit: int, remedy: str) -> None:
    if path.is_file() and path.stat().st_size > limit:
        raise UserError(f"the file is over the limit of {limit / 1e6:,.0f} MB.", remedy, path)


def _as_records(path: Path, grid: Grid, header: Columns) -> Records:
    for remark in grid.notes:
        note(remark)
    choose_columns(grid.names, header, path)  # which refuses two spellings of a name that is read
    if twice := [name for name in grid.names if name and grid.names.count(name) > 1]:
        raise UserError(f'two columns are named "{twice[0]}".', "Remove one.", path)
    rows = (
        (line, {name: cell for name, cell in zip(grid.names, cells, strict=True) if name})
        for line, cells in grid.rows.items()
    )
    return Records("csv" if ".csv" in map(str.lower, path.suffixes) else "tsv", rows)


class StoredTable:
    """A key inside an object is a column with a dotted name, such as `doc.question`."""

    def __init__(
        self, path: Path, named: Iterable[str], most_rows: int = MOST_ROWS, first: int | None = None
    ) -> None:
        """The columns that the user has `named` help to find the header. `first` rows may do."""
        self.path, self._spool = path, _Spool()
        _refuse_over(path, LARGEST_FILE, "Split it into parts.")
        start = first_text(path) if is_text(path) else ""
        if re.match(r"\s*(\[\s*\{|\{\s*\n)", start):
            _refuse_over(path, LARGEST_DOCUMENT, "Save it as JSON Lines, one row a line.")
        # What a harness wrote, or what holds base64, has CSV's quoting.
        is_quoted = re.match(r'"?index"?\t', start) or _LONG_BASE64.search(start)
        header = {name: (name,) for name in (*_HEADER, *named) if name}
        with open_table(
            path, header, "csv" if is_quoted else "either", shorten=self._spool.shortened
        ) as table:
            records = _as_records(path, table, header) if isinstance(table, Grid) else table
            rows = islice(checked(path, records.rows, most_rows), first)
            try:
                self._rows = {line: self._spool.put(record) for line, record in rows}
            except RecursionError:
                raise UserError("it is nested too deeply.", "Write flat rows.", path) from None
        self.form, self.as_document, self.lines = (
            records.form,
            records.as_document,
            list(self._rows),
        )
        self.keys = {".".join(way): way for row in self._rows.values() for way in _keys(row)}

    def record(self, line: int, changes: Mapping[str, Any]) -> Record:
        """A copy of the whole row, with other cells in the columns that `changes` names."""
        row = self._rows[line]
        record: Record = {key: None if key in changes else self._spool.get(row[key]) for key in row}
        for name, cell in changes.items():
            *above, key = self.keys.get(name, (name,))
            inner = record
            for step in above:
                inner[step] = inner.get(step) or {}
                inner = inner[step]
            inner[key] = cell
        return record

    def cell(self, line: int, name: str, most_bytes: int | None = None) -> Any:
        """None if the row lacks it. With `most_bytes`, only the start of a large cell is read."""
        cell: Any = self._rows[line]
        for key in self.keys.get(name, (None,)):
            cell = cell.get(key) if isinstance(cell, dict) else None
        return self._spool.get(cell, most_bytes)

    def _holds_pictures(self, name: str) -> bool:
        cells = (self.cell(line, name, 100) for line in self.lines)
        items = (item for cell in cells for item in (cell if isinstance(cell, list) else [cell]))
        return any(
            isinstance(item, bytes)
            or (isinstance(item, dict) and "bytes" in item)
            or (isinstance(item, str) and len(item) > 64 and _PICTURE_START.match(item))
            for item in items
        )

    @cached_property
    def picture_columns(self) -> list[str]:
        """Those that hold pictures themselves, and not their names."""
        return [name for name in self.keys if self._holds_pictures(name)]

    @cached_property
    def text(self) -> RawTable:
        """Every other column."""
        names = [name for name in self.keys if name not in self.picture_columns]
        texts = {name: [as_text(self.cell(line, name)) for line in self.lines] for name in names}
        return RawTable(self.path, pd.DataFrame(texts, self.lines, dtype="str"), list(self.keys))
