"""Two models on the same pairs, or one model under two conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from gte.scoring.intervals import Estimate, difference
from gte.scoring.outcomes import Outcomes
from gte.scoring.significance import ALPHA

NOISE_GAINS_ON_HARD = (
    "The hard split holds the errors of a hypothesis-only model, so even a model that guesses "
    "gains over such a model there."
)


@dataclass(frozen=True)
class Comparison:
    seeds: list[tuple[str, str]]  # the runs of A and B that are set side by side
    only_a: list[int]  # for each of those, the pairs on which A has the higher mark
    only_b: list[int]
    difference: Estimate  # A's accuracy minus B's, in points
    flipped: float  # the percentage of predictions that differ

    @property
    def is_clear(self) -> bool:
        return self.difference.p_value < ALPHA


def check_same_pairs(first: Outcomes, *others: Outcomes) -> None:
    if any(other.pairs["pair_id"].tolist() != first.pairs["pair_id"].tolist() for other in others):
        raise ValueError("the two sides cover different pairs")


def compare(a: Outcomes, b: Outcomes, same_runs: bool = False) -> Comparison:
    """The runs of two models are independent samples, whatever their seeds are called.

    With `same_runs`, both sides are the same checkpoints. Each is compared with itself, which the
    seed cannot bias, so the interval leaves the seed out.
    """
    check_same_pairs(a, b)
    # Either way each run counts equally, so the means and the interval do not depend on this.
    runs = range(len(a.seeds)), range(len(b.seeds))
    in_order = same_runs or len(a.seeds) == len(b.seeds)
    of_a, of_b = np.array(list(zip(*runs, strict=True) if in_order else product(*runs))).T
    gains = a.right[of_a].astype(float) - b.right[of_b]
    trainings = [] if same_runs else [a.right.mean(1), b.right.mean(1)]
    gain = difference(gains.mean(0, keepdims=True), a.pairs, trainings)
    if same_runs and len(gains) > 1:
        gain = replace(gain, sd=100 * float(gains.mean(1).std(ddof=1)), runs=len(gains))
    return Comparison(
        seeds=[(a.seeds[i], b.seeds[j]) for i, j in zip(of_a, of_b, strict=True)],
        only_a=(gains > 0).sum(1).tolist(),
        only_b=(gains < 0).sum(1).tolist(),
        difference=gain,
        flipped=100 * float(((a.predicted[of_a] != b.predicted[of_b]) | (gains != 0)).mean()),
    )


def picture_gains(original: Outcomes, swaps: Sequence[Outcomes]) -> np.ndarray:
    """[swaps, runs, pairs]: each mark with the right picture, minus that under the swap."""
    return original.right.astype(float) - np.stack([swap.right for swap in swaps])


def stand_ins_of(swaps: Sequence[Outcomes]) -> np.ndarray | None:
    """[swaps, pairs]: the pictures that were shown, if the predictions name them."""
    if all("shown" in swap.pairs for swap in swaps):
        return np.stack([swap.pairs["shown"].to_numpy(object, na_value="") for swap in swaps])
    return None


def hurt(visual: Outcomes, blind: Outcomes) -> np.ndarray:
    """The pairs on which the blind model has the higher mark, in the first run."""
    return blind.right[0] > visual.right[0]
