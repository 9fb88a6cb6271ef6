"""An LSTM's forward pass over real tokens only, for prediction on the CPU.

Batches for prediction keep a premise's pairs together, so their hypotheses differ in length, and
oneDNN's kernel would spend a third of its time on padding.
"""

import numpy as np
import torch
from torch import Tensor, nn

from gte.layers.masked import Masked


def stepwise(lstm: nn.LSTM, sequence: Masked) -> Tensor:
    """The states, [batch, length, width], with zeros for padding. It records no gradients."""
    batch, length, _ = sequence.values.shape
    lengths, width = sequence.lengths.numpy(), lstm.hidden_size
    # Step by step, longest sequence first: the sequences still running are always the first rows.
    longest_first = np.argsort(-lengths, kind="stable")
    running = np.arange(length)[:, None] < lengths[longest_first]
    steps, rows = running.nonzero()
    places = torch.from_numpy(longest_first[rows] * length + steps)
    sizes = [size for size in running.sum(1).tolist() if size]

    w_input, w_state, b_input, b_state = lstm.all_weights[0]
    inputs = sequence.values.flatten(0, 1).index_select(0, places)
    gates = nn.functional.linear(inputs, w_input, b_input + b_state)
    states, cell, previous = (
        gates.new_empty(len(places), width),
        gates.new_zeros(batch, width),
        None,
    )
    for now, state in zip(gates.split(sizes), states.split(sizes), strict=True):
        size = len(now)
        if previous is not None:
            now.addmm_(previous[:size], w_state.T)
        # tanh(x) = 2σ(2x) − 1, and PyTorch's sigmoid is several times faster than its tanh.
        now[:, 2 * width : 3 * width] *= 2
        admit, forget, candidate, emit = now.sigmoid_().chunk(4, dim=1)
        cell = (forget * cell[:size]).addcmul_(admit, candidate, value=2).sub_(admit)
        previous = torch.addcmul(-emit, emit, (2 * cell).sigmoid_(), value=2, out=state)
    return (
        states.new_zeros(batch * length, width)
        .index_copy_(0, places, states)
        .view(batch, length, -1)
    )
