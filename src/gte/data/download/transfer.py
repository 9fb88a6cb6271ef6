"""One file over HTTP: resumed after a break, and given its name only once its checksum holds."""

import os
import re
import string
import time
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from filelock import FileLock, Timeout
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from gte.core.console import note, progress
from gte.core.errors import NO_ROOM, UserError
from gte.core.files import naming, sha256

_ATTEMPTS, _SECONDS, _PAUSE = 4, 60, 1.0  # An attempt that gets further does not count.
_LONGEST_PAUSE = 600  # seconds
_AGAIN = "Run the command again; it carries on from where it stopped."


@dataclass(frozen=True)
class Remote:
    url: str
    size: int
    sha256: str
    fallback: "Remote | None" = None  # another edition of the file, for when this cannot be had

    def matches(self, path: Path) -> bool:
        return path.stat().st_size == self.size and sha256(path) == self.sha256


def _size(partial: Path) -> int:
    return partial.stat().st_size if partial.exists() else 0


def _receive(remote: Remote, partial: Path, label: str) -> None:
    """Add what one response brings."""
    have = _size(partial)
    headers = {"User-Agent": "grounded-entailment"} | ({"Range": f"bytes={have}-"} if have else {})
    request = Request(quote(remote.url, safe=string.punctuation), headers=headers)
    with urlopen(request, timeout=_SECONDS) as response:
        # A server may ignore the range, or answer with another.
        given = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
        start = int(given[1]) if given and response.status == 206 else 0
        if start > have:
            partial.unlink(missing_ok=True)
            return
        bar = progress(None, label, "B", total=remote.size, initial=start, unit_scale=True)
        with bar, partial.open("ab") as file:
            file.truncate(start)
            while start <= remote.size and (chunk := response.read1(2**20)):
                start += file.write(chunk)
                bar.update(len(chunk))
            file.flush()
            os.fsync(file.fileno())


def _asked_pause(error: HTTPError, remote: Remote) -> float:
    """The seconds in the server's Retry-After, which may also be a date."""
    try:
        seconds = Retry().parse_retry_after(error.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0
    if seconds > _LONGEST_PAUSE:
        cause = f"the server asks for a pause of {seconds / 60:.0f} minutes."
        raise UserError(cause, f"Wait that long, or use --mirror. {_AGAIN}", remote.url)
    return seconds


def _complete(remote: Remote, partial: Path, label: str) -> None:
    failures, furthest, spoiled = 0, _size(partial), 0
    while True:
        reason, asked_pause = "the connection closed early", 0.0
        try:
            if _size(partial) < remote.size:
                _receive(remote, partial, label)
        except HTTPError as error:
            reason = f"the server answered {error.code} {error.reason}"
            error.close()
            if error.code == 416:  # Its file is shorter than what is here.
                partial.unlink(missing_ok=True)
            elif error.code < 500 and error.code not in (408, 429):
                remedy = "Check the address, or use --mirror."
                raise UserError(f"{reason}.", remedy, remote.url) from None
            asked_pause = _asked_pause(error, remote)
        except (OSError, HTTPException) as error:
            if isinstance(error, OSError) and (error.errno in NO_ROOM or error.filename):
                raise  # It is the disk's fault, and not the network's.
            reason = f"the connection failed ({getattr(error, 'reason', None) or error!r})"
        if _size(partial) >= remote.size:
            if remote.matches(partial):
                return
            partial.unlink()
            if (spoiled := spoiled + 1) > 1:  # The first may have been an older attempt's fault.
                cause = "the file that arrived has the wrong checksum, and was deleted."
                raise UserError(cause, "Try again later, or use --mirror.", remote.url)
            furthest = 0
            continue
        failures = 0 if _size(partial) > furthest else failures + 1
        furthest = max(furthest, _size(partial))
        if failures >= _ATTEMPTS:
            cause = f"{reason}, after {_size(partial):,} of {remote.size:,} bytes."
            raise UserError(cause, f"Check your connection. {_AGAIN}", remote.url)
        time.sleep(max(asked_pause, _PAUSE * failures))


def _download(remote: Remote, path: Path, kind: str = "") -> None:
    partial = path.with_name(f".{path.name}{kind}.partial")
    try:
        _complete(remote, partial, path.name)
    except UserError as error:
        if remote.fallback is None:
            raise
        note(f"{remote.url}: {error.cause} Trying {remote.fallback.url}")
        _download(remote.fallback, path, ".fallback")  # Each edition resumes from its own bytes.
        partial.unlink(missing_ok=True)
    else:
        os.replace(partial, path)


def fetch(remote: Remote, path: Path) -> None:
    if path.exists():
        if not any(edition.matches(path) for edition in (remote, remote.fallback) if edition):
            cause = "a file of this name is here, and it is not the right one; it may be cut short."
            raise UserError(cause, "Delete or move it, and run the command again.", path)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.with_name(f".{path.name}.lock.partial")
    try:
        with FileLock(lock, timeout=0), naming(path):
            _download(remote, path)
    except Timeout:
        raise UserError("another process is downloading this.", "Wait for it.", path) from None
    lock.unlink(missing_ok=True)
