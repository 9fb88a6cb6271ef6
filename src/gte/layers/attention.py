"""Soft alignment of two sequences (Chen et al. 2017, equations 11 to 15)."""

import torch
from torch import Tensor, nn

from gte.layers.masked import Masked


def _weights(scores: Tensor, other: Masked) -> Tensor:
    return (scores + other.barrier[:, None]).softmax(-1)


def alignment(a: Masked, b: Masked) -> Tensor:
    """The weights with which each position of `a` attends to `b`, [batch, a, b]."""
    return _weights(a.values @ b.values.mT, b)


def soft_align(a: Masked, b: Masked) -> tuple[Tensor, Tensor]:
    """For each position of `a` a weighted mean over `b`'s positions, and the reverse."""
    scores = a.values @ b.values.mT  # [batch, a, b]
    return _weights(scores, b) @ b.values, _weights(scores.mT, a) @ a.values


class Enhancement(nn.Module):
    """W[a; ã; a − ã; a ⊙ ã] + b."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(4 * inputs, width)

    def forward(self, a: Tensor, aligned: Tensor) -> Tensor:
        # The difference is linear in a and ã, so its weights fold into theirs.
        own, other, difference, product = self.linear.weight.chunk(4, dim=1)
        weights = torch.cat([own + difference, other - difference, product], dim=1)
        enhanced = torch.cat([a, aligned, a * aligned], dim=-1)
        return nn.functional.linear(enhanced, weights, self.linear.bias)
