"""Finding the image files that pairs name, and checking that they decode."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gte.console import progress
from gte.data.pictures import Picture, open_picture
from gte.data.text import is_clutter
from gte.errors import UserError, examples
from gte.files import sha256

_ENDINGS = (".jpg", ".jpeg", ".png")


@dataclass(frozen=True)
class ImageSurvey:
    pictures: dict[str, Picture]
    missing: list[str]  # image ids
    unreadable: dict[str, Path]


def image_files(folder: Path) -> dict[str, list[Path]]:
    """Every image below `folder` by its name without the ending, through links too."""
    files: dict[str, list[Path]] = {}
    visited = set()
    for place, subfolders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(place)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not is_clutter(name))
        for name in sorted(names):
            stem, ending = os.path.splitext(name)
            if ending.lower() in _ENDINGS and not is_clutter(name):
                files.setdefault(stem, []).append(Path(place, name))
    return files


def survey_images(folder: Path, image_ids: Iterable[str]) -> ImageSurvey:
    files = image_files(folder)
    wanted = sorted(set(image_ids))
    present = [image_id for image_id in wanted if image_id in files]

    def inspect(image_id: str) -> Picture | None:
        path, *copies = files[image_id]  # Kaggle's Flickr30K holds every image twice.
        try:
            checksum = sha256(path)
            width, height = open_picture(path).size
        except (OSError, UserError):
            return None
        if any(sha256(copy) != checksum for copy in copies):
            raise UserError(
                f"different files claim image {image_id}: {examples(files[image_id])}.",
                "Keep the right one.",
            )
        return Picture(image_id, path.relative_to(folder).as_posix(), width, height, checksum)

    with ThreadPoolExecutor() as pool:
        results = progress(pool.map(inspect, present), "images", "image", total=len(present))
        found = dict(zip(present, results, strict=True))
    return ImageSurvey(
        pictures={name: picture for name, picture in found.items() if picture},
        missing=[image_id for image_id in wanted if image_id not in files],
        unreadable={name: files[name][0] for name, picture in found.items() if not picture},
    )
