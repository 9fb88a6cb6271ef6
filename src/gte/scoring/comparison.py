"""Two models on the same pairs."""

from dataclasses import dataclass

import numpy as np

from gte.core.errors import UserError
from gte.scoring.bootstrap import Estimate, estimate
from gte.scoring.outcomes import Outcomes
from gte.scoring.significance import mcnemar


@dataclass(frozen=True)
class Comparison:
    only_a: list[int]  # for each run, the pairs that A alone gets right
    only_b: list[int]
    difference: Estimate  # A's accuracy minus B's, in points
    flipped: float  # the percentage of predictions that differ

    @property
    def p_values(self) -> list[float]:
        return [mcnemar(a, b) for a, b in zip(self.only_a, self.only_b, strict=True)]

    @property
    def p_value(self) -> float:
        """A difference must hold in every run: this is the largest p, or 1 if signs disagree."""
        signs = np.sign(np.subtract(self.only_a, self.only_b))
        return max(self.p_values) if signs.min() == signs.max() else 1.0


def compare(a: Outcomes, b: Outcomes) -> Comparison:
    """Runs are paired in order; a single run is paired with each of the other side's."""
    if a.pairs["pair_id"].tolist() != b.pairs["pair_id"].tolist():
        raise ValueError("the two sides cover different pairs")
    if len(a.seeds) != len(b.seeds) and 1 not in (len(a.seeds), len(b.seeds)):
        raise UserError(
            f"{len(a.seeds)} runs cannot be paired with {len(b.seeds)}.", "Choose one with --seed."
        )
    gain = a.right.astype(int) - b.right
    return Comparison(
        only_a=(gain > 0).sum(1).tolist(),
        only_b=(gain < 0).sum(1).tolist(),
        difference=estimate(gain, a.pairs["image_id"]),
        flipped=100 * float((a.predicted != b.predicted).mean()),
    )


def hurt(visual: Outcomes, blind: Outcomes) -> np.ndarray:
    """The pairs that the blind model gets right and the visual one wrong, in the first run."""
    return blind.right[0] & ~visual.right[0]
