"""Opening a text file whatever its compression, encoding and line ends."""

import codecs
import gzip
import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import chardet

from gte.core.archives import archive_of, check_unpacked_size, open_zip, reading
from gte.core.console import note
from gte.core.errors import UserError, examples

LONGEST_LINE = 16 * 2**20  # A row of bottom-up features with 100 boxes takes 1.1 MB.
LONGEST_JSON_LINE = 256 * 2**20  # A whole table is often written as one line of JSON.
_CHUNK = 2**20
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Given more to choose from, the detector takes "naïve" for Baltic or Polish.
_OLDER = ("cp1252", "cp1251", "cp1253", "gb18030", "cp932", "cp949")
_LONG_ASCII = re.compile(rb"([\x01-\x7f]{100})[\x01-\x7f]+([\x01-\x7f]{20})")
_UNDECODED = "\udcff"  # half a character, which no valid text decodes to
codecs.register_error("gte.mark", lambda error: (_UNDECODED, getattr(error, "end", 0)))
_note_once = cache(note)


@contextmanager
def open_stored(path: Path) -> Iterator[Any]:
    """A file, or a member of a zip, as it is stored."""
    if path.is_file():
        with path.open("rb") as file:
            yield file
        return
    archive = archive_of(path)
    if archive is None or archive.suffix.lower() != ".zip":
        cause = "this is a folder, not a file." if path.is_dir() else "no such file."
        raise UserError(cause, "Check the path.", path)
    with open_zip(archive) as files:
        if (name := path.relative_to(archive).as_posix()) not in files:
            raise UserError("no such file.", f"The archive holds: {examples(files)}.", path)
        with files[name]() as member:
            yield member


def checksum(path: Path) -> str:
    with open_stored(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """The file's bytes, unpacked if it is a gzip or a zip of one file."""
    with open_stored(path) as file, reading(path), ExitStack() as stack:
        magic = file.peek(4)[:4]
        if magic.startswith(b"\x1f\x8b"):
            file = stack.enter_context(gzip.open(file))
        elif magic == b"PK\x03\x04":
            if not path.is_file():
                raise UserError("this is a zip inside a zip.", "Unpack the outer one.", path)
            files = list(stack.enter_context(open_zip(path)).values())
            if len(files) != 1:
                cause = f"this is an archive of {len(files)} files, not one table."
                raise UserError(cause, "Unpack it.", path)
            file = stack.enter_context(files[0]())
        yield file


def first_bytes(path: Path, count: int) -> bytes:
    """For telling a file's kind. One that cannot be opened is of none."""
    try:
        with open_bytes(path) as file:
            return file.read(count)
    except (UserError, OSError):
        return b""


def encoding_of(piece: bytes, named: str | None = None) -> str:
    """The encoding of a piece of a file. One that is `named` holds unless the file is Unicode."""
    telling = _LONG_ASCII.sub(rb"\1\2", piece)  # Plain letters would outvote a few rows of Greek.
    is_cut = len(piece) == _CHUNK  # Held short of its end, the detector allows half a character.
    detected = chardet.detect(
        telling,
        max_bytes=min(4096, len(telling) - 1) if is_cut else 4096,
        include_encodings=[*_UNICODE, *([named] if named else _OLDER)],
        no_match_encoding=named or "utf-8",
        compat_names=False,
    )
    return (detected["encoding"] or "utf-8").replace("ascii", "utf-8")


def first_text(path: Path, encoding: str | None = None) -> str:
    """The start of a file, for telling its kind."""
    piece = first_bytes(path, _CHUNK)
    start = piece[: 2**16].decode(encoding_of(piece, encoding), errors="replace")
    return re.sub(r"\r\n?", "\n", start)


def too_many_rows(path: Path, limit: int) -> UserError:
    cause = f"the table is over the limit of {limit:,} rows."
    return UserError(cause, "Keep a sample of its rows.", path)


def _sample(path: Path, most_lines: int | None) -> bytes:
    """The first piece that is not plain ASCII. This pass also holds the file to the limits."""
    sample, line, size, unbroken, longest = b"", 1, 0, 0, LONGEST_LINE
    with open_bytes(path) as file:
        while chunk := file.read(_CHUNK):
            if not size and chunk.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \r\n")[:1] in (b"[", b"{"):
                longest = LONGEST_JSON_LINE
            size += len(chunk)
            check_unpacked_size(archive_of(path) or path, size)
            line_end = b"\n" if b"\n" in chunk else b"\r"
            last = chunk.rfind(line_end)
            unbroken = unbroken + len(chunk) if last < 0 else len(chunk) - last - 1
            if unbroken > longest:
                cause = f"this line is longer than the limit of {longest // 2**20} MB."
                raise UserError(cause, "Write one row a line, as in CSV or JSON Lines.", path, line)
            if most_lines and line > most_lines:
                raise too_many_rows(path, most_lines)
            if not sample or (sample.isascii() and not chunk.isascii()):
                sample = chunk
            line += chunk.count(line_end)
    return sample


def _undecodable(path: Path, encoding: str) -> UserError:
    faulty = None
    with open_bytes(path) as file, suppress(UnicodeError):  # as for UTF-16 without its BOM
        lines = enumerate(io.TextIOWrapper(file, encoding, errors="gte.mark"), 1)
        faulty = next((number for number, line in lines if _UNDECODED in line), None)
    return UserError(
        f"a character here is not {encoding.removesuffix('-sig').upper()} text.",
        "Type it again, or save the file as UTF-8. If a dataset's pairs or vectors are all in an "
        "older encoding, name that in its dataset.yaml, as in encoding: windows-1251 for Cyrillic.",
        path,
        faulty,
    )


@contextmanager
def open_text(
    path: Path, encoding: str | None = None, most_lines: int | None = None
) -> Iterator[IO[str]]:
    """The file's text, with every kind of line end read as a newline.

    `encoding` is that of a file that is not Unicode.
    """
    sample = _sample(path, most_lines)
    detected = encoding_of(sample, encoding)
    if b"\0" in sample and not detected.startswith(("utf-16", "utf-32")):
        cause = "this is not a text file: it holds NUL bytes."
        raise UserError(cause, "Remove them, or save it as UTF-8 text.", path)
    if not encoding and not detected.startswith("utf-8"):
        word = re.search(r"\b\w{0,20}[^\0-\x7f]\w{0,20}", sample.decode(detected, errors="replace"))
        _note_once(
            f"{path} is not UTF-8, and is read as {detected.upper()}"
            f"{f', as in {word[0]!r}' if word else ''}. If that is wrong, save it as UTF-8, or set "
            "encoding in its dataset.yaml."
        )
    with open_bytes(path) as file:
        try:
            yield io.TextIOWrapper(file, encoding=detected)
        except UnicodeError:
            raise _undecodable(path, detected) from None
