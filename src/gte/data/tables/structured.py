"""Rows from JSON, JSON Lines and Parquet."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from gte.core.errors import UserError
from gte.data.tables.raw_table import (
    MOST_ROWS,
    SAMPLE_ROWS,
    Columns,
    RawTable,
    cell_text,
    choose_columns,
    no_rows,
    plain,
    plain_names,
)
from gte.data.tables.text import open_bytes, too_many_rows

Record = dict[str, Any]


@dataclass(frozen=True)
class Records:
    form: str  # json, jsonl or parquet
    rows: Iterable[tuple[int, Any]]  # each with its line, or else its place from 1
    # From some of those rows, by their numbers, to a JSON document of the same shape
    as_document: Callable[[Mapping[int, Record]], Any] = lambda rows: list(rows.values())


def checked(path: Path, rows: Iterable[tuple[int, Any]], most: int) -> Iterator[tuple[int, Record]]:
    count = 0
    for count, (line, record) in enumerate(rows, 1):
        if not isinstance(record, dict):
            raise UserError("expected a JSON object.", "Write one object a row.", path, line)
        if count > most:
            raise too_many_rows(path, most)
        yield line, record
    if not count:
        raise no_rows(path)


def from_records(path: Path, records: Iterable[tuple[int, Any]], columns: Columns) -> RawTable:
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    cells: dict[str, list[str]] = {}
    lines: list[int] = []
    first = []
    for line, record in checked(path, records, MOST_ROWS):
        if len(lines) < SAMPLE_ROWS:
            first.append(record)
        names = tuple(record)
        if names not in layouts:
            layouts[names] = choose_columns(names, columns, path)
            cells |= {column: [""] * len(lines) for column in layouts[names] if column not in cells}
        layout = layouts[names]
        for column, texts in cells.items():
            texts.append(cell_text(record[names[layout[column]]]) if column in layout else "")
        lines.append(line)
    every_name = list(dict.fromkeys(chain.from_iterable(layouts)))
    sample = [[cell_text(record.get(name)) for name in every_name] for record in first]
    return RawTable(path, pd.DataFrame(cells, index=lines, dtype="str"), every_name, sample)


def _json(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except RecursionError:
        raise UserError(
            "the JSON is nested too deeply.", "Write one flat object a row.", path, first_line
        ) from None
    except json.JSONDecodeError as error:
        raise UserError(
            f"not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno}).",
            "Correct the line; if the file is cut short, copy it again.",
            path,
            first_line + error.lineno - 1,
        ) from None
    except ValueError as error:  # a number of thousands of digits
        remedy = "Put quotation marks around the number."
        raise UserError(f"not valid JSON ({error}).", remedy, path, first_line) from None


def _under_keys(document: Record, keys: list[str]) -> Records:
    """Several keys are the names of splits."""
    homes, rest = [key for key in keys for _ in document[key]], document | dict.fromkeys(keys)

    def as_document(kept: Mapping[int, Record]) -> Any:
        return rest | {key: [kept[n] for n in kept if homes[n - 1] == key] for key in keys}

    rows = ({"split": key} | row if keys[1:] else row for key in keys for row in document[key])
    return Records("json", enumerate(rows, 1), as_document)


def _by_id(document: dict[str, Record]) -> Records:
    keys, has_id = list(document), ["id" in row for row in document.values()]

    def as_document(kept: Mapping[int, Record]) -> Any:
        return {
            keys[n - 1]: {name: x for name, x in row.items() if name != "id" or has_id[n - 1]}
            for n, row in kept.items()
        }

    rows = ({"id": key} | row for key, row in document.items())
    return Records("json", enumerate(rows, 1), as_document)


def _unwrapped(document: Any, columns: Columns) -> Records:
    """The rows of a list, of an object that holds one, or of an object of columns or of rows."""
    if isinstance(document, list):
        return Records("json", enumerate(document, 1))
    parts = list(document.values())
    tables = [k for k, x in document.items() if isinstance(x, list) and set(map(type, x)) == {dict}]
    are_splits = len(tables) == len(parts) and all(x[0].keys() == parts[0][0].keys() for x in parts)
    if len(tables) == 1 or are_splits:
        return _under_keys(document, tables)
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        rows = [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
        return Records("json", enumerate(rows, 1))
    if not all(isinstance(part, dict) for part in parts):
        return Records("jsonl", [(1, document)])
    has_columns = plain_names(columns) & set(map(plain, document)) or "0" in parts[0]
    if has_columns and all(part.keys() == parts[0].keys() for part in parts):
        rows = [{name: column[row] for name, column in document.items()} for row in parts[0]]
        return Records("json", enumerate(rows, 1))
    return _by_id(document)


def json_records(path: Path, text: IO[str], columns: Columns) -> Records:
    """One object a line, or one document that is or holds a list of them."""
    lines = ((at, line) for at, line in enumerate(text, 1) if line.strip())
    start, first = next(lines)
    if first.lstrip().startswith("[") or first.strip() == "{":
        first += text.read()
    records = ((at, _json(line, path, at)) for at, line in chain([(start, first)], lines))
    if len(head := list(islice(records, 2))) == 1:
        return _unwrapped(head[0][1], columns)
    return Records("jsonl", chain(head, records))


def parquet_records(path: Path) -> Iterator[tuple[int, Any]]:
    import pyarrow.parquet as pq  # It loads slowly.

    try:
        with open_bytes(path) as file:
            # A few rows at a time, since they may hold pictures.
            table = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            if table.metadata.num_rows > MOST_ROWS:
                raise too_many_rows(path, MOST_ROWS)
            batches = table.iter_batches(batch_size=64, use_threads=False)
            yield from enumerate(chain.from_iterable(one.to_pylist() for one in batches), 1)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"damaged Parquet ({error}).", "Write it again.", path) from None
