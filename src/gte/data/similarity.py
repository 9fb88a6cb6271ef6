"""Foils: for each image, the test image whose vector has the lowest cosine with its own."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from gte.core.errors import UserError
from gte.core.stored.features import FeatureStore

BLOCK = 512  # candidates compared with the other images at a time


def _unit_vectors(store: FeatureStore, image_ids: list[str]) -> np.ndarray:
    vectors = store.read(store.rows(image_ids)).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.maximum(lengths, 1e-12)[:, None]
    return vectors


def _search(
    store: FeatureStore,
    image_ids: Iterable[str],
    candidate_ids: Iterable[str],
    block: int = BLOCK,
    *,
    sign: int,
) -> pd.DataFrame:
    """Columns image_id and foil_id. A tie goes to the first id in sorted order."""
    images, candidates = sorted(set(image_ids)), pd.Index(sorted(set(candidate_ids)))
    if len(candidates) < 2:
        raise UserError("foils need two test images or more.", "Add pairs to the test split.")
    # With the candidates first, one product serves a block of them and all the images after it.
    names = candidates.append(pd.Index(images).difference(candidates))
    vectors = _unit_vectors(store, names.tolist())
    lowest, foil_of = np.full(len(names), np.inf, np.float32), np.zeros(len(names), int)

    def offer(cosines: np.ndarray, first_image: int, first_candidate: int) -> None:
        """Candidates come in order, so a tie stays with the earlier."""
        found = cosines.min(1)
        better = np.flatnonzero(found < lowest[first_image : first_image + len(cosines)])
        lowest[first_image + better] = found[better]
        foil_of[first_image + better] = first_candidate + cosines[better].argmin(1)

    for start in range(0, len(candidates), block):
        end = min(start + block, len(candidates))
        cosines = vectors[start:] @ (sign * vectors[start:end]).T
        np.fill_diagonal(cosines, np.inf)
        offer(cosines, start, start)
        if end < len(candidates):
            offer(cosines[end - start : len(candidates) - start].T, start, end)
    rows = names.get_indexer(pd.Index(images))
    return pd.DataFrame({"image_id": images, "foil_id": candidates[foil_of[rows]]})


least_similar = partial(_search, sign=1)
most_similar = partial(_search, sign=-1)  # An image is never its own nearest.
