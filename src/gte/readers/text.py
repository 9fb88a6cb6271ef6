"""Opening a text file whatever its compression, encoding and line ends."""

import codecs
import gzip
import hashlib
import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from gte.core.console import note
from gte.core.errors import UserError, examples
from gte.io.archives import archive_of, check_unpacked_size, is_clutter, open_zip, reading

__all__ = ["checksum", "first_bytes", "first_text", "is_clutter", "open_bytes", "open_text"]

LONGEST_LINE = 16 * 2**20  # A row of bottom-up features with 100 boxes takes 1.1 MB.
LONGEST_JSON_LINE = 256 * 2**20  # A whole table is often written as one line of JSON.
_CHUNK = 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextmanager
def _open_stored(path: Path) -> Iterator[Any]:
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
    with _open_stored(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """The file's bytes, unpacked if it is a gzip or a zip of one file."""
    with _open_stored(path) as file, reading(path), ExitStack() as stack:
        magic = file.peek(4)[:4]
        if magic.startswith(b"\x1f\x8b"):
            file = stack.enter_context(gzip.open(file))
        elif magic == b"PK\x03\x04":
            if not path.is_file():
                raise UserError("this is a zip inside a zip.", "Unpack the outer one.", path)
            files = list(stack.enter_context(open_zip(path)).values())
            if len(files) != 1:
                cause = f"this is an archive or workbook of {len(files)} files, not one table."
                raise UserError(cause, "Unpack it, or save the sheet as CSV.", path)
            file = stack.enter_context(files[0]())
        yield file


def first_bytes(path: Path, count: int) -> bytes:
    """For telling a file's kind. One that cannot be opened is of none."""
    try:
        with open_bytes(path) as file:
            return file.read(count)
    except (UserError, OSError):
        return b""


def first_text(path: Path) -> str:
    """The start of a file in any encoding, with only its ASCII right."""
    start = first_bytes(path, 2**16).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return start.decode("latin-1").replace("\r", "\n")


def _chunks(path: Path, file: Any) -> Iterator[tuple[int, bytes]]:
    """Pieces of the file, each with its first line's number, within the limits on size."""
    line, size, unbroken, longest = 1, 0, 0, 0
    stored = archive_of(path) or path
    while chunk := file.read(_CHUNK):
        is_json = not size and chunk.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \r\n")[:1] in (b"[", b"{")
        longest = longest or (LONGEST_JSON_LINE if is_json else LONGEST_LINE)
        check_unpacked_size(stored, size := size + len(chunk))
        ending = chunk.rfind(b"\n") if b"\n" in chunk else chunk.rfind(b"\r")
        unbroken = unbroken + len(chunk) if ending < 0 else len(chunk) - ending - 1
        if unbroken > longest:
            cause = f"this line is longer than the limit of {longest // 2**20} MB."
            raise UserError(cause, "Write one row a line, as in CSV or JSON Lines.", path, line)
        yield line, chunk
        line += chunk.count(b"\n")


def _marked_encoding(path: Path, start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if start[:2].count(0) == 1:
        return "utf-16-le" if start[0] else "utf-16-be"
    if b"\0" in start:
        raise UserError("this is not a text file.", "Save it as UTF-8 text.", path)
    return None


def _encoding(path: Path) -> str:
    """Takes one pass over the file, which also holds it to the limits."""
    with open_bytes(path) as file:
        chunks = _chunks(path, file)
        first = next(chunks, (1, b""))
        encoding = _marked_encoding(path, first[1])
        decoder, has_utf8 = codecs.getincrementaldecoder("utf-8")(), False
        for line, chunk in chain([first], chunks):
            try:
                has_utf8 |= not (encoding or decoder.decode(chunk).isascii())
            except UnicodeDecodeError as error:
                before = error.object[: error.start]
                if has_utf8 or not before.isascii():
                    cause = "this line is not UTF-8, though earlier ones are."
                    raise UserError(
                        cause, "Correct it.", path, line + before.count(b"\n")
                    ) from None
                encoding = "cp1252"
    if not encoding and not has_utf8 and decoder.getstate()[0]:  # An accent is its last byte.
        encoding = "cp1252"
    if encoding == "cp1252":
        note(f"{path} is not UTF-8; reading it as Windows-1252.")
    return encoding or "utf-8"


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
