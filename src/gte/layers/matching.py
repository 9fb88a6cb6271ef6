"""Multi-perspective matching (Wang et al. 2017), between sentences or with an image."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from gte.layers.masked import Masked, largest

STRATEGIES = FULL, MAX_POOLING, ATTENTIVE, MAX_ATTENTIVE = range(4)
_TINY = 1e-12


@dataclass(frozen=True)
class Context:
    """A sentence as one direction of an LSTM reads it, its words, or an image's cells."""

    states: Masked
    last: Tensor  # [batch, width]

    @cached_property
    def squares(self) -> Tensor:
        return self.states.values * self.states.values

    @cached_property
    def shrink(self) -> Tensor:
        """1 / each state's length, [batch, length, 1]."""
        return (self.squares.sum(-1, keepdim=True) + _TINY).rsqrt()


def _cosines(a: Context, b: Context) -> Tensor:
    """[batch, a, b]. The states are wide, so their lengths are applied to the products."""
    return a.states.values @ b.states.values.mT * a.shrink * b.shrink.mT


def _inverse_norms(squares: Tensor, weights: Tensor) -> Tensor:
    """1 / ‖w_k ∘ x‖ for every row w_k. It needs only x's squares, so one matmul serves all k."""
    return (squares @ (weights * weights).T + _TINY).rsqrt()


def _weighted_dots(x: Tensor, y: Tensor, weights: Tensor) -> Tensor:
    """x · (w_k ∘ y) for all positions, [batch, x, k, y]. The shorter side takes the weights."""
    if x.shape[1] <= y.shape[1]:
        return ((x[:, :, None] * weights).flatten(1, 2) @ y.mT).unflatten(1, (-1, len(weights)))
    return (x @ (weights[:, None] * y[:, None]).flatten(1, 2).mT).unflatten(2, (len(weights), -1))


def _max_and_mean(scores: Tensor, other: Masked) -> list[Tensor]:
    """Over the real positions of `other`, from [batch, n, its length] to [batch, n, 1] each."""
    highest = largest(scores + other.barrier[:, None], dim=-1)[..., None]
    return [highest, scores @ other.shares[..., None]]


def _attentive(cosines: Tensor, other: Masked) -> Tensor:
    """Σ α_j b_j / Σ α_j up to a positive factor, which the cosine that follows ignores."""
    weights = cosines.masked_fill(other.padding[:, None], 0)
    # The sum can be near zero. Keeping only its sign gives the same match without dividing.
    return torch.where(weights.sum(-1, keepdim=True) < 0, -weights, weights) @ other.values


def _most_similar(cosines: Tensor, other: Masked) -> Tensor:
    """Positions in `other`, [batch, length]."""
    return (cosines.detach() + other.barrier[:, None]).argmax(-1)


def best_matches(a: Context, b: Context) -> Tensor:
    """For each position of `b`, how many of `a`'s choose it in max-attentive matching."""
    cosines = _cosines(a, b) + b.states.barrier[:, None]
    chosen = nn.functional.one_hot(cosines.argmax(-1), cosines.shape[-1])
    return chosen.masked_fill(a.states.padding[..., None], 0).sum(1).float()


def _match(own: Context, other: Context, cosines: Tensor, w: Tensor, u: Tensor) -> list[Tensor]:
    """Full, attentive and max-attentive matching, and the inverse norms that max-pooling needs."""
    norms = _inverse_norms(own.squares, w.flatten(0, 1)).chunk(len(STRATEGIES), dim=-1)

    def cosine(strategy: int, target: Tensor) -> Tensor:
        dots = (own.states.values * target) @ (w[strategy] * u[strategy]).T
        return dots * norms[strategy] * _inverse_norms(target * target, u[strategy])

    return [
        cosine(FULL, other.last[:, None]),
        norms[MAX_POOLING],
        cosine(ATTENTIVE, _attentive(cosines, other.states)),
        cosine(MAX_ATTENTIVE, other.states.at(_most_similar(cosines, other.states))),
    ]


class Matching(nn.Module):
    """All four strategies of m_k = cos(W_k ∘ a, U_k ∘ b). Between two sentences, U is W."""

    def __init__(self, width: int, perspectives: int, two_spaces: bool) -> None:
        super().__init__()
        weights = torch.randn(len(STRATEGIES), perspectives, width) * (2 / width) ** 0.5
        self.w = nn.Parameter(weights)
        self.u = nn.Parameter(weights.clone()) if two_spaces else None

    def forward(self, a: Context, b: Context) -> tuple[Tensor, Tensor]:
        """A←B and B←A, each [batch, own length, 4 * perspectives]."""
        w, u = self.w, self.w if self.u is None else self.u
        x, y = a.states, b.states
        cosines = _cosines(a, b)  # [batch, a, b]
        for_a, for_b = _match(a, b, cosines, w, u), _match(b, a, cosines.mT, u, w)

        dots = _weighted_dots(x.values, y.values, w[MAX_POOLING] * u[MAX_POOLING])
        pairs = dots * for_a[MAX_POOLING][..., None] * for_b[MAX_POOLING].mT[:, None]
        for_a[MAX_POOLING] = largest(pairs + y.barrier[:, None, None], dim=3)  # of [batch, a, k, b]
        for_b[MAX_POOLING] = largest(pairs + x.barrier[:, :, None, None], dim=1).mT
        return torch.cat(for_a, dim=-1), torch.cat(for_b, dim=-1)


class OneWayMatching(nn.Module):
    """A←B as in Vu et al.'s code, with weights of its own.

    Max-pooling also gives the mean, and the plain cosines' maximum and mean come last.
    """

    def __init__(
        self, width: int, perspectives: int, strategies: Sequence[int], two_spaces: bool
    ) -> None:
        super().__init__()
        self.strategies = strategies
        weights = torch.randn(len(strategies), perspectives, width) * (2 / width) ** 0.5
        self.w = nn.Parameter(weights)
        self.u = nn.Parameter(weights.clone()) if two_spaces else None
        self.outputs = (len(strategies) + strategies.count(MAX_POOLING)) * perspectives + 2

    def forward(self, a: Context, b: Context) -> Tensor:
        """[batch, length of a, outputs]"""
        w, u = self.w, self.w if self.u is None else self.u
        x, y = a.states.values, b.states
        cosines = _cosines(a, b)  # [batch, a, b]
        norms = _inverse_norms(a.squares, w.flatten(0, 1)).chunk(len(self.strategies), dim=-1)
        found = []
        for strategy, own_norms, both, theirs in zip(self.strategies, norms, w * u, u, strict=True):
            if strategy == FULL:
                last = b.last[:, None]
                matches = [x @ (last * both).mT * _inverse_norms(last * last, theirs)]
            elif strategy == MAX_POOLING:
                pairs = _weighted_dots(x, y.values, both)  # [batch, a, k, b]
                pairs = pairs * _inverse_norms(b.squares, theirs).mT[:, None]
                matches = [one.view_as(own_norms) for one in _max_and_mean(pairs.flatten(1, 2), y)]
            elif strategy == ATTENTIVE:
                target = _attentive(cosines, y)
                matches = [(x * target) @ both.T * _inverse_norms(target * target, theirs)]
            else:
                places, their_norms = _most_similar(cosines, y), _inverse_norms(b.squares, theirs)
                matches = [(x * y.at(places)) @ both.T * y.holding(their_norms).at(places)]
            found += [match * own_norms for match in matches]
        return torch.cat([*found, *_max_and_mean(cosines, y)], dim=-1)
