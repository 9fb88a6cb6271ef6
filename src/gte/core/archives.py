"""Reading zip and tar archives in place. A member's path is the archive's, and then its name.

Nothing here writes, and no caller makes a file from a member's name.
"""

import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from gte.core.errors import UserError

LARGEST_UNPACKED = 200 * 10**9
LARGEST_RATIO, ALWAYS_ALLOWED = 200, 256 * 10**6  # SNLI's zip unpacks to 10 times its size.
_ARCHIVE = re.compile(r".*\.(zip|tar|tgz|tar\.(gz|bz2|xz))", re.IGNORECASE | re.DOTALL)
_DAMAGE = (
    EOFError,
    NotImplementedError,  # a compression that Python lacks
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that macOS leaves beside the real ones."""
    return name.startswith((".", "__MACOSX", "Icon\r"))


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE.fullmatch(name))


def archive_of(path: Path) -> Path | None:
    """The archive that `path` lies in, if it does."""
    return None if path.exists() else next((up for up in path.parents if up.is_file()), None)


def check_unpacked_size(archive: Path, size: int) -> None:
    if size <= ALWAYS_ALLOWED:
        return
    if size > (limit := min(LARGEST_UNPACKED, LARGEST_RATIO * archive.stat().st_size)):
        raise UserError(
            f"this archive unpacks to over {max(limit, ALWAYS_ALLOWED) / 1e6:,.0f} MB, which is "
            "the limit for one of its size.",
            "If you trust it, unpack it yourself.",
            archive,
        )


@contextmanager
def reading(archive: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = f"the archive is cut short or damaged ({error})."
        raise UserError(cause, "Download it again.", archive) from None


def _inner(name: str) -> str | None:
    """A member's name as a path that stays below its archive; None for clutter."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
    return None if not parts or any(map(is_clutter, parts)) else "/".join(parts)


def _zip_name(member: zipfile.ZipInfo) -> str:
    is_flagged = member.flag_bits & 0x800
    try:  # macOS writes UTF-8 without the flag that says so.
        return member.filename if is_flagged else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


@contextmanager
def open_zip(archive: Path) -> Iterator[dict[str, Callable[[], IO[bytes]]]]:
    """A way to open each file of the archive, by name."""
    with reading(archive), zipfile.ZipFile(archive) as zipped:
        files = [member for member in zipped.infolist() if not member.is_dir()]
        check_unpacked_size(archive, sum(member.file_size for member in files))
        if any(member.flag_bits & 1 for member in files):
            raise UserError("the archive has a password.", "Unpack it yourself.", archive)
        yield {name: partial(zipped.open, m) for m in files if (name := _inner(_zip_name(m)))}


def members(archive: Path, wanted: Callable[[Path], bool]) -> Iterator[tuple[Path, bytes | None]]:
    """One pass over an archive's plain files, with the content of those that are `wanted`."""
    if archive.suffix.lower() == ".zip":
        with open_zip(archive) as files:
            for name, opened in files.items():
                yield archive / name, opened().read() if wanted(archive / name) else None
        return
    with reading(archive), tarfile.open(archive) as tar:
        size = 0
        for member in tar:
            check_unpacked_size(archive, size := size + member.size)
            if member.isreg() and (inner := _inner(member.name)):
                content = tar.extractfile(member) if wanted(archive / inner) else None
                yield archive / inner, content.read() if content else None


def member_paths(archive: Path) -> Iterator[Path]:
    return (path for path, _ in members(archive, lambda path: False))


def contents(paths: Iterable[Path]) -> Iterator[tuple[Path, bytes | None]]:
    """Each path, with its bytes if it lies in an archive. An archive is read in one pass."""
    packed: dict[Path, set[Path]] = defaultdict(set)
    for path in paths:
        if archive := archive_of(path):
            packed[archive].add(path)
        else:
            yield path, None
    for archive, inner in packed.items():
        yield from (pair for pair in members(archive, inner.__contains__) if pair[1] is not None)
