"""A benchmark's pictures, which are in its file or named by it. Each is read only when needed."""

import base64
import hashlib
import io
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from gte.core.errors import UserError
from gte.core.files import naming, sha256
from gte.core.images import ENDINGS, picture_format, picture_size
from gte.data.benchmark.layout import FIELD, Layout
from gte.data.benchmark.stored_table import StoredTable, as_list, as_text

LONGEST_INDEX = 64  # VLMEvalKit takes a cell up to this length for another row's index.
_BASE64 = re.compile(r"data:[^,]*,|[A-Za-z0-9+/]{64}[A-Za-z0-9+/=\s]*$")


@dataclass(frozen=True)
class Slot:
    """Where one picture stands in the file."""

    line: int
    column: str
    place: int  # in the cell's list
    name: str = ""  # its path as the file gives it, unless the file holds the picture itself
    file: Path | None = None  # where that path leads, if anywhere


def _embedded(item: Any) -> bytes | str | None:
    """The picture's bytes or its base64, unless `item` only names it."""
    if isinstance(item, dict):
        item = item.get("bytes")
    if isinstance(item, str):
        is_base64 = len(item) > LONGEST_INDEX and _BASE64.match(item[:300])
        return item if is_base64 else None
    return item if isinstance(item, bytes) else None


def as_bytes(stored: bytes | str) -> bytes:
    try:
        return stored if isinstance(stored, bytes) else base64.b64decode(stored)
    except ValueError:
        cause = "the image is not whole base64; a spreadsheet cuts long cells short."
        raise UserError(cause, "Copy the file again.") from None


class Pictures:
    def __init__(
        self, table: StoredTable, columns: tuple[str, ...], layout: Layout, ids: Mapping[int, str]
    ) -> None:
        self.table, self.layout = table, layout
        self._fields, self.columns = columns, columns[-1:] if layout.pattern else columns
        self._line_of = {pair_id: line for line, pair_id in ids.items()}
        self._name_of: dict[Path, str] = {}  # for files that were found by a path's last part
        self._checksums: dict[Slot | Path, str] = {}
        self.slot_of: dict[str, Slot] = {}  # by checksum
        self.id_of: dict[str, str] = {}  # by checksum: the name of a copy, such as 0a1b….png
        self.in_cmyk: set[str] = set()  # checksums

    def _items(self, line: int, column: str, most_bytes: int | None = None) -> list[Any]:
        cell = self.table.cell(line, column, most_bytes)
        if isinstance(cell, str) and cell.startswith("["):
            cell = self.table.cell(line, column)
        return [item for item in as_list(cell) if item not in (None, "", "nan")]

    def _filled(self, line: int, last: str) -> str:
        """The pattern, with `last` in its last field. An absolute path needs none."""
        if not self.layout.pattern or Path(last).is_absolute():
            return last
        cells = iter([*(as_text(self.table.cell(line, name)) for name in self._fields[:-1]), last])
        return FIELD.sub(lambda _: next(cells), self.layout.pattern)

    def _file(self, name: str) -> Path | None:
        source, path = self.table.path, re.sub(r"#\d+$", "", name.replace("\\", "/"))
        root = self.layout.images or source.parent
        endings = ("",) if path.lower().endswith(ENDINGS) else ("", ".jpg", ".png", ".jpeg")
        places = (root / path, source.parent / "images" / source.stem / path)  # as in VLMEvalKit
        for file in (Path(f"{place}{ending}") for place in places for ending in endings):
            if os.path.isfile(file):
                return file
        # A path from its author's machine still ends in the file's name.
        if not os.path.isfile(file := root / Path(path).name):
            return None
        if (other := self._name_of.setdefault(file, path)) != path:
            cause = f'the images "{path}" and "{other}" are not files, and end in the same name.'
            raise UserError(cause, "Name the folder from which their paths start with --images.")
        return file

    def slots(self, line: int, may_refer: bool = True) -> list[Slot]:
        slots = []
        for column in self.columns:
            for place, item in enumerate(self._items(line, column, 300)):
                if _embedded(item) is not None:
                    slots.append(Slot(line, column, place))
                elif name := as_text(item.get("path") if isinstance(item, dict) else item):
                    holder = self._line_of.get(name.removesuffix(".0"))
                    if may_refer and holder and column in self.table.picture_columns:
                        slots += self.slots(holder, may_refer=False)
                    else:
                        name = self._filled(line, name)
                        slots.append(Slot(line, column, place, name, self._file(name)))
        return slots

    def require(self, line: int) -> None:
        """What can be checked without reading the pictures."""
        if not (slots := self.slots(line)):
            raise UserError("the question has no image.", "Add one.")
        for slot in (slot for slot in slots if slot.name and not slot.file):
            if slot.column in self.table.picture_columns and "." not in slot.name:
                cause = f'the image "{slot.name}" is not the index of a row that holds a picture.'
                raise UserError(cause, "Correct it.")
            remedy = (
                "Name its folder with --images, or its path with a pattern such as "
                "--columns image=test/{id}/{image}."
            )
            raise UserError(f'the image "{slot.name[:200]}" is not a file.', remedy)

    def item(self, slot: Slot, most_bytes: int | None = None) -> Any:
        """What the file has there."""
        return self._items(slot.line, slot.column, most_bytes)[slot.place]

    def stored(self, slot: Slot) -> bytes | str:
        """The picture's bytes, or its base64 where the file has that."""
        stored = slot.file.read_bytes() if slot.file else _embedded(self.item(slot)) or b""
        return stored.rpartition(",")[2] if isinstance(stored, str) else stored

    def checksum(self, slot: Slot, decode: bool) -> str:
        """With `decode`, a picture that is broken past its header is refused too."""
        key = slot.file or slot
        if key not in self._checksums:
            content = as_bytes(self.stored(slot))
            checksum = hashlib.sha256(content).hexdigest()
            if checksum not in self.slot_of:
                ending = picture_format(Path(slot.name or "image"), content).lower()
                if decode:
                    picture_size(Path(slot.name or "image"), content)
                if Image.open(io.BytesIO(content)).mode == "CMYK":
                    self.in_cmyk.add(checksum)
                self.slot_of[checksum], self.id_of[checksum] = slot, f"{checksum[:16]}.{ending}"
            self._checksums[key] = checksum
        return self._checksums[key]

    def files(self, checksums: Iterable[str], folder: Path) -> dict[str, Path]:
        """As `Examples.picture_files`."""
        files = {}
        for checksum in filter(self.slot_of.__contains__, checksums):
            slot = self.slot_of[checksum]
            files[checksum] = file = (slot.file or folder / self.id_of[checksum]).absolute()
            # Flushing each copy to the disk would be slow, so one that is found there is checked.
            if not slot.file and not (file.exists() and sha256(file) == checksum):
                folder.mkdir(parents=True, exist_ok=True)
                partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
                try:
                    with naming(partial):
                        partial.write_bytes(as_bytes(self.stored(slot)))
                    partial.replace(file)
                finally:
                    partial.unlink(missing_ok=True)
        return files
