"""Checksums, and writes that never leave a partial file under its final name."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*values: object) -> str:
    """A short hash of JSON-like values."""
    text = json.dumps(values, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a name to write a file or folder under; it becomes `path` once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    _remove(partial)
    try:
        yield partial
        # Without this, a power cut can leave the new name over empty contents.
        for file in filter(Path.is_file, [partial, *partial.rglob("*")]):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if partial.is_dir() or path.is_dir():
            _remove(path)
        os.replace(partial, path)
    finally:
        _remove(partial)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def is_writer() -> bool:
    """Of torchrun's processes, the first writes the outputs. This needs no torch, unlike World."""
    return int(os.getenv("RANK", "0")) == 0


def write_placeholder(path: Path, reason: str) -> None:
    """dvc.yaml has no conditionals, so a stage with nothing to do must still write its output."""
    if is_writer():
        write_text(path, reason + "\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def loaded_code() -> list[str]:
    """A checksum for each of the package's files that this process has imported."""
    modules = (module for name, module in sorted(sys.modules.items()) if name.startswith("gte."))
    return [sha256(Path(module.__file__)) for module in modules if module.__file__]


@contextmanager
def resumable(root: Path, *inputs: object) -> Iterator[Path]:
    """Yield a folder under `root` that survives an interruption and is deleted on success.

    DVC deletes a stage's outputs before it runs, so work in progress must live elsewhere. The
    folder is named after `inputs` and the package's loaded source; any other is out of date.
    """
    folder = root / fingerprint(loaded_code(), *inputs)
    folder.mkdir(parents=True, exist_ok=True)
    for other in root.iterdir():
        if other != folder:
            _remove(other)
    yield folder
    shutil.rmtree(root)
