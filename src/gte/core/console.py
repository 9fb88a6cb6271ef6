"""Notes and progress bars. Both go to standard error, which leaves standard output to results."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def note(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def progress(items: Iterable[Any] | None, label: str, unit: str, **options: Any) -> tqdm:
    """A progress bar. In a log file it appears only for slow work, and once a minute."""
    pace = {} if sys.stderr.isatty() else {"mininterval": 60, "maxinterval": 60, "delay": 60}
    return tqdm(items, desc=label, unit=unit, leave=False, **{**pace, **options})
