"""Finding the image files that pairs name, loose or in archives, and checking that they decode."""

import hashlib
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, takewhile
from operator import eq
from pathlib import Path

from gte.core.archives import contents, is_archive, is_clutter, member_paths
from gte.core.console import progress
from gte.core.errors import UserError, examples
from gte.core.images import ENDINGS, picture_size
from gte.core.runtime.threads import ahead
from gte.core.stored.image_list import Picture
from gte.data.corpus.dataset_yaml import NAME, read_dataset_yaml

_FLICKR8K = re.compile(r"(?<=\d)_[0-9a-f]{10}$")  # <id>_<hash>.jpg
_Facts = tuple[int, int, str]  # width, height and checksum


@dataclass(frozen=True)
class ImageSurvey:
    pictures: dict[str, Picture] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # image ids
    unreadable: dict[str, Path] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)  # for the unreadable
    doubtful: dict[str, list[Path]] = field(default_factory=dict)  # claimed by different files


def pictures_elsewhere(folder: Path) -> Path | None:
    """The folder or archive that `pictures` names in the folder's `dataset.yaml`."""
    layout = read_dataset_yaml(folder)
    if layout.pictures is None or layout.images is False:
        return None
    place = folder / os.path.expanduser(layout.pictures)
    if not (place.is_dir() or (place.is_file() and is_archive(place.name))):
        raise UserError(
            f"pictures names {layout.pictures}, which is not a folder, a zip or a tar.",
            "Give its path from the dataset's folder, or an absolute one.",
            folder / NAME,
        )
    return place


def _walk(folder: Path) -> Iterator[Path]:
    """The folder's files, and then those of the pictures kept elsewhere."""
    for top in filter(None, [folder, pictures_elsewhere(folder)]):
        if top.is_file():
            yield top
        visited = set()
        for place, subfolders, names in os.walk(top, followlinks=True):
            if (real := os.path.realpath(place)) in visited:
                subfolders.clear()
                continue
            visited.add(real)
            subfolders[:] = sorted(name for name in subfolders if not is_clutter(name))
            yield from (Path(place, name) for name in sorted(names) if not is_clutter(name))


def _picture_files(folder: Path, packed: bool) -> Iterator[Path]:
    paths = _walk(folder)
    if packed:
        paths = chain.from_iterable(member_paths(path) for path in paths if is_archive(path.name))
    return (path for path in paths if path.suffix.lower() in ENDINGS)


def has_pictures(folder: Path) -> bool:
    """Any that is named as Flickr's are, by a number; a stray plot does not count."""
    paths = chain(_picture_files(folder, packed=False), _picture_files(folder, packed=True))
    return any(re.search(r"^\d|\d{4}", path.stem) for path in paths)


def _same_name(a: str, b: str) -> bool:
    """Given that their short names agree: two different hashes are two images."""
    a, b = (unicodedata.normalize("NFC", name).casefold() for name in (a, b))
    return a == b or short_name(a) in (a, b)


def _folders(parts: Iterable[str]) -> list[str]:
    """Innermost first."""
    return [short_name(part) for part in parts][-2::-1]


def _match(
    names: Mapping[str, str], root: Path, packed: bool, contested: set[str]
) -> dict[str, list[Path]]:
    files, places, elsewhere = defaultdict(list), {}, pictures_elsewhere(root)
    for path in _picture_files(root, packed):
        files[short_name(path.stem)].append(path)
        if path.parent not in places:
            # A folder kept elsewhere counts as if it lay in the dataset's.
            top = elsewhere.parent if elsewhere and path.is_relative_to(elsewhere) else root
            places[path.parent] = _folders(path.relative_to(top).parts)
    known, found = {folder for place in places.values() for folder in place}, {}
    for image_id, written in names.items():
        name, wanted = image_id.rpartition("/")[2], _folders(image_id.split("/"))
        fits = [path for path in files.get(short_name(name), []) if _same_name(path.stem, name)]
        # How many of its folders, from the innermost, each file shares with the id.
        shared = {path: sum(takewhile(bool, map(eq, places[path.parent], wanted))) for path in fits}
        depth = max(shared.values(), default=0)
        # A folder may have been renamed, unless it is here too, or tells two images apart.
        if not fits or (depth < len(wanted) and (wanted[depth] in known or image_id in contested)):
            continue
        fits = [path for path in fits if shared[path] == depth]
        fits = [path for path in fits if path.stem == name] or fits
        fits = [path for path in fits if str(written).lower().endswith(path.suffix.lower())] or fits
        found[image_id] = [path for path in fits if places[path.parent] == wanted] or fits
    return found


def locate_images(folder: Path, image_ids: Iterable[str]) -> dict[str, list[Path]]:
    """The files that each id may mean. A mapping also gives each name as written, with its ending.

    Archives are opened only if loose files leave some out.
    """
    names = image_ids if isinstance(image_ids, Mapping) else dict.fromkeys(image_ids, "")
    short = {image: short_name(image.rpartition("/")[2]) for image in names if "/" in image}
    counts = Counter(short.values())
    contested = {image for image, name in short.items() if counts[name] > 1}
    found: dict[str, list[Path]] = {}
    for packed in (False, True):
        if rest := {image: name for image, name in names.items() if image not in found}:
            found |= _match(rest, folder, packed, contested)
    return found


def first_copies(checksums: Mapping[str, str]) -> dict[str, str]:
    """For each image, the first in sorted order of those that have its bytes."""
    first: dict[str, str] = {}
    return {image: first.setdefault(checksums[image], image) for image in sorted(checksums)}


def _inspect(decode: bool, file: tuple[Path, bytes | None]) -> tuple[Path, _Facts | str]:
    """The file's facts, or why it cannot be read. Undecoded, any but an empty one passes."""
    path, content = file
    try:
        content = path.read_bytes() if content is None else content
        size = picture_size(path, content) if decode or not content else (0, 0)
        return path, (*size, hashlib.sha256(content).hexdigest())
    except (OSError, UserError) as error:
        reason = error.cause if isinstance(error, UserError) else str(error.strerror)
        return path, reason.rstrip(".")


def _survey(folder: Path, image_ids: Iterable[str], decode: bool) -> ImageSurvey:
    names = image_ids if isinstance(image_ids, Mapping) else set(image_ids)
    files = locate_images(folder, names)
    paths = sorted({path for copies in files.values() for path in copies})
    results = ahead(partial(_inspect, decode), contents(paths), depth=64)
    seen = dict(iter(progress(results, "images", "image", total=len(paths))))
    survey = ImageSurvey(missing=sorted(set(names) - files.keys()))
    for image_id, copies in sorted(files.items()):  # Kaggle's Flickr30K holds every image twice.
        whole = {facts: p for p in reversed(copies) if not isinstance(facts := seen[p], str)}
        if not whole:
            survey.unreadable[image_id], survey.reasons[image_id] = copies[0], str(seen[copies[0]])
        elif len(whole) > 1:
            survey.doubtful[image_id] = copies
        else:
            facts, path = whole.popitem()
            listed = path.relative_to(folder) if path.is_relative_to(folder) else path
            survey.pictures[image_id] = Picture(image_id, listed.as_posix(), *facts)
    return survey


def survey_images(folder: Path, image_ids: Iterable[str]) -> ImageSurvey:
    survey = _survey(folder, image_ids, decode=True)
    if claims := [f"image {image}: {examples(paths)}" for image, paths in survey.doubtful.items()]:
        cause = f"different files claim {'; '.join(claims[:3])} ({len(claims):,} such in all)."
        remedy = "Keep the right one, or give them different names or folders in the image column."
        raise UserError(cause, remedy)
    return survey


def picture_checksums(folder: Path, names: Mapping[str, str]) -> dict[str, str]:
    """Each image's SHA-256, unless its file is absent or empty, or different files claim it."""
    pictures = _survey(folder, names, decode=False).pictures
    return {image: picture.sha256 for image, picture in pictures.items()}


def short_name(name: str) -> str:
    """What is left of a file's name whichever system, or release of Flickr, spelled it."""
    return _FLICKR8K.sub("", unicodedata.normalize("NFC", name).casefold())
