"""Foils: for each image, the test image whose vector has the lowest cosine with its own."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from gte.artifacts.features import FeatureStore
from gte.core.errors import UserError

BLOCK = 1024  # images compared with all candidates at a time


def _unit_vectors(store: FeatureStore, image_ids: list[str]) -> np.ndarray:
    vectors = store.read(store.rows(image_ids)).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.maximum(lengths, 1e-12)[:, None]
    return vectors


def _search(
    store: FeatureStore,
    image_ids: Iterable[str],
    candidate_ids: Iterable[str],
    block: int,
    sign: int,
) -> pd.DataFrame:
    images, candidates = sorted(set(image_ids)), pd.Index(sorted(set(candidate_ids)))
    if len(candidates) < 2:
        raise UserError("foils need two test images or more.", "Add pairs to the test split.")
    others = _unit_vectors(store, candidates.tolist())
    found = []
    for start in range(0, len(images), block):
        names = images[start : start + block]
        cosines = (sign * _unit_vectors(store, names)) @ others.T
        itself = candidates.get_indexer(pd.Index(names))
        is_candidate = itself >= 0
        cosines[is_candidate, itself[is_candidate]] = np.inf
        foils = {"foil_id": candidates[cosines.argmin(1)], "cosine": sign * cosines.min(1)}
        found.append(pd.DataFrame({"image_id": names, **foils}))
    return pd.concat(found, ignore_index=True)


def least_similar(
    store: FeatureStore, image_ids: Iterable[str], candidate_ids: Iterable[str], block: int = BLOCK
) -> pd.DataFrame:
    """Columns image_id, foil_id and cosine. A tie goes to the first id in sorted order."""
    return _search(store, image_ids, candidate_ids, block, 1)


def most_similar(
    store: FeatureStore, image_ids: Iterable[str], candidate_ids: Iterable[str]
) -> pd.DataFrame:
    """As `least_similar`. An image is never its own nearest."""
    return _search(store, image_ids, candidate_ids, BLOCK, -1)
