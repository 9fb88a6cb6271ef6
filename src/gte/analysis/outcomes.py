"""One model's answers on one split: the record from which every number is computed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gte.schema import LABELS


def codes(labels: "pd.Series[str]") -> np.ndarray:
    return pd.Index(LABELS).get_indexer(pd.Index(labels))


def in_seed_order(seeds: Iterable[object]) -> list[str]:
    """Runs are paired in this order, so the order of a file's rows changes nothing."""
    return sorted(map(str, seeds), key=lambda seed: (len(seed), seed))


@dataclass(frozen=True)
class Outcomes:
    pairs: pd.DataFrame  # pair_id, label and image_id
    predicted: np.ndarray  # [runs, pairs], positions in LABELS
    seeds: tuple[str, ...]  # names the runs

    def __len__(self) -> int:
        return len(self.pairs)

    @cached_property
    def gold(self) -> np.ndarray:
        return codes(self.pairs["label"])

    @cached_property
    def right(self) -> np.ndarray:
        """[runs, pairs]."""
        return self.predicted == self.gold

    def where(self, keep: np.ndarray) -> "Outcomes":
        return Outcomes(self.pairs[keep], self.predicted[:, keep], self.seeds)

    def of_class(self, label: str) -> "Outcomes":
        """The pairs with this gold label; all pairs for "overall"."""
        return self if label == "overall" else self.where(self.gold == LABELS.index(label))

    def confusion(self) -> np.ndarray:
        """Counts, [runs, gold, predicted]."""
        size = len(LABELS)
        cells = [np.bincount(size * self.gold + run, minlength=size**2) for run in self.predicted]
        return np.stack(cells).reshape(-1, size, size)

    def score(self) -> dict[str, float | int | None]:
        """Accuracies in percent, as means over runs; None for a class without pairs."""
        parts = {label: self.of_class(label) for label in ("overall", *LABELS)}
        accuracies = {
            label: round(100 * float(part.right.mean()), 4) if len(part) else None
            for label, part in parts.items()
        }
        return {**accuracies, "n": len(self)}
