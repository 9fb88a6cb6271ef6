"""Opening a text file whatever its compression, encoding and line ends."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from gte.console import note
from gte.errors import UserError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that macOS leaves beside the real ones."""
    return name.startswith((".", "__MACOSX", "Icon\r"))


def _only_member(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not any(map(is_clutter, PurePosixPath(member.filename).parts))
    ]
    if len(members) != 1:
        raise UserError(
            f"this is an archive or workbook of {len(members)} files, not one table.",
            "Unpack it, or save the sheet as CSV.",
            path,
        )
    return members[0]


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """The file's bytes, unpacked if it is a gzip or a zip of one file."""
    if not path.is_file():
        cause = "this is a folder, not a file." if path.is_dir() else "no such file."
        raise UserError(cause, "Check the path.", path)
    with path.open("rb") as file:
        magic = file.peek(4)[:4]
        try:
            if magic.startswith(b"\x1f\x8b"):
                with gzip.open(file) as unpacked:
                    yield unpacked
            elif magic == b"PK\x03\x04":
                with (
                    zipfile.ZipFile(file) as zipped,
                    zipped.open(_only_member(zipped, path)) as one,
                ):
                    yield one
            else:
                yield file
        except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
            raise UserError(
                f"the archive is cut short or damaged ({error}).", "Download it again.", path
            ) from None


def _encoding(path: Path) -> str:
    with open_bytes(path) as file:
        chunk = file.read(1 << 20)
        for mark, encoding in _MARKS:
            if chunk.startswith(mark):
                return encoding
        if chunk[:2].count(0) == 1:
            return "utf-16-le" if chunk[0] else "utf-16-be"
        if b"\0" in chunk:
            raise UserError("this is not a text file.", "Save it as UTF-8 text.", path)
        decoder, line, has_utf8 = codecs.getincrementaldecoder("utf-8")(), 1, False
        try:
            while chunk:
                has_utf8 |= not decoder.decode(chunk).isascii()
                line += chunk.count(b"\n")
                chunk = file.read(1 << 20)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            before = error.object[: error.start]
            if has_utf8 or not before.isascii():
                line += before.count(b"\n")
                raise UserError(
                    "this line is not UTF-8, though earlier ones are.", "Correct it.", path, line
                ) from None
            note(f"{path} is not UTF-8; reading it as Windows-1252.")
            return "cp1252"
    return "utf-8"


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """The file's text, with every kind of line end read as a newline."""
    encoding = _encoding(path)
    with open_bytes(path) as file:
        try:
            yield io.TextIOWrapper(file, encoding=encoding)
        except UnicodeDecodeError as error:
            raise UserError(
                f"not valid {encoding} text ({error.reason}).", "Save it as UTF-8.", path
            ) from None
