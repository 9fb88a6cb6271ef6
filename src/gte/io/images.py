"""Decoding one image file."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from gte.core.errors import UserError

ENDINGS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff")
MOST_PIXELS = 150_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MOST_PIXELS takes its place.


@contextmanager
def _stored(path: Path, content: bytes | None = None) -> Iterator[Image.Image]:
    try:
        # Given a path, Pillow maps some TIFFs into memory, and then turns them wrongly.
        with (
            path.open("rb") if content is None else io.BytesIO(content) as file,
            Image.open(file, formats=_FORMATS) as image,
        ):
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        cause = f"the image has over {MOST_PIXELS:,} pixels."
        raise UserError(cause, "Scale it down.", path) from None
    except FileNotFoundError:
        raise UserError("no such file.", "Check the path.", path) from None
    except Image.UnidentifiedImageError:
        cause = f"unreadable image: it is none of {', '.join(_FORMATS)}."
        raise UserError(cause, "Replace the file.", path) from None
    except (OSError, EOFError, SyntaxError, ValueError, struct.error) as error:
        raise UserError(f"unreadable image ({error}).", "Replace the file.", path) from None


def picture_size(path: Path, content: bytes) -> tuple[int, int]:
    """Width and height when upright, if the whole file decodes."""
    with _stored(path, content) as image:
        size, is_tiff = image.size, image.format == "TIFF"  # whose size Pillow has turned already
        turned = not is_tiff and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        image.draft(None, (1, 1))  # A JPEG is still read to its end, in a fraction of the time.
        image.load()
    return (size[1], size[0]) if turned else size


def open_picture(path: Path) -> Image.Image:
    """The picture as a viewer shows it: upright, in RGB, transparent parts on white."""
    with _stored(path) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith("I;16"):  # Pillow's own conversion clips at 255.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB")
