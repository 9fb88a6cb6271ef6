"""Mistakes that the user can correct, and how they reach the terminal."""

import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

NO_ROOM: dict[int | None, str] = {  # and the remedy for each
    errno.ENOSPC: "Free some disk space",
    errno.EDQUOT: "Free some disk space",
    errno.EFBIG: "Raise the limit on a file's size (`ulimit -f`), or use another file system",
}


class UserError(Exception):
    """A problem with the input or the settings: its cause, its remedy and where it lies."""

    def __init__(
        self, cause: str, remedy: str, file: Path | str | None = None, line: int | None = None
    ) -> None:
        place = "" if file is None else f"{file}: " if line is None else f"{file}, line {line}: "
        super().__init__(f"{place}{cause}\n{remedy}")
        self.cause = cause
        self.remedy = remedy


class SeveralErrors(UserError):
    def __init__(self, errors: list[UserError]) -> None:
        super().__init__(errors[0].cause, errors[0].remedy)
        self.errors, self.args = errors, ("\nerror: ".join(map(str, errors)),)


class Faults:
    """Gathers errors, so that the user can correct them all at once."""

    def __init__(self) -> None:
        self.found: dict[str, UserError] = {}

    def add(self, error: UserError) -> None:
        for one in error.errors if isinstance(error, SeveralErrors) else [error]:
            self.found.setdefault(str(one), one)

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.add(error)

    def stop(self) -> None:
        if errors := list(self.found.values()):
            raise errors[0] if len(errors) == 1 else SeveralErrors(errors)


def examples(items: Iterable[object], limit: int = 5) -> str:
    """The first few of `items` for a message, with a count of the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


@contextmanager
def friendly_errors() -> Iterator[None]:
    """Turn a user's mistake or a file system refusal into a message and exit status 2."""
    try:
        yield
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except OSError as error:
        remedy = NO_ROOM.get(error.errno, "Check the path and its permissions")
        place = f"{error.filename}: " if error.filename else ""
        cause = error.strerror or error
        print(f"error: {place}{cause}.\n{remedy}, then run the command again.", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        raise SystemExit(130) from None
