"""One model's answers on one split: the record from which every number is computed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gte.core.schema import LABELS

UNPARSED = "unparsed"  # ends a benchmark's labels: the answer of a reply that names none


def codes(labels: "pd.Series[str]", names: Sequence[str] = LABELS) -> np.ndarray:
    return pd.Index(names).get_indexer(pd.Index(labels))


def in_seed_order(seeds: Iterable[object]) -> list[str]:
    """Runs are paired in this order, so the order of a file's rows changes nothing."""
    return sorted(map(str, seeds), key=lambda seed: (len(seed), seed))


@dataclass(frozen=True)
class Outcomes:
    # pair_id, label and image_id. Perhaps also an example's `choices`, `pictures`, `group` and
    # `group_size`; the image `shown`; and a `stratum`, whose share a sample was drawn to keep.
    pairs: pd.DataFrame
    predicted: np.ndarray  # [runs, pairs], positions in `labels`; open answers come after those
    seeds: tuple[str, ...]  # names the runs
    labels: tuple[str, ...] = LABELS
    probabilities: np.ndarray | None = None  # [runs, pairs, labels]
    marks: np.ndarray | None = None  # [runs, pairs], where not just whether gold was predicted

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels that can be gold."""
        return self.labels[:-1] if self.labels[-1:] == (UNPARSED,) else self.labels

    @cached_property
    def gold(self) -> np.ndarray:
        """Positions in `labels`, and -1 for an open question, whatever its answer is."""
        gold = codes(self.pairs["label"], self.labels)
        is_closed = self.pairs["choices"].astype(bool) if "choices" in self.pairs else True
        return np.where(is_closed, gold, -1)

    @cached_property
    def right(self) -> np.ndarray:
        """[runs, pairs]: each answer's mark, from 0 to 1."""
        return self.predicted == self.gold if self.marks is None else self.marks

    def where(self, keep: np.ndarray) -> "Outcomes":
        """The pairs of a mask, or at these positions."""
        chances = None if self.probabilities is None else self.probabilities[:, keep]
        marks = None if self.marks is None else self.marks[:, keep]
        pairs, predicted = self.pairs.iloc[keep], self.predicted[:, keep]
        return replace(self, pairs=pairs, predicted=predicted, probabilities=chances, marks=marks)

    def of_run(self, seed: str) -> "Outcomes":
        run = [self.seeds.index(seed)]
        return Outcomes(
            self.pairs, self.predicted[run], (seed,), self.labels, marks=self.right[run]
        )

    def of_class(self, label: str) -> "Outcomes":
        """The pairs with this gold label; all pairs for "overall"."""
        return self if label == "overall" else self.where(self.gold == self.labels.index(label))

    def confusion(self) -> np.ndarray:
        """Counts, [runs, gold, predicted], of the answers that are labels."""
        labels = np.arange(len(self.labels))
        is_gold, is_predicted = self.gold[:, None] == labels, self.predicted[..., None] == labels
        return is_gold.T.astype(int) @ is_predicted

    def score(self) -> dict[str, float | int | None]:
        """Accuracies in percent, as means over runs; None for a class without pairs."""
        parts = {label: self.of_class(label) for label in ("overall", *self.classes)}
        scores: dict[str, float | int | None] = {
            label: round(100 * float(part.right.mean()), 4) if len(part) else None
            for label, part in parts.items()
        }
        scores["n"] = len(self)
        if self.classes != self.labels:
            scores[UNPARSED] = int((self.predicted == len(self.classes)).sum())
        # A letter is no class: it means something else in each question.
        if self.classes != LABELS and "A" not in self.classes and (self.gold >= 0).all():
            scores |= {"f1": self.f1(), "log_loss": self.log_loss()}
        if (groups_right := self.groups_right()) is not None:
            scores["groups_right"] = groups_right
        return scores

    @cached_property
    def _whole_groups(self) -> np.ndarray:
        """[groups, runs]: the lowest mark in each group of which no question is left out."""
        groups = self.pairs.reindex(columns=["group"], fill_value="")["group"]
        sizes = groups.map(groups.value_counts())
        is_whole = ((groups != "") & (sizes == self.pairs.get("group_size", sizes))).to_numpy()
        marks = pd.DataFrame(self.right.T[is_whole])
        return marks.groupby(groups.to_numpy()[is_whole]).min().to_numpy()

    def groups_right(self) -> float | None:
        """The percentage of whole groups in which every answer has full marks, if there are any."""
        lowest = self._whole_groups
        return round(100 * float((lowest == 1).mean()), 4) if len(lowest) else None

    def about_groups(self) -> str | None:
        if (share := self.groups_right()) is None:
            return None
        count = len(self._whole_groups)
        return f"Groups that are wholly right: {share:.2f}% of the {count:,} that lack no question"

    @property
    def f1_name(self) -> str:
        return f"F1 of {self.classes[1]}" if len(self.classes) == 2 else "Macro F1"

    def f1(self) -> float | None:
        """In percent: the second label's if there are two, and else the mean over those in use."""
        scored = [1] if len(self.classes) == 2 else list(range(len(self.classes)))
        counts = self.confusion()
        hits = counts.diagonal(axis1=1, axis2=2)[:, scored]
        sizes = counts.sum(1)[:, scored] + (self.gold[:, None] == scored).sum(0)
        runs = [
            (2 * a[b > 0] / b[b > 0]).mean() for a, b in zip(hits, sizes, strict=True) if b.any()
        ]
        return round(100 * float(np.mean(runs)), 4) if runs else None

    def log_loss(self) -> float | None:
        """In nats. Probabilities count as at least 1e-15, as Kaggle's do."""
        closed = np.flatnonzero(self.gold >= 0)
        if self.probabilities is None or not len(closed):
            return None
        of_gold = self.probabilities[:, closed, self.gold[closed]].astype(float)
        return round(-float(np.log(of_gold.clip(1e-15, 1)).mean()) + 0, 4)
