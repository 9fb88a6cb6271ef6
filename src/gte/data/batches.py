"""Pairs as numbers, and padded batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gte.data.lexicon import PADDING, Lexicon
from gte.schema import LABELS
from gte.vision.store import FeatureStore

_BATCHES_PER_POOL = 50


@dataclass(frozen=True)
class Sentences:
    words: Tensor  # [batch, length], rows of the lexicon
    lengths: Tensor  # [batch]
    spellings: Tensor  # [distinct tokens, characters]
    spelled_as: Tensor  # [batch, length], rows of `spellings`


@dataclass(frozen=True)
class Batch:
    premise: Sentences
    hypothesis: Sentences
    image: Tensor  # [batch, ...] as in the feature store; [batch, 0] for a blind model


class Examples:
    """A split's pairs in one model's lexicon, each tied to its image's features by id."""

    def __init__(self, pairs: pd.DataFrame, lexicon: Lexicon, store: FeatureStore | None) -> None:
        sentences = [*pairs["premise_tokens"].tolist(), *pairs["hypothesis_tokens"].tolist()]
        index = {"": 0}  # Token 0 pads.
        self._tokens = np.fromiter(
            (
                index.setdefault(token, len(index))
                for sentence in sentences
                for token in lexicon.normalise(sentence).split(" ")
            ),
            dtype=np.int32,
        )
        self._words, self._spellings = lexicon.rows(list(index)), lexicon.spell(list(index))
        self._words[0] = PADDING
        lengths = np.array([sentence.count(" ") + 1 for sentence in sentences])
        self._starts = (np.cumsum(lengths) - lengths).reshape(2, -1)
        self.lengths = lengths.reshape(2, -1)  # premises, then hypotheses
        self.labels = pd.Index(LABELS).get_indexer(pd.Index(pairs["label"]))
        self._store = store
        self._images = store.rows(pairs["image_id"].tolist()) if store else np.empty(0, np.int64)

    def __len__(self) -> int:
        return self.lengths.shape[1]

    def batch(self, rows: np.ndarray, device: torch.device) -> Batch:
        if self._store is None:
            image = torch.empty(len(rows), 0, device=device)
        else:
            image = torch.from_numpy(self._store.array[self._images[rows]]).to(device).float()
        return Batch(self._sentences(0, rows, device), self._sentences(1, rows, device), image)

    def _sentences(self, side: int, rows: np.ndarray, device: torch.device) -> Sentences:
        lengths = self.lengths[side, rows]
        steps = np.arange(lengths.max())
        real = steps < lengths[:, None]
        tokens = self._tokens[(self._starts[side, rows, None] + steps) * real] * real
        distinct, spelled_as = np.unique(tokens, return_inverse=True)
        spellings = self._spellings[distinct]
        longest = np.count_nonzero(spellings.any(axis=0))
        arrays = self._words[tokens], lengths, spellings[:, :longest], spelled_as
        return Sentences(*(torch.from_numpy(array).to(device) for array in arrays))

    def in_order_of_length(self, batch_size: int, rows: np.ndarray) -> list[np.ndarray]:
        """Batches of `rows` that need little padding."""
        ordered = rows[np.lexsort(self.lengths[::-1, rows])]
        return [ordered[start : start + batch_size] for start in range(0, len(rows), batch_size)]

    def shuffled(self, batch_size: int, seed: Sequence[int]) -> list[np.ndarray]:
        """One epoch. Sorting within random pools saves padding, and still mixes the batches."""
        random = np.random.default_rng(seed)
        rows, pool = random.permutation(len(self)), batch_size * _BATCHES_PER_POOL
        batches = [
            batch
            for start in range(0, len(rows), pool)
            for batch in self.in_order_of_length(batch_size, rows[start : start + pool])
        ]
        return [batches[position] for position in random.permutation(len(batches))]
