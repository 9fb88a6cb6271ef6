"""Intervals by a bootstrap over images, because pairs that share one are not independent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from gte.scoring.seeds import spreads_of, with_seeds

RESAMPLES = 2000
FEWEST_IMAGES = 10
_FEWEST_IF_UNANIMOUS = 300  # From here, the exact interval of a difference is within about a point.


@lru_cache(maxsize=64)
def _draws(images: int) -> np.ndarray:
    """How often each resample holds each image. Seeded, so a report never changes by chance."""
    random = np.random.default_rng(0)
    counts = np.empty((RESAMPLES, images), np.uint8)
    for part in np.split(counts, 100):  # One call draws many resamples faster than a call for each.
        drawn = random.integers(images, size=part.shape)
        part[:] = [np.bincount(one, minlength=images) for one in drawn]
    return counts


@dataclass(frozen=True)
class Estimate:
    """A percentage. Its interval covers the sampling of images and, given several runs, seeds."""

    mean: float
    sd: float | None  # between seeds
    low: float
    high: float
    runs: int
    n: int
    p_value: float | None = None  # of a mean of zero; only with several runs


def _exact(share: float, images: int) -> tuple[float, float]:
    """Clopper and Pearson's interval, as if each image were a single pair."""
    from scipy.special import betaincinv  # It loads slowly, and few intervals need it.

    hits, misses = share * images, (1 - share) * images
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0
    return low, betaincinv(hits + 1, misses, 0.975) if misses else 1


def _over_images(values: np.ndarray, image_ids: "pd.Series[str]") -> tuple[float, float]:
    """Resampling cannot show the doubt about a few images, or equal values: those are exact."""
    image_of, images = pd.factorize(image_ids, sort=True)
    mean, is_share = float(values.mean()), values.dtype == bool
    if is_share and (len(images) < FEWEST_IMAGES or mean in (0, 1)):
        return _exact(mean, len(images))
    if len(images) < FEWEST_IMAGES:
        low, high = _exact((mean + 1) / 2, len(images))
        return 2 * low - 1, 2 * high - 1
    if len(images) < _FEWEST_IF_UNANIMOUS and values.min() == values.max():
        exceptions = _exact(0, len(images))[1]  # the share of pairs that may go another way
        return mean - exceptions * (mean + 1), mean + exceptions * (1 - mean)
    # Whole numbers add up exactly in float32, so every machine gets the same interval.
    totals = np.stack([np.bincount(image_of, values.sum(0)), np.bincount(image_of)], axis=1)
    parts = (part @ totals.astype(np.float32) for part in np.split(_draws(len(images)), 20))
    sums, sizes = np.concatenate(list(parts)).astype(float).T
    low, high = np.percentile(sums / sizes / len(values), [2.5, 97.5])
    return low, high


def estimate(
    values: np.ndarray,
    image_ids: "pd.Series[str]",
    by_run: Sequence[np.ndarray] = (),
    least_margin: float = 0,
) -> Estimate:
    """The mean of `values` [rows, pairs] times 100, with its 95% interval.

    `values` are booleans for a share, or -1, 0 and 1 for a difference. Each row is a run, unless
    `by_run` gives the runs' means: one array for each independent sample of seeds.
    """
    mean = 100 * float(values.mean())
    low, high = (100 * float(end) for end in _over_images(values, image_ids))
    low, high = min(low, mean - least_margin), max(high, mean + least_margin)
    by_run = by_run or [values.mean(1)]
    sd = p_value = None
    if spreads := spreads_of(*by_run):
        low, high, p_value = with_seeds(mean, low, high, spreads)
        sd = math.hypot(*(one.sd for one in spreads))
    lowest = 0.0 if values.dtype == bool else -100.0
    runs, n = max(map(len, by_run)), values.shape[1]
    return Estimate(mean, sd, max(lowest, low), min(100.0, high), runs, n, p_value)
