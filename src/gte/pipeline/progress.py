"""A line on a run's progress after each stage that took a while, with a rough time left."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from gte.core.console import note

_WORTH_A_LINE = 3  # seconds
_SHARE_OF_TRAINING = 0.1  # A guess for a kind of stage of which none has finished.


def _kind(stage: str) -> str:
    return stage.partition("@")[0]


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """`is_idle` tells the stages that will only write a placeholder."""

    def __init__(self, stages: Sequence[str], jobs: int, is_idle: Callable[[str], bool]) -> None:
        self._jobs, self._is_idle = jobs, is_idle
        self._total, self._unfinished = len(stages), list(stages)
        self._started: dict[str, float] = {}
        self._seconds: dict[str, list[float]] = defaultdict(list)  # by kind, such as `train`

    def start(self, stage: str) -> None:
        self._started[stage] = time.monotonic()

    def finish(self, stage: str) -> None:
        self._unfinished.remove(stage)
        if stage not in self._started:
            return
        seconds = time.monotonic() - self._started.pop(stage)
        if not self._is_idle(stage):
            self._seconds[_kind(stage)].append(seconds)
        if seconds >= _WORTH_A_LINE:
            done, left = self._total - len(self._unfinished), self.seconds_left()
            rest = f"; roughly {_duration(left)} left" if left else ""
            note(f"[{done}/{self._total}] {stage} took {_duration(seconds)}{rest}.")

    def seconds_left(self) -> float | None:
        """Each stage is taken to last as long as those of its kind have."""
        if not self._seconds["train"]:  # Training takes most of a run.
            return None
        guess = _SHARE_OF_TRAINING * fmean(self._seconds["train"])
        now, total = time.monotonic(), 0.0
        for stage in self._unfinished:
            if not self._is_idle(stage):
                expected = fmean(self._seconds[_kind(stage)] or [guess])
                total += max(0, expected - (now - self._started.get(stage, now)))
        return total / self._jobs
