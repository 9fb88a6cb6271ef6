"""Padded sequences. Values and their lengths travel together, so no layer forgets the padding."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor


@dataclass(frozen=True)
class Masked:
    values: Tensor  # [batch, length, width]; whatever stands past a length means nothing
    lengths: Tensor  # [batch]

    @classmethod
    def full(cls, values: Tensor) -> "Masked":
        return cls(values, torch.full((len(values),), values.shape[1], device=values.device))

    @cached_property
    def padding(self) -> Tensor:
        """[batch, length], true past each sequence's end."""
        steps = torch.arange(self.values.shape[1], device=self.values.device)
        return steps >= self.lengths[:, None]

    def holding(self, values: Tensor) -> "Masked":
        return Masked(values, self.lengths)

    def first(self) -> Tensor:
        return self.values[:, 0]

    def last(self) -> Tensor:
        return self.at((self.lengths - 1)[:, None])[:, 0]

    def mean(self) -> Tensor:
        return self.values.masked_fill(self.padding[..., None], 0).sum(1) / self.lengths[:, None]

    def max(self) -> Tensor:
        return self.values.masked_fill(self.padding[..., None], -torch.inf).max(1).values

    def at(self, positions: Tensor) -> Tensor:
        """The values at `positions` [batch, n], as [batch, n, width]."""
        batch, length, width = self.values.shape
        rows = positions + length * torch.arange(batch, device=positions.device)[:, None]
        # Copying whole rows is several times faster than gather, forward and backward.
        return self.values.reshape(-1, width).index_select(0, rows.flatten()).view(batch, -1, width)

    def reversed(self) -> "Masked":
        """Each sequence backwards within its own length, so that padding stays at the end."""
        steps = torch.arange(self.values.shape[1], device=self.values.device)
        mirrored = self.lengths[:, None] - 1 - steps
        return self.holding(self.at(torch.where(self.padding, steps, mirrored)))


def joined(*parts: Masked) -> Masked:
    """Sequences of the same lengths, side by side."""
    return parts[0].holding(torch.cat([part.values for part in parts], dim=-1))
