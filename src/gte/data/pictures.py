"""Decoding one picture, and the list of a dataset's pictures."""

from dataclasses import astuple, dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from gte.errors import UserError
from gte.formats import Format

FORMAT = Format("image-list", 1)


@dataclass(frozen=True)
class Picture:
    image_id: str
    path: str  # relative to the dataset's folder
    width: int
    height: int
    sha256: str


def open_picture(path: Path) -> Image.Image:
    """The picture as a viewer shows it: upright, in RGB, transparent parts on white."""
    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored)
        if image.mode.startswith("I;16"):  # Pillow's own conversion clips at 255.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise UserError(f"unreadable image ({error}).", "Replace the file.", path) from None


def write_pictures(pictures: list[Picture], path: Path) -> None:
    columns = [field.name for field in fields(Picture)]
    FORMAT.write_parquet(path, pd.DataFrame(map(astuple, pictures), columns=columns))


def read_pictures(path: Path) -> list[Picture]:
    return [Picture(*row) for row in FORMAT.read_parquet(path).itertuples(index=False)]
