"""Finding the files of a dataset's folder."""

import re
from pathlib import Path

from gte.data.text import is_clutter
from gte.errors import UserError, examples

_STEMS = {"train": "train", "dev": "dev", "test": "test", "hard": "test_hard"}
_PAIR_ENDINGS = (".jsonl", ".jsonl.gz", ".txt", ".txt.gz")  # The release has both; either will do.
_VECTORS = re.compile(r"((glove|vectors).*\.(txt|zip)|.*\.vec)(\.gz|\.zip)?", re.IGNORECASE)


def _files(folder: Path) -> list[Path]:
    """Files of the folder itself, and of `snli_1.0/`, into which SNLI's zip unpacks."""
    if not folder.is_dir():
        raise UserError("no such folder.", "Give the folder that holds the SNLI files.", folder)
    places = [place for place in (folder, folder / "snli_1.0") if place.is_dir()]
    files = (path for place in places for path in sorted(place.iterdir()))
    return [path for path in files if path.is_file() and not is_clutter(path.name)]


def find_split(folder: Path, split: str) -> Path | None:
    files = _files(folder)
    names = (f"snli_1.0_{_STEMS[split]}{ending}" for ending in _PAIR_ENDINGS)
    return next((path for name in names for path in files if path.name.lower() == name), None)


def split_file(folder: Path, split: str) -> Path:
    path = find_split(folder, split)
    if path is None:
        raise UserError(
            f"no file for the {split} split.",
            f"Put snli_1.0_{_STEMS[split]}.jsonl there (or .txt; either may be gzipped). "
            "If you have SNLI's zip, unpack it there.",
            folder,
        )
    return path


def vector_file(folder: Path, name: str | None) -> Path:
    if name is not None:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UserError(
                f"the word vectors, {name}, lie outside this folder, so DVC would miss a change.",
                "Move or link the file into it.",
                folder,
            )
        return folder / name
    found = [path for path in _files(folder) if _VECTORS.fullmatch(path.name)]
    if len(found) != 1:
        which = f"several files of word vectors: {examples(path.name for path in found)}"
        raise UserError(
            f"{which if found else 'no file of word vectors'}.",
            "Keep one glove*.txt, glove*.zip or *.vec file there, or name it as "
            "presets.<preset>.data.vectors in params.yaml.",
            folder,
        )
    return found[0]


def find_tags(folder: Path, kind: str) -> Path | None:
    """The file of `auto`, `manual` or `hurt` tags, named like VSNLI_1.0_auto_tags.tsv."""
    pattern = re.compile(rf"(.*_)?{kind}_tags\.(tsv|csv|txt|jsonl|json|parquet)(\.gz)?", re.I)
    found = [path for path in _files(folder) if pattern.fullmatch(path.name)]
    if len(found) > 1:
        names = examples(path.name for path in found)
        raise UserError(f"several files of {kind} tags: {names}.", "Keep one.", folder)
    return found[0] if found else None
