"""A run's progress bar, with a rough estimate of the time left."""

import time
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from tqdm import tqdm

from gte.core.console import progress


def _kind(stage: str) -> str:
    return stage.partition("@")[0]


class Progress:
    def __init__(self, stages: Sequence[str], jobs: int) -> None:
        self._jobs, self._unfinished = jobs, list(stages)
        self._started: dict[str, float] = {}
        self._seconds: dict[str, list[float]] = defaultdict(list)  # by kind, such as `train`
        layout = "{n_fmt}/{total_fmt} stages |{bar:15}| {elapsed}{postfix}"
        self.bar = progress(None, "", "stage", total=len(stages), bar_format=layout, miniters=0)

    def start(self, stage: str) -> None:
        self._started[stage] = time.monotonic()
        self.show()

    def finish(self, stage: str) -> None:
        self._unfinished.remove(stage)
        if stage in self._started:
            self._seconds[_kind(stage)].append(time.monotonic() - self._started.pop(stage))
        self.bar.update()

    def seconds_left(self) -> float | None:
        """Each stage is taken to last as long as those of its kind have, or else as any."""
        if not self._seconds["train"]:  # Training takes most of a run.
            return None
        every = [seconds for own in self._seconds.values() for seconds in own]
        total = 0.0
        for stage in self._unfinished:
            expected = fmean(self._seconds[_kind(stage)] or every)
            spent = time.monotonic() - self._started.get(stage, time.monotonic())
            total += max(0, expected - spent)
        return total / self._jobs

    def show(self) -> None:
        parts = list(self._started)
        if (left := self.seconds_left()) is not None:
            parts.insert(0, f"about {tqdm.format_interval(left)} left")
        self.bar.set_postfix_str(", ".join(parts), refresh=False)
        self.bar.update(0)
