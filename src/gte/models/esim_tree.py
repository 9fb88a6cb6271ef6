"""Tree-LSTM ESIM (Chen et al. 2017): binary Tree-LSTMs over the parse replace both BiLSTMs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import embedding

from gte.batching.batch import Batch, Sentences
from gte.batching.trees import HEIGHT, LEFT, RIGHT
from gte.core.schema import Grounding
from gte.layers.architecture import Architecture, CommonSettings, Inputs
from gte.layers.attention import Enhancement, soft_align
from gte.layers.dropout import Dropout
from gte.layers.encoders import Words
from gte.layers.masked import Masked


class Settings(CommonSettings):
    width: PositiveInt


@dataclass(frozen=True)
class Forest:
    """The real nodes of a batch's trees, numbered by height. It is laid out on the host."""

    sizes: list[int]  # how many nodes each height has, from the leaves up
    places: Tensor  # [nodes], each one's place in the flattened [batch, most nodes]
    children: Tensor  # [inner nodes, 2]
    numbers: Tensor  # [batch, most nodes], the node at each place
    lengths: Tensor  # [batch], in nodes

    @classmethod
    def of(cls, sentences: Sentences) -> "Forest":
        assert sentences.trees is not None
        trees, device = sentences.trees.astype(np.int64), sentences.words.device
        owner, inner = trees[..., HEIGHT].nonzero()
        leaves = np.bincount(owner, minlength=len(trees)) + 1
        width = 2 * sentences.words.shape[1] - 1
        leaf_places = np.flatnonzero(np.arange(width) < leaves[:, None])
        order = np.argsort(trees[owner, inner, HEIGHT], kind="stable")
        owner, inner = owner[order], inner[order]
        places = np.concatenate([leaf_places, width * owner + leaves[owner] + inner])
        numbers = np.zeros(len(trees) * width, np.int64)
        numbers[places] = np.arange(len(places))
        children = numbers[width * owner[:, None] + trees[owner, inner][:, [LEFT, RIGHT]]]
        sizes = [len(leaf_places), *np.bincount(trees[owner, inner, HEIGHT])[1:].tolist()]
        arrays = places, children, numbers.reshape(-1, width), 2 * leaves - 1
        return cls(
            sizes,
            *(torch.from_numpy(x).to(device, non_blocking=device.type == "cuda") for x in arrays),
        )

    def gathered(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self.places)

    def padded(self, nodes: Tensor) -> Masked:
        return Masked(embedding(self.numbers, nodes), self.lengths)


class _Climb(torch.autograd.Function):
    """From the leaves' states and cells, and the inputs' share of the inner gates, to all states.

    Autograd would copy every node's gradient at each level.
    """

    @staticmethod
    def forward(
        ctx: Any, leaves: Tensor, shares: Tensor, weights: Tensor, forest: Forest
    ) -> Tensor:
        sizes, width = forest.sizes[1:] or [0], leaves.shape[2]
        nodes = torch.cat([leaves, leaves.new_empty(len(shares), 2, width)])  # state, cell
        gates = shares.new_empty(len(shares), 5, width)
        levels = (x.split(sizes) for x in (nodes[len(leaves) :], gates, shares, forest.children))
        for out, own, share, children in zip(*levels, strict=True):
            states, cells = embedding(children, nodes.flatten(1)).chunk(2, dim=2)
            torch.addmm(share, states.flatten(1), weights.T, out=own.flatten(1))
            candidate = own[:, 2].tanh()
            own.sigmoid_()[:, 2] = candidate
            out[:, 1] = (own[:, 3:] * cells).sum(1).addcmul_(own[:, 0], candidate)
            out[:, 0] = own[:, 1] * out[:, 1].tanh()
        ctx.forest = forest
        ctx.save_for_backward(nodes, gates, weights)
        return nodes[:, 0].clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (nodes, gates, weights), forest = ctx.saved_tensors, ctx.forest
        leaves, sizes = forest.sizes[0], forest.sizes[1:] or [0]
        states, cells = embedding(forest.children, nodes.flatten(1)).chunk(2, dim=2)
        squashed, (admit, emit, candidate) = nodes[leaves:, 1].tanh(), gates[:, :3].unbind(1)
        # Each gate's effect on its node's cell (on its state, for `emit`) needs no loop.
        d_gates = gates * (1 - gates)
        d_gates[:, 0] *= candidate
        d_gates[:, 1] *= squashed
        d_gates[:, 2] = admit * (1 - candidate.square())
        d_gates[:, 3:] *= cells
        through_state = emit * (1 - squashed.square())
        d_nodes = torch.stack([d_states, torch.zeros_like(d_states)], dim=1)
        parts = d_nodes[leaves:], d_gates, through_state, gates[:, 3:], forest.children
        levels = list(zip(*(x.split(sizes) for x in parts), strict=True))
        for d_node, d_own, through, forget, children in reversed(levels):
            d_state = d_node[:, :1]
            d_cell = torch.addcmul(d_node[:, 1:], d_state, through[:, None])
            d_own *= torch.cat([d_cell, d_state, d_cell, d_cell, d_cell], dim=1)
            d_below = (d_own.flatten(1) @ weights).view_as(forget), forget * d_cell
            d_nodes.index_add_(0, children.flatten(), torch.stack(d_below, dim=2).flatten(0, 1))
        d_shares = d_gates.flatten(1)
        return d_nodes[:leaves], d_shares, d_shares.T @ states.flatten(1), None


class TreeLSTM(nn.Module):
    """Equations 4 to 10, with a forget gate for each child. All nodes of a height take one step."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.own = nn.Linear(inputs, 5 * width)  # admit, emit, candidate, forget left and right
        self.below = nn.Linear(2 * width, 5 * width, bias=False)

    def forward(self, forest: Forest, leaves: Tensor, inner: Tensor) -> Tensor:
        """Each node's state. `inner` is an input for each inner node, or one for them all."""
        three = slice(3 * self.width)  # A leaf has nothing to forget.
        gates = nn.functional.linear(leaves, self.own.weight[three], self.own.bias[three])
        admit, emit, candidate = gates.float().chunk(3, dim=1)
        cells = admit.sigmoid() * candidate.tanh()
        start = torch.stack([emit.sigmoid() * cells.tanh(), cells], dim=1)
        shares = self.own(inner).float().expand(len(forest.children), -1)
        with torch.autocast("cuda" if start.is_cuda else "cpu", enabled=False):
            return _Climb.apply(start, shares, self.below.weight, forest)


class Model(Architecture):
    groundings = (Grounding.NONE,)
    reads_trees = True

    def __init__(self, settings: Settings, grounding: Grounding, inputs: Inputs) -> None:
        super().__init__(settings, grounding, inputs)
        width = settings.width
        self.dropout = Dropout(settings.dropout)
        self.words = Words(inputs.vectors, settings.train_embeddings)
        self.no_word = nn.Parameter(0.1 * torch.randn(1, self.words.width))  # inner nodes' input
        self.context = TreeLSTM(self.words.width, width)
        self.enhance = Enhancement(width, width)
        self.composition = TreeLSTM(width, width)
        self.classify = nn.Sequential(
            self.dropout,
            nn.Linear(6 * width, width),
            nn.Tanh(),
            self.dropout,
            nn.Linear(width, inputs.labels),
        )
        for tree in (self.context, self.composition):  # A leaf has no earlier state to add to.
            nn.init.normal_(tree.own.weight, std=2 * tree.own.in_features**-0.5)

    def encode(self, sentences: Sentences, forest: Forest) -> Masked:
        words = self.words(sentences).values
        leaves = forest.gathered(nn.functional.pad(words, (0, 0, 0, words.shape[1] - 1)))
        states = self.context(forest, self.dropout(leaves[: forest.sizes[0]]), self.no_word)
        return forest.padded(states)

    def compose(self, nodes: Masked, aligned: Tensor, forest: Forest) -> Tensor:
        enhanced = self.enhance(forest.gathered(nodes.values), forest.gathered(aligned))
        inputs = self.dropout(enhanced.relu()).tensor_split(forest.sizes[:1])
        composed = forest.padded(self.composition(forest, *inputs))
        return torch.cat([composed.mean(), composed.max(), composed.last()], dim=-1)

    def forward(self, batch: Batch) -> Tensor:
        forests = Forest.of(batch.premise), Forest.of(batch.hypothesis)
        p, h = map(self.encode, self.sentences(batch), forests)  # each [batch, nodes, width]
        pooled = map(self.compose, (p, h), soft_align(p, h), forests)
        return self.classify(torch.cat(list(pooled), dim=-1))
