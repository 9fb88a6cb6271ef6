"""Intervals by a bootstrap over images, because pairs that share one are not independent."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import betaincinv

RESAMPLES = 2000
FEWEST_IMAGES, _MANY_IMAGES = 10, 5000
_FEWEST_IF_UNANIMOUS = 300  # From here, the exact interval of a difference is within about a point.


@lru_cache(maxsize=64)
def _draws(images: int) -> np.ndarray:
    """How often each resample holds each image. Seeded, so a report never changes by chance."""
    random = np.random.default_rng(0)
    drawn = (random.integers(images, size=images) for _ in range(RESAMPLES))
    kind = (
        np.float32 if images < _MANY_IMAGES else np.uint8
    )  # the former is faster, the latter smaller
    return np.stack([np.bincount(one, minlength=images).astype(kind) for one in drawn])


@dataclass(frozen=True)
class Estimate:
    """A percentage. The interval is for the sampling of pairs, and `sd` for the seed."""

    mean: float
    sd: float | None
    low: float
    high: float
    runs: int
    n: int


def _exact(share: float, images: int) -> tuple[float, float]:
    """Clopper and Pearson's interval, as if each image were a single pair."""
    hits, misses = share * images, (1 - share) * images
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0
    return low, betaincinv(hits + 1, misses, 0.975) if misses else 1


def estimate(values: np.ndarray, image_ids: "pd.Series[str]") -> Estimate:
    """The mean of `values` [runs, pairs] times 100, with its 95% percentile interval.

    `values` are booleans for a share, or -1, 0 and 1 for a difference. Resampling cannot show the
    uncertainty of a few images, or of equal values, so those get a cautious exact interval.
    """
    image_of, images = pd.factorize(image_ids, sort=True)
    mean, is_share = float(values.mean()), values.dtype == bool
    if is_share and (len(images) < FEWEST_IMAGES or mean in (0, 1)):
        low, high = _exact(mean, len(images))
    elif len(images) < FEWEST_IMAGES:
        low, high = (2 * bound - 1 for bound in _exact((mean + 1) / 2, len(images)))
    elif len(images) < _FEWEST_IF_UNANIMOUS and values.min() == values.max():
        exceptions = _exact(0, len(images))[1]  # the share of pairs that may go another way
        low, high = mean - exceptions * (mean + 1), mean + exceptions * (1 - mean)
    else:
        # Whole numbers add up exactly in float32, so every machine gets the same interval.
        totals = np.stack([np.bincount(image_of, values.sum(0)), np.bincount(image_of)], axis=1)
        parts = (part @ totals.astype(np.float32) for part in np.split(_draws(len(images)), 20))
        sums, sizes = np.concatenate(list(parts)).astype(float).T
        low, high = np.percentile(sums / sizes / len(values), [2.5, 97.5])
    runs, n = values.shape
    sd = 100 * float(values.mean(1).std(ddof=1)) if runs > 1 else None
    return Estimate(100 * mean, sd, 100 * float(low), 100 * float(high), runs, n)
