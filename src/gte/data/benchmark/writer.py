"""A benchmark under each condition, or a part of it, in the form that it came in."""

import base64
import io
import json
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gte.core.console import note
from gte.core.errors import UserError
from gte.core.images import blank_picture
from gte.data.benchmark.options import movable, split_options, with_options
from gte.data.benchmark.pictures import LONGEST_INDEX, as_bytes
from gte.data.benchmark.reader import Benchmark
from gte.data.benchmark.stored_table import StoredTable, as_list, as_text
from gte.data.column_names import OWN_IMAGE, SHOWN_IMAGE
from gte.data.examples import Example, Examples, each_example
from gte.data.swaps import BLANK
from gte.data.tables.raw_table import plain
from gte.data.tables.structured import Record
from gte.data.tables.text import open_bytes

_ROW_GROUP = 100  # as in Hugging Face's own image datasets
_PATH_COLUMN = "image_path"
Cells = dict[str, Any]  # by their columns' dotted names


def _moved_list(cell: Any, own: Example, moved: Example) -> Any:
    """A list of options keeps its kind, and any letters that its items begin with."""
    given = as_list(cell)
    items = list(given)
    for at, (old, new) in enumerate(zip(own.options, moved.options, strict=True)):
        if old != new:
            mark = as_text(given[at]).removesuffix(old)
            items[at] = mark + new if mark else given[own.options.index(new)]
    return items if isinstance(cell, list) else json.dumps(items, ensure_ascii=False)


def _in_new_order(benchmark: Benchmark, own: Example, moved: Example) -> Cells:
    """The cells that change when the options move."""
    table, taken, line = benchmark.text.table, benchmark.text.taken, own.line
    cells = {gold.name: gold.cell_for(line, moved.label) for gold in benchmark.text.golds}
    if split_options(question := as_text(table.cell(line, taken.question)))[1]:
        cells[taken.question] = with_options(question, moved.options[: movable(own)])
    stored = [table.cell(line, name) for name in taken.options]
    if len(stored) == 1 and as_list(stored[0]):
        cells[taken.options[0]] = _moved_list(stored[0], own, moved)
    elif len(stored) > 1 and as_text(stored[0]):
        cells |= zip(taken.options, _moved_list(stored, own, moved), strict=True)
    return cells


def _write_parquet(source: Path, records: Iterator[Record], file: Path) -> None:
    """It keeps its schema, and so gains no column."""
    with open_bytes(source) as stored:
        schema = pq.read_schema(stored)
    with pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(records, _ROW_GROUP)):
            try:
                writer.write_table(pa.Table.from_pylist(group, schema))
            except pa.ArrowException as error:
                cause = f"the new rows do not fit its columns' types ({error})."
                raise UserError(cause, "Store every option as text.", source) from None


def _delimited(cells: Iterable[Any], delimiter: str) -> str:
    """A line as `csv` writes it. That takes a hundred times as long to look through a picture."""
    texts = ("" if cell is None else str(cell) for cell in cells)
    quoted = (
        '"' + text.replace('"', '""') + '"' if any(x in text for x in f'{delimiter}"\r\n') else text
        for text in texts
    )
    return delimiter.join(quoted) + "\r\n"


def _write(table: StoredTable, rows: Iterable[tuple[int, Record]], folder: Path, name: str) -> Path:
    """`rows` are by their lines in the source. Its stem is followed by `name`."""
    stem = Path(re.sub(r"\.(gz|zip)$", "", table.path.name)).stem
    file, records = folder / f"{stem}{name}.{table.form}", (record for _, record in rows)
    folder.mkdir(parents=True, exist_ok=True)
    if table.form == "parquet":
        _write_parquet(table.path, records, file)
        return file
    with file.open("w", encoding="utf-8", newline="") as text:
        if table.form == "json":
            json.dump(table.as_document(dict(rows)), text, indent=2)
        elif table.form == "jsonl":
            text.writelines(json.dumps(record) + "\n" for record in records)
        else:
            first, delimiter = next(records), "\t" if table.form == "tsv" else ","
            cells = (map(record.get, first) for record in chain([first], records))
            text.writelines(_delimited(row, delimiter) for row in chain([first.keys()], cells))
    return file


def _needs_a_column(benchmark: Benchmark) -> bool:
    """With a pattern such as {id}.png, no cell of the file could name another picture."""
    pattern, columns = benchmark.pictures.layout.pattern, benchmark.pictures.columns
    return bool(pattern) and (not pattern.endswith("}") or columns == (benchmark.text.taken.id,))


class _PictureCells:
    """Makes the cells that show pictures, for one file."""

    def __init__(self, benchmark: Benchmark, folder: Path, final: Path) -> None:
        self.pictures, self.table = benchmark.pictures, benchmark.text.table
        self.folder, self.final = folder, final.absolute()
        self.is_vlmevalkit = self.table.form == "tsv" and benchmark.text.taken.id == "index"
        self.holders: dict[tuple[str, ...], str] = {}  # the first row to hold these pictures
        self.columns = (_PATH_COLUMN,) if _needs_a_column(benchmark) else self.pictures.columns
        # A harness may go by a name that stands beside a picture, and keep what it has decoded.
        texts = self.table.text.cells
        beside = [x for x in texts.columns if plain(x) in ("image", "imagepath") and texts[x].any()]
        if self.is_vlmevalkit:
            beside.append("image_path")
        self.beside = [name for name in beside if name not in self.columns]
        blank_picture().save(file := io.BytesIO(), "PNG")
        self.blank: bytes | str = file.getvalue()

    def _item(self, checksum: str, like: Any, is_path: bool) -> tuple[Any, str]:
        """What stands for a picture, in the manner of `like`, and its name."""
        name, stored = "blank.png", self.blank
        if checksum != BLANK:
            name = self.pictures.id_of[checksum]
            stored = self.pictures.stored(self.pictures.slot_of[checksum])
        if is_path:
            if not (file := self.folder / "images" / name).exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(as_bytes(stored))
            path = str(self.final / "images" / name)
            return {"bytes": None, "path": path} if isinstance(like, dict) else path, path
        if isinstance(like, bytes):
            return as_bytes(stored), name
        if isinstance(like, dict):  # Where every path is missing, Parquet's type allows none.
            return {"bytes": as_bytes(stored), "path": like.get("path") and name}, name
        encoded = stored if isinstance(stored, str) else base64.b64encode(stored).decode()
        if as_text(like).startswith("data:"):
            encoded = f"data:image/{Path(name).suffix[1:]};base64,{encoded}"
        # VLMEvalKit saves each picture again by this name's ending. PNG loses nothing, but has
        # no CMYK.
        return encoded, name if checksum in self.pictures.in_cmyk else f"{Path(name).stem}.png"

    def _cell(self, line: int, column: str, items: Sequence[Any]) -> Any:
        stored = self.table.cell(line, column, 1)
        if isinstance(stored, list) or (len(items) > 1 and self.table.form in ("json", "jsonl")):
            return list(items)
        if len(items) > 1 or (items and as_text(stored).startswith("[")):
            return json.dumps(items)
        return items[0] if items else None

    def cells(self, row: Example, checksums: tuple[str, ...]) -> Cells:
        slots = self.pictures.slots(row.line)
        like = self.pictures.item(slots[0], 100)
        shown = [self._item(checksum, like, bool(slots[0].name)) for checksum in checksums]
        items, names = [item for item, _ in shown], [name for _, name in shown]
        # With a column for each picture, the question's own columns are filled first.
        *first, last = sorted(self.columns, key=lambda name: name not in {x.column for x in slots})
        shares = {name: items[at : at + 1] for at, name in enumerate(first)}
        shares[last] = items[len(first) :]
        cells = {name: self._cell(row.line, name, share) for name, share in shares.items()}
        if self.is_vlmevalkit and not first and items and not slots[0].name:
            if checksums in self.holders:
                cells[last] = self.holders[checksums]
            elif len(row.pair_id) <= LONGEST_INDEX and not row.group:
                self.holders[checksums] = row.pair_id
        return cells | {name: self._cell(row.line, name, names) for name in self.beside}

    def without_pictures(self, record: Record) -> Record:
        """`record` without their columns, as VLMEvalKit needs it; other harnesses expect them."""
        if not self.is_vlmevalkit:
            return record
        dropped = (*self.columns, *self.beside, "image")
        record = {name: cell for name, cell in record.items() if name not in dropped}
        # It takes a file without A and B for open questions, and then needs a list of paths.
        return record if {"A", "B"} <= record.keys() else record | {"image_path": "[]"}


def _shown_rows(
    benchmark: Benchmark, rows: pd.DataFrame, showing: _PictureCells
) -> Iterator[tuple[int, Record]]:
    own = {example.pair_id: example for example in each_example(benchmark.rows)}
    taken, is_blind = benchmark.text.taken, not rows["shown_pictures"].map(len).any()
    for row, shown, checksums in zip(
        each_example(rows), rows["shown"], rows["shown_pictures"], strict=True
    ):
        cells = showing.cells(row, checksums) | {OWN_IMAGE: row.image_id, SHOWN_IMAGE: shown}
        if row.options != own[row.pair_id].options:
            cells |= _in_new_order(benchmark, own[row.pair_id], row)
        if not taken.id:  # Its position changes in a sample, and a pair's hash with the picture.
            cells["pair_id"] = row.pair_id
        record = benchmark.text.table.record(row.line, cells)
        yield row.line, showing.without_pictures(record) if is_blind else record


def with_every_row(benchmark: Examples, rows: pd.DataFrame) -> pd.DataFrame:
    """A question that a condition leaves out stays as it is, since lmms-eval goes by position."""
    own = benchmark.rows
    own = own.assign(shown=own["image_id"], shown_pictures=own["pictures"])
    return pd.concat([rows, own]).drop_duplicates("pair_id").sort_values("line")


def write_conditions(
    benchmark: Benchmark, conditions: Mapping[str, pd.DataFrame], folder: Path, final: Path
) -> dict[str, Path]:
    """A file for each condition. `final` is the name that `folder` will have.

    Each frame has rows of the benchmark, with `shown` and `shown_pictures`.
    """
    table, files = benchmark.text.table, {}
    if _needs_a_column(benchmark):
        cause = f"no column holds the end of the path {benchmark.pictures.layout.pattern}"
        if table.form == "parquet":
            raise UserError(f"{cause}.", "Add a column of the pictures' file names.", table.path)
        note(f"{table.path}: {cause}. Your harness must take its pictures from {_PATH_COLUMN}.")
    for name, rows in conditions.items():
        showing = _PictureCells(benchmark, folder, final)
        records = _shown_rows(benchmark, with_every_row(benchmark, rows), showing)
        files[name] = _write(table, records, folder, f"_{name}")
    return files


def write_subset(benchmark: Benchmark, ids: Collection[str], folder: Path) -> Path:
    """Those questions, with the pictures that they name unless --images says where those are."""
    table, pictures, wanted = benchmark.text.table, benchmark.pictures, set(ids)
    rows = [row for row in each_example(benchmark.rows) if row.pair_id in wanted]
    if not rows:
        raise UserError("no question is left.", "Use fewer audits, or more questions.", table.path)
    lines = {row.line for row in rows}

    def record(row: Example) -> Record:
        cells, slots = {}, pictures.slots(row.line)
        for slot in slots:
            if slot.line not in lines:  # It shared the picture of a row that is gone.
                cells[slot.column] = table.cell(slot.line, slot.column)
            elif slot.file and not pictures.layout.images and not os.path.isabs(slot.name):
                place = Path(os.path.relpath(slot.file, table.path.parent))
                if ".." in place.parts:
                    cause = f'the image "{slot.name}" lies outside the folder of this file.'
                    raise UserError(cause, "Name that folder with --images.", table.path, row.line)
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(slot.file, folder / place)
        return table.record(row.line, cells)

    return _write(table, ((row.line, record(row)) for row in rows), folder, "")
