"""A line on a run's progress after each stage that took a while, with a rough time left."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import mean

from gte.core.console import note

_WORTH_A_LINE = 3  # seconds
_SHARE_OF_TRAINING = 0.1  # A guess for a kind of stage of which none has finished.


def _kind(stage: str) -> str:
    return stage.partition("@")[0]


def side_by_side(seconds: list[float], lanes: int) -> float:
    """A stage cannot be split, so the slowest is a bound of its own."""
    return max([sum(seconds) / lanes, *seconds])


def duration(seconds: float) -> str:
    for unit, length, limit in (("s", 1, 100), ("min", 60, 100), ("h", 3600, 48)):
        if seconds < length * limit:
            return f"{seconds / length:.2g} {unit}".replace("1e+02", "100")
    return f"{seconds / 86_400:,.0f} days"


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
            rest = f"; roughly {duration(left)} left" if left else ""
            note(f"[{done}/{self._total}] {stage} took {duration(seconds)}{rest}.")

    def _pace(self, kind: str) -> float:
        """Seconds for a stage. The quick finish first, so slower ones under way count too."""
        if not (finished := self._seconds[kind]):
            return _SHARE_OF_TRAINING * self._pace("train")
        starts = [start for stage, start in self._started.items() if _kind(stage) == kind]
        return mean([*finished, *(max(time.monotonic() - at, mean(finished)) for at in starts)])

    def _left_of(self, stage: str) -> float:
        """One that is overdue is taken to be as far from its end as it is past the usual time."""
        now = time.monotonic()
        return abs(self._pace(_kind(stage)) - (now - self._started.get(stage, now)))

    def seconds_left(self) -> float | None:
        if not self._seconds["train"]:  # Training takes most of a run.
            return None
        working = [stage for stage in self._unfinished if not self._is_idle(stage)]
        return side_by_side(list(map(self._left_of, working)), self._jobs)
