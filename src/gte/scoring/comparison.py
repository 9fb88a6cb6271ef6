"""Two models on the same pairs, or one model under two conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from gte.scoring.bootstrap import Estimate, estimate
from gte.scoring.outcomes import Outcomes
from gte.scoring.significance import ALPHA, mcnemar, randomisation

NOISE_GAINS_ON_HARD = (
    "The hard split is a hypothesis-only model's errors, so even noise gains over such a model "
    "there."
)
DISPUTED = (
    "McNemar's test takes pairs as independent and the interval does not. Where they disagree, "
    "the difference is not clear."
)


@dataclass(frozen=True)
class Comparison:
    seeds: list[tuple[str, str]]  # the runs of A and B that are set side by side
    only_a: list[int]  # for each of those, the pairs that A alone gets right
    only_b: list[int]
    difference: Estimate  # A's accuracy minus B's, in points
    flipped: float  # the percentage of predictions that differ

    @property
    def p_values(self) -> list[float]:
        """McNemar's, each about two checkpoints."""
        return [mcnemar(a, b) for a, b in zip(self.only_a, self.only_b, strict=True)]

    @property
    def p_value(self) -> float:
        """The interval's own if there are several runs, and else McNemar's."""
        with_seeds = self.difference.p_value
        return self.p_values[0] if with_seeds is None else with_seeds

    @property
    def _leaves_out_zero(self) -> bool:
        return self.difference.low > 0 or self.difference.high < 0

    @property
    def is_clear(self) -> bool:
        """McNemar's test takes pairs as independent, so the interval must show it too."""
        return self.p_value < ALPHA and self._leaves_out_zero

    @property
    def is_disputed(self) -> bool:
        """Only one of the test and the interval shows a difference. That needs single runs."""
        return (self.p_value < ALPHA) != self._leaves_out_zero


def compare(a: Outcomes, b: Outcomes, same_runs: bool = False) -> Comparison:
    """The runs of two models are independent samples, whatever their seeds are called.

    With `same_runs`, both sides are the same checkpoints, and each is compared with itself.
    """
    if a.pairs["pair_id"].tolist() != b.pairs["pair_id"].tolist():
        raise ValueError("the two sides cover different pairs")
    # Either way each run counts equally, so the means and the interval do not depend on this.
    runs = range(len(a.seeds)), range(len(b.seeds))
    in_order = same_runs or len(a.seeds) == len(b.seeds)
    of_a, of_b = np.array(list(zip(*runs, strict=True) if in_order else product(*runs))).T
    gain = a.right[of_a].astype(int) - b.right[of_b]
    by_run = [gain.mean(1)] if same_runs else [a.right.mean(1), b.right.mean(1)]
    return Comparison(
        seeds=[(a.seeds[i], b.seeds[j]) for i, j in zip(of_a, of_b, strict=True)],
        only_a=(gain > 0).sum(1).tolist(),
        only_b=(gain < 0).sum(1).tolist(),
        difference=estimate(gain, a.pairs["image_id"], by_run),
        flipped=100 * float((a.predicted[of_a] != b.predicted[of_b]).mean()),
    )


def p_by_image(first: Outcomes, others: Sequence[Outcomes], keep: np.ndarray) -> float:
    """An exact test between single runs, on the pairs to `keep`. An image's pairs count as one."""
    image_of, _ = pd.factorize(first.pairs["image_id"][keep])
    right = [np.bincount(image_of, one.right[0, keep]) for one in (first, *others)]
    return randomisation(np.stack(right, axis=1).astype(int))


def hurt(visual: Outcomes, blind: Outcomes) -> np.ndarray:
    """The pairs that the blind model gets right and the visual one wrong, in the first run."""
    return blind.right[0] & ~visual.right[0]
