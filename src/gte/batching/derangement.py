"""Giving each image's pairs another image."""

from collections.abc import Iterable

import numpy as np

from gte.core.errors import UserError


def derangement(image_ids: Iterable[str], *seed: int) -> dict[str, str]:
    """A uniformly random permutation of the images that leaves none in its place."""
    images, random = sorted(set(image_ids)), np.random.default_rng(seed)
    if len(images) < 2:
        raise UserError("swaps need two images or more.", "Add pairs with other images.")
    places = np.arange(len(images))
    while ((order := random.permutation(places)) == places).any():
        pass  # Over a third of all permutations will do.
    return {image: images[other] for image, other in zip(images, order, strict=True)}
