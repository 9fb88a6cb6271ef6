"""Soft alignment of two sequences (Chen et al. 2017, equations 11 to 15)."""

import torch
from torch import Tensor

from gte.layers.masked import Masked


def _attend(scores: Tensor, other: Masked) -> Tensor:
    weights = scores.masked_fill(other.padding[:, None], -torch.inf).softmax(-1)
    return weights @ other.values


def soft_align(a: Masked, b: Masked) -> tuple[Tensor, Tensor]:
    """For each position of `a` a weighted mean over `b`'s positions, and the reverse."""
    scores = a.values @ b.values.mT  # [batch, a, b]
    return _attend(scores, b), _attend(scores.mT, a)


def enhance(a: Masked, aligned: Tensor) -> Masked:
    return a.holding(torch.cat([a.values, aligned, a.values - aligned, a.values * aligned], -1))
