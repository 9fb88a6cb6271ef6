"""A split's pairs as numbers, and their division into batches."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from gte.data.batch import Batch, Images, Sentences, map_tensors
from gte.data.lexicon import PADDING, Lexicon
from gte.schema import LABELS
from gte.vision.feed import FeatureFeed

_BATCHES_PER_POOL = 100


def _cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class Examples:
    """A split's pairs in one model's lexicon, each tied to its image's features by id."""

    def __init__(self, pairs: pd.DataFrame, lexicon: Lexicon, feed: FeatureFeed | None) -> None:
        texts = pd.concat([pairs["premise_tokens"], pairs["hypothesis_tokens"]])
        numbers, distinct = pd.factorize(texts)
        sentences = distinct.tolist()
        index = {"": 0}  # Token 0 pads.
        as_met = np.fromiter(
            (
                index.setdefault(token, len(index))
                for sentence in sentences
                for token in lexicon.normalise(sentence).split(" ")
            ),
            dtype=np.int32,
        )
        tokens = sorted(index, key=len)  # A batch's spellings then come shortest first.
        self._tokens = pd.Index(tokens).get_indexer(pd.Index(list(index)))[as_met]
        self._words, self._spellings = lexicon.rows(tokens), lexicon.spell(tokens)
        self._words[0] = PADDING
        lengths = np.array([sentence.count(" ") + 1 for sentence in sentences])
        self._sentence = numbers.reshape(2, -1)  # premises, then hypotheses
        self._starts = (np.cumsum(lengths) - lengths)[self._sentence]
        self.lengths = lengths[self._sentence]
        self.labels = pd.Index(LABELS).get_indexer(pd.Index(pairs["label"]))
        self._feed = feed
        self._images = feed.store.rows(pairs["image_id"].tolist()) if feed else np.empty(0, int)

    def __len__(self) -> int:
        return self.lengths.shape[1]

    def _sentences(self, side: int, rows: np.ndarray) -> Sentences:
        lengths = self.lengths[side, rows]
        steps = np.arange(lengths.max())
        real = steps < lengths[:, None]
        tokens = self._tokens[(self._starts[side, rows, None] + steps) * real] * real
        distinct, spelled_as = np.unique(tokens, return_inverse=True)
        spellings = self._spellings[distinct]
        longest = np.count_nonzero(spellings.any(axis=0))
        arrays = self._words[tokens], lengths, spellings[:, :longest].copy(), spelled_as
        _, first, which = np.unique(self._sentence[side, rows], True, True)
        repeats = torch.from_numpy(first), torch.from_numpy(which)
        sentences = Sentences(*map(torch.from_numpy, arrays))  # type: ignore[arg-type]
        return replace(sentences, repeats=repeats) if len(first) < len(rows) else sentences

    def _assemble(self, rows: np.ndarray) -> Batch:
        images = Images(torch.empty(len(rows), 0))
        if self._feed:
            row_of, distinct = pd.factorize(self._images[rows])
            shared = torch.from_numpy(row_of) if len(distinct) < len(rows) else None
            images = Images(self._feed.fetch(distinct), shared)
        labels = torch.from_numpy(self.labels[rows])
        return Batch(self._sentences(0, rows), self._sentences(1, rows), images, labels)

    def _deliver(self, batch: Batch, device: torch.device) -> Batch:
        batch = map_tensors(lambda x: x.to(device, non_blocking=device.type == "cuda"), batch)
        if self._feed is None:
            return batch
        features = self._feed.complete(batch.images.distinct)
        return replace(batch, images=replace(batch.images, distinct=features))

    def batch(self, rows: np.ndarray, device: torch.device) -> Batch:
        return self._deliver(self._assemble(rows), device)

    def batches(self, plan: Iterable[np.ndarray], device: torch.device) -> Iterator[Batch]:
        """A GPU gets each batch from a thread that made it, in pinned memory, a step ahead."""
        if device.type == "cpu":  # Its cores are busy with the model.
            yield from (self.batch(rows, device) for rows in plan)
            return

        def prepare(rows: np.ndarray) -> Batch:
            if device.type != "cuda":
                return self._assemble(rows)
            with torch.cuda.device(device):
                return map_tensors(torch.Tensor.pin_memory, self._assemble(rows))

        with ThreadPoolExecutor(1) as pool:
            waiting = []
            for rows in plan:
                waiting.append(pool.submit(prepare, rows))
                if len(waiting) > 1:
                    yield self._deliver(waiting.pop(0).result(), device)
            yield from (self._deliver(last.result(), device) for last in waiting)

    def by_premise(self, batch_size: int) -> list[np.ndarray]:
        """Batches for prediction: premises in order of length, each beside its repeats."""
        longest = pd.Series(self.lengths[1]).groupby(self._sentence[0]).transform("max")
        order = np.lexsort(np.array([self._sentence[0], longest, self.lengths[0]]))
        return _cut(order, batch_size)

    def shuffled(self, batch_size: int, seed: Sequence[int]) -> list[np.ndarray]:
        """One epoch. Sorting within random pools saves padding, and still mixes the batches."""
        random, batches = np.random.default_rng(seed), []
        for pool in _cut(random.permutation(len(self)), batch_size * _BATCHES_PER_POOL):
            premise, hypothesis = self.lengths[:, pool]
            # Hypotheses go up and down in turn, so no batch spans a jump from long to short.
            order = np.lexsort((np.where(premise % 2, hypothesis, -hypothesis), premise))
            batches += _cut(pool[order], batch_size)
        return [batches[position] for position in random.permutation(len(batches))]
