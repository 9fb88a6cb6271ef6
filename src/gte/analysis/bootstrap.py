"""Intervals by a bootstrap over images, because pairs that share one are not independent."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

RESAMPLES = 2000


@lru_cache(maxsize=12)
def _draws(images: int) -> np.ndarray:
    """How often each resample holds each image. Seeded, so a report never changes by chance."""
    random = np.random.default_rng(0)
    drawn = (random.integers(images, size=images) for _ in range(RESAMPLES))
    return np.array([np.bincount(one, minlength=images) for one in drawn], dtype=np.float32)


@dataclass(frozen=True)
class Estimate:
    """A percentage. The interval is for the sampling of pairs, and `sd` for the seed."""

    mean: float
    sd: float | None
    low: float
    high: float
    runs: int
    n: int
    images: int


def estimate(values: np.ndarray, image_ids: "pd.Series[str]") -> Estimate:
    """The mean of `values` [runs, pairs] times 100, with its 95% percentile interval."""
    image_of, images = pd.factorize(image_ids, sort=True)
    # Whole numbers add up exactly in float32, so every machine gets the same interval.
    totals = np.stack([np.bincount(image_of, values.sum(0)), np.bincount(image_of)], axis=1)
    sums, sizes = (_draws(len(images)) @ totals.astype(np.float32)).astype(float).T
    low, high = np.percentile(100 * sums / sizes / len(values), [2.5, 97.5])
    by_run = 100 * values.mean(1)
    sd = float(by_run.std(ddof=1)) if len(values) > 1 else None
    runs, n = values.shape
    return Estimate(float(by_run.mean()), sd, float(low), float(high), runs, n, len(images))
