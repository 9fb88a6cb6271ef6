"""LSTMs over real tokens only, for the CPU.

oneDNN's kernel computes padding, and one direction of one batch at a time. Here both directions
of several batches share each step's matrix product, and a weight's gradient takes just one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gte.layers.masked import Masked

_MINUS_ONE = torch.tensor(-1.0)


def _tanh_from(sigmoid_of_double: Tensor) -> Tensor:
    """tanh(x) = 2σ(2x) − 1, and PyTorch's sigmoid is several times faster than its tanh."""
    return torch.add(_MINUS_ONE, sigmoid_of_double, alpha=2)


def _products(left: Tensor, right: Tensor) -> Tensor:
    """`bmm`, one product after the other, which is faster for a few large ones."""
    return torch.stack([a @ b for a, b in zip(left, right, strict=True)])


class _Projection(torch.autograd.Function):
    """Wx + b for each direction. Autograd's own gradient for W would need transposing."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weights)
        return torch.baddbmm(bias[:, None], x, weights.mT)

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        x, weights = ctx.saved_tensors
        d_x = _products(d_out, weights) if ctx.needs_input_grad[0] else None
        return d_x, _products(d_out.mT, x), d_out.sum(1)


class _Recurrence(torch.autograd.Function):
    """From the inputs' share of the gates, [directions, tokens, 4 * width], to the states.

    Tokens come step by step, longest sequence first, so those still running are the first rows.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weights: Tensor, sizes: list[int]) -> Tensor:
        width, steps = weights.shape[2], []
        states = inputs.new_empty(*inputs.shape[:2], width)
        state = cell = inputs.new_zeros(len(inputs), sizes[0], width)
        # The gates are computed in the inputs' place, which is still in the processor's cache.
        parts = zip(inputs.split(sizes, 1), states.split(sizes, 1), sizes, strict=True)
        for step, (gates, out, size) in enumerate(parts):
            if step:
                gates.add_(torch.bmm(state[:, :size], weights.mT))
            admit, forget, raw, emit = gates.chunk(4, dim=2)
            raw.add_(raw)
            gates.sigmoid_()
            candidate, before = _tanh_from(raw), cell[:, :size]
            cell = (forget * before).addcmul_(admit, candidate)
            squashed = _tanh_from((cell + cell).sigmoid_())
            state = torch.mul(emit, squashed, out=out)
            if any(ctx.needs_input_grad):
                steps += [candidate, before, squashed]
        ctx.sizes = sizes
        ctx.save_for_backward(inputs, weights, states, *steps)
        return states

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor, Tensor, None]:
        (inputs, weights, states, *steps), sizes, aten = (
            ctx.saved_tensors,
            ctx.sizes,
            torch.ops.aten,
        )
        d_inputs = states.new_empty(*states.shape[:2], weights.shape[1])
        parts = d_states.clone(memory_format=torch.contiguous_format).split(sizes, 1)
        all_gates, d_gates, carried = inputs.split(sizes, 1), d_inputs.split(sizes, 1), None
        scratch = torch.empty_like(all_gates[0])
        for step in reversed(range(len(sizes))):
            gates, (candidate, before, squashed) = all_gates[step], steps[3 * step : 3 * step + 3]
            admit, forget, _, emit = gates.chunk(4, dim=2)
            d_state, d_own = parts[step], scratch[:, : sizes[step]]
            d_cell = aten.tanh_backward.default(d_state * emit, squashed)
            if carried is not None:
                d_cell[:, : sizes[step + 1]].addcmul_(*carried)
            d_admit, d_forget, d_raw, d_emit = d_own.chunk(4, dim=2)
            torch.mul(d_cell, candidate, out=d_admit)
            torch.mul(d_cell, before, out=d_forget)
            torch.mul(d_cell, admit, out=d_raw).mul_(4)  # tanh′(x) = 4σ′(2x)
            torch.mul(d_state, squashed, out=d_emit)
            aten.sigmoid_backward.grad_input(d_own, gates, grad_input=d_gates[step])
            if step:
                parts[step - 1][:, : sizes[step]].add_(torch.bmm(d_gates[step], weights))
            carried = d_cell, forget
        earlier = [
            part[:, :size]
            for part, size in zip(states.split(sizes, 1), [*sizes[1:], 0], strict=True)
        ]
        return d_inputs, _products(d_inputs[:, sizes[0] :].mT, torch.cat(earlier, 1)), None


def _rows(table: Tensor, index: np.ndarray) -> Tensor:
    return table.index_select(0, torch.from_numpy(index.ravel())).view(*index.shape, -1)


def recur(lstms: Sequence[nn.LSTM], sequences: Sequence[Masked], last: bool) -> list[Tensor]:
    """Each batch's states, [batch, length, directions * width], or just the `last` ones.

    A second LSTM reads backwards.
    """
    lengths = np.concatenate([sequence.lengths.numpy() for sequence in sequences])
    directions, longest = len(lstms), max(sequence.values.shape[1] for sequence in sequences)
    order = np.argsort(-lengths, kind="stable")
    running = np.arange(lengths.max())[:, None] < lengths[order]
    steps, ranks = running.nonzero()
    owners, tokens = order[ranks], len(steps)
    positions = np.stack([steps, lengths[owners] - 1 - steps])[:directions]

    tables, numbers = zip(*(sequence.table() for sequence in sequences), strict=True)
    firsts = np.cumsum([0, *map(len, tables)])
    row_of = np.concatenate(
        [
            np.pad(own + first, ((0, 0), (0, longest - own.shape[1])))
            for own, first in zip(numbers, firsts, strict=False)
        ]
    )[owners, positions]
    table = torch.cat(tables) if len(tables) > 1 else tables[0]
    w_input, w_state, b_input, b_state = (
        torch.stack(same) if directions > 1 else same[0][None]
        for same in zip(*(lstm.all_weights[0] for lstm in lstms), strict=True)
    )
    bias, direction = b_input + b_state, np.arange(directions)[:, None]
    if len(table) < tokens:  # A word that repeats is projected once.
        projected = torch.addmm(bias.flatten(), table, w_input.flatten(0, 1).T)
        inputs = _rows(projected.view(-1, bias.shape[1]), row_of * directions + direction)
    else:
        inputs = _Projection.apply(_rows(table, row_of), w_input, bias)
    states = _Recurrence.apply(inputs, w_state, running.sum(1).tolist()).flatten(0, 1)

    state_of = np.zeros((len(lengths), longest, directions), dtype=np.int64)
    state_of[owners, positions, direction] = np.arange(directions * tokens).reshape(directions, -1)
    batches = np.cumsum([len(sequence.lengths) for sequence in sequences])[:-1]
    if last:
        ends = np.stack([state_of[np.arange(len(lengths)), lengths - 1, 0], state_of[:, 0, -1]], 1)
        return list(_rows(states, ends[:, :directions]).flatten(1).tensor_split(batches.tolist()))
    parts = zip(np.split(state_of, batches), sequences, strict=True)
    return [_rows(states, own[:, : one.values.shape[1]]).flatten(2) for own, one in parts]


def stepwise(lstm: nn.LSTM, sequence: Masked) -> Tensor:
    """One LSTM's states, [batch, length, width], with zeros for padding."""
    return recur([lstm], [sequence], last=False)[0].masked_fill(sequence.padding[..., None], 0)
