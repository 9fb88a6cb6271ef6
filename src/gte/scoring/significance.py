"""Tests of significance. Their libraries load slowly, so each is imported where it is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

ALPHA = 0.05
SMALLEST_EXPECTED = 5


@dataclass(frozen=True)
class ChiSquare:
    statistic: float | None  # None when a row or column is empty, and no test exists
    p_value: float | None
    small_counts: bool  # An expected count is under 5, so the p-value is unreliable.


def chi_square(hits_a: float, size_a: float, hits_b: float, size_b: float) -> ChiSquare:
    """Do two proportions differ? No continuity correction, as in the paper."""
    from scipy.stats import chi2_contingency

    observed = np.array([[hits_a, size_a - hits_a], [hits_b, size_b - hits_b]])
    if not (observed.sum(0).all() and observed.sum(1).all()):
        return ChiSquare(None, None, True)
    found = chi2_contingency(observed, correction=False)
    small = bool(found.expected_freq.min() < SMALLEST_EXPECTED)
    return ChiSquare(float(found.statistic), float(found.pvalue), small)


def mcnemar(only_a: int, only_b: int) -> float:
    """Exact and two-sided, from the numbers of pairs that only one model gets right."""
    from statsmodels.stats import contingency_tables

    return float(contingency_tables.mcnemar([[0, only_a], [only_b, 0]], exact=True).pvalue)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values. None stands for no test, and does not count towards the family."""
    # statsmodels' version collects garbage at every call, which costs more than a whole audit.
    tested = sorted(p for p in p_values if p is not None)
    scaled = [min(1.0, p * (len(tested) - rank)) for rank, p in enumerate(tested)]
    adjusted = dict(zip(tested, accumulate(scaled, max), strict=True))
    return [None if p is None else adjusted[p] for p in p_values]


def randomisation(counts: np.ndarray) -> float:
    """Exact and two-sided: is the first column's total unusual, if any column could be the first?

    `counts` [groups, conditions] holds whole numbers, and each group is relabelled on its own.
    """
    counts = counts - counts.min(1, keepdims=True)
    observed, size = int(counts[:, 0].sum()), 2 ** int(counts.max(1).sum() + 1).bit_length()
    # The total's distribution is the convolution of the groups', a product of their transforms.
    transform = np.ones(size // 2 + 1, complex)
    for row, repeats in zip(*np.unique(np.sort(counts), axis=0, return_counts=True), strict=True):
        transform *= np.fft.rfft(np.bincount(row) / len(row), size) ** repeats
    chances = np.fft.irfft(transform, size)
    tail = min(chances[: observed + 1].sum(), chances[observed:].sum())
    return float(f"{np.clip(2 * tail, 1e-9, 1):.4g}")  # Rounding hides anything smaller.
