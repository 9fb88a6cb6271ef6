"""Reading Anderson et al.'s bottom-up features: an image a row, with its arrays in base64."""

import binascii
import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from gte.core.console import progress
from gte.core.errors import UserError
from gte.core.stored.formats import Format
from gte.data.corpus.find_images import short_name
from gte.data.tables.text import checksum, open_text

FORMAT = Format("region-list", 1)


@dataclass(frozen=True)
class Row:
    name: str
    boxes: np.ndarray  # [boxes, 4]: left, top, right and bottom in 0..1
    features: np.ndarray  # [boxes, width]


@dataclass
class RegionList:
    """Which row of which file serves each image. It is empty if the dataset has no such files."""

    files: dict[str, str] = field(default_factory=dict)  # paths in the folder, and checksums
    rows: dict[str, tuple[str, int]] = field(default_factory=dict)  # by image id: file and line
    most_boxes: int = 0
    width: int = 0
    damaged: list[str] = field(default_factory=list)  # the places of rows that were passed over
    repeated: int = 0

    def write(self, path: Path) -> None:
        FORMAT.write_json(path, asdict(self))

    @classmethod
    def read(cls, path: Path) -> "RegionList":
        return cls(**FORMAT.read_json(path)) if path.exists() else cls()


def key_of(image: str) -> str:
    """The authors' script writes ids as numbers, so without the zeros that a name starts with."""
    return re.sub(r"^0+(?=\d+$)", "", short_name(re.sub(r"(?i).*/|\.(jpe?g|png)$", "", image)))


def parse_row(text: str) -> Row | None:
    """None if the row is cut short or otherwise damaged."""
    try:
        name, width, height, count, *encoded = text.rstrip().split("\t")
        boxes, features = (
            # Python 3 ports of the authors' script wrote b'...' around the arrays.
            np.frombuffer(
                binascii.a2b_base64(one.removeprefix("b'").rstrip("'"), strict_mode=True), "<f4"
            ).reshape(int(count), -1)
            for one in encoded
        )
        size = [int(width), int(height)] * 2
    except ValueError:
        return None
    if boxes.shape[1] != 4 or min(size) < 1 or not features.size or not np.isfinite(features).all():
        return None
    return Row(name, (boxes / size).clip(0, 1), features)


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        for line, text in enumerate(progress(file, path.name, "image"), 1):
            if text.strip() and not text.startswith("image_id\t"):
                yield line, text


def survey_regions(folder: Path, paths: Iterable[Path], image_ids: Iterable[str]) -> RegionList:
    found = RegionList()
    whole: list[tuple[str, str, int, int, int, bytes]] = []
    for path in paths:
        name = path.relative_to(folder).as_posix()
        found.files[name] = checksum(path)
        for line, text in numbered_lines(path):
            if row := parse_row(text):
                digest = hashlib.sha1(row.features.data).digest()
                count, width = row.features.shape
                whole.append((key_of(row.name), name, line, count, width, digest))
            else:
                found.damaged.append(f"{name}, line {line}")
    # A row can be cut where what is left still divides among its boxes, so the widest are whole.
    found.width = max((width for *_, width, _ in whole), default=0)
    wanted: dict[str, list[str]] = {}
    for image_id in image_ids:
        wanted.setdefault(key_of(image_id), []).append(image_id)
    first: dict[str, tuple[str, int, bytes]] = {}
    for key, name, line, count, width, digest in whole:
        if width < found.width:
            found.damaged.append(f"{name}, line {line}")
        elif key in first and first[key][2] != digest:
            cause = f"image {key} has other features in {first[key][0]}, line {first[key][1]}."
            raise UserError(cause, "Delete one of the two rows.", folder / name, line)
        elif key in first:
            found.repeated += 1
        elif key in wanted:
            if len(wanted[key]) > 1:
                cause = f"this row could be that of {' or '.join(wanted[key])}."
                raise UserError(cause, "Give those images different names.", folder / name, line)
            first[key], found.rows[wanted[key][0]] = (name, line, digest), (name, line)
            found.most_boxes = max(found.most_boxes, count)
    return found
