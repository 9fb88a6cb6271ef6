"""Adding the spread between seeds to the uncertainty of the test pairs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

_Z = 1.959964  # standard errors in half of a normal 95% interval


@dataclass(frozen=True)
class Spread:
    """Of one model's result over its runs, in points."""

    sd: float
    runs: int

    @property
    def variance_of_mean(self) -> float:
        return self.sd**2 / self.runs


def spreads_of(*samples: np.ndarray) -> list[Spread]:
    """Each sample holds a share for each run. A single run shows no spread, and is left out."""
    return [Spread(100 * float(one.std(ddof=1)), len(one)) for one in samples if len(one) > 1]


def _error_and_freedom(margin: float, spreads: Sequence[Spread]) -> tuple[float, float]:
    """The standard error, and Satterthwaite's degrees of freedom."""
    variance = (margin / _Z) ** 2 + sum(one.variance_of_mean for one in spreads)
    doubt = sum(one.variance_of_mean**2 / (one.runs - 1) for one in spreads)
    return math.sqrt(variance), variance**2 / doubt if doubt else math.inf


def with_seeds(
    mean: float, low: float, high: float, spreads: Sequence[Spread]
) -> tuple[float, float, float]:
    """A 95% interval widened by independent `spreads`, and the two-sided p of a mean of zero.

    Each end is widened on its own, so a lopsided interval stays so. The p-value comes from the
    end that faces zero: it is under 0.05 exactly when the interval leaves zero out.
    """
    below = _error_and_freedom(mean - low, spreads)
    above = _error_and_freedom(high - mean, spreads)
    down, up = (error * float(stdtrit(freedom, 0.975)) for error, freedom in (below, above))
    error, freedom = below if mean > 0 else above
    if error == 0:
        return mean - down, mean + up, 1.0 if mean == 0 else 0.0
    return mean - down, mean + up, 2 * float(stdtr(freedom, -abs(mean) / error))


def scope_of(*runs: int) -> str:
    """What intervals and tests on models with these numbers of runs are about."""
    if max(runs, default=1) == 1:
        return (
            "Each model is one run, so the results are about these checkpoints and not their "
            "architectures: another seed may differ by more than the intervals show."
        )
    if min(runs) == 1:
        return (
            "Intervals and p-values include the spread between seeds where a model has several "
            "runs. A result on one run is about that checkpoint and not its architecture."
        )
    return "Intervals and p-values include the spread between seeds."
