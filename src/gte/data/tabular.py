"""Reading named columns from CSV, TSV, JSON Lines, JSON or Parquet, recognised by content."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gte.data.text import open_bytes, open_text
from gte.errors import UserError, examples

Columns = Mapping[str, Sequence[str]]  # our name for a column, and the names it goes by, best first
Row = tuple[int, list[str]]  # a line number and the cells there

DELIMITERS = "\t,;|"
_LINES_ABOVE_HEADER = 30


def _shorten(cell: str) -> str:
    return cell if len(cell) <= 80 else cell[:77] + "..."


@dataclass(frozen=True)
class Sheet:
    """The wanted columns that a file has, as trimmed text, indexed by line number."""

    path: Path
    cells: pd.DataFrame
    names: list[str]  # every column of the file, as spelled there

    def require(self, *columns: str) -> None:
        if absent := [column for column in columns if column not in self.cells]:
            raise UserError(
                f"no column for {', '.join(absent)}; the columns are {examples(self.names, 12)}.",
                "Add or rename it; docs/formats.md lists the names.",
                self.path,
            )

    def refuse(self, bad: "pd.Series[bool]", column: str, cause: str, remedy: str) -> None:
        """Stop at the first row where `bad` holds. `cause` may show the cell as {}."""
        if bad.any():
            first = int(bad.to_numpy().argmax())
            count = f" {int(bad.sum()):,} rows have this fault." if bad.sum() > 1 else ""
            shown = cause.replace("{}", f'"{_shorten(self.cells[column].iloc[first])}"')
            raise UserError(shown + count, remedy, self.path, int(self.cells.index[first]))


@cache
def plain(name: str) -> str:
    """A name without its case, spaces and punctuation: `Pair ID` and `pair_id` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    return "" if value is None else str(value)


def _choose(names: Sequence[str], columns: Columns, path: Path) -> dict[str, int]:
    """The position in `names` of each wanted column that is there."""
    keys = [plain(name) for name in names]
    chosen = {}
    for column, aliases in columns.items():
        key = next((plain(alias) for alias in aliases if plain(alias) in keys), None)
        if key is not None:
            if keys.count(key) > 1:
                name = names[keys.index(key)]
                raise UserError(f'two columns are named "{name}".', "Remove one.", path)
            chosen[column] = keys.index(key)
    return chosen


def _from_records(path: Path, records: Iterable[tuple[int, Any]], columns: Columns) -> Sheet:
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    cells: dict[str, list[str]] = {column: [] for column in columns}
    lines = []
    for line, record in records:
        if not isinstance(record, dict):
            raise UserError("expected a JSON object.", "Write one object a row.", path, line)
        names, values = tuple(record), list(record.values())
        if names not in layouts:
            layouts[names] = _choose(names, columns, path)
        layout = layouts[names]
        for column, texts in cells.items():
            texts.append(_as_text(values[layout[column]]) if column in layout else "")
        lines.append(line)
    found = {column: cells[column] for column in chain.from_iterable(layouts.values())}
    frame = pd.DataFrame(found, index=lines, dtype="str")
    return Sheet(path, frame, list(dict.fromkeys(chain.from_iterable(layouts))))


def _json(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        raise UserError(
            f"not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno}).",
            "Correct the line; if the file is cut short, copy it again.",
            path,
            first_line + error.lineno - 1,
        ) from None


def _unwrapped(document: Any) -> list[Any]:
    """The rows of a list, of an object that holds one, or of an object of columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    tables = [
        part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if len(tables) == 1:
        return tables[0]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        return [{name: column[row] for name, column in document.items()} for row in parts[0]]
    return [document]


def _json_records(path: Path, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    """One object a line, or one document that is or holds a list of them, numbered from 1."""
    start, first = next(lines)
    if first.lstrip().startswith("[") or first.strip() == "{":
        document = _json(first + "".join(text for _, text in lines), path, start)
        yield from enumerate(_unwrapped(document), 1)
        return
    records = ((line, _json(text, path, line)) for line, text in lines if text.strip())
    only, second = _json(first, path, start), next(records, None)
    if second is None:
        yield from enumerate(_unwrapped(only), start)
    else:
        yield from chain([(start, only), second], records)


def _parquet_records(path: Path) -> Iterator[tuple[int, Any]]:
    try:
        with open_bytes(path) as file:
            return enumerate(pq.read_table(file).to_pylist(), 1)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"damaged Parquet ({error}).", "Write it again.", path) from None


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
        names = examples((aliases[0] for aliases in columns.values()), 6)
        raise UserError("no header row.", f"Start with a row of column names: {names}.", path, 1)
    return found


def _from_delimited(path: Path, lines: list[str], columns: Columns, bare_quotes: bool) -> Sheet:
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
        for column, position in _choose(names, columns, path).items()
    }
    return Sheet(path, pd.DataFrame(found, index=[line for line, _ in rows], dtype="str"), names)


def _read(path: Path, columns: Columns, bare_quotes: bool) -> Sheet | None:
    with open_bytes(path) as file:
        if file.read(4) == b"PAR1":
            return _from_records(path, _parquet_records(path), columns)
    with open_text(path) as text:
        head = []
        for line in text:
            head.append(line)
            if line.strip():
                break
        else:
            return None
        if re.match(r'\s*(\{|\[\s*([{\[\]"]|$))', head[-1]):
            numbered = enumerate(chain(head[-1:], text), len(head))
            return _from_records(path, _json_records(path, numbered), columns)
        lines = [*head, *text]
        if any(re.match(r'\{\s*"', line) for line in lines[len(head) : len(head) + 3]):
            cause = "this line stands above JSON, and is not JSON."
            raise UserError(cause, "Delete it.", path, len(head))
        return _from_delimited(path, lines, columns, bare_quotes)


def read_sheet(path: Path, columns: Columns, bare_quotes: bool = False) -> Sheet:
    """Read the wanted `columns`. With `bare_quotes`, a TSV's quotes are taken to be text."""
    sheet = _read(path, columns, bare_quotes)
    if sheet is None or sheet.cells.index.empty:
        raise UserError("the file has no rows.", "Check that it was written whole.", path)
    return sheet
