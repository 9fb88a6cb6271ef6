"""LSTMs over real tokens only, for CUDA: one cuDNN call for both directions of several batches.

`pack_padded_sequence` takes one batch, and makes the host wait while it sends the sort order.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from gte.batching.host import on_host, send
from gte.layers.masked import Masked


def share_buffer(onward: nn.LSTM, backward: nn.LSTM) -> None:
    """Lay out two LSTMs' weights as cuDNN's bidirectional one, or each call would copy them."""
    both = nn.LSTM(onward.input_size, onward.hidden_size, bidirectional=True, device="meta")
    for lstm, suffix in ((onward, ""), (backward, "_reverse")):
        for name, weight in lstm.named_parameters():
            setattr(both, name + suffix, weight)
    both.flatten_parameters()  # It moves the weights in place.


def _layout(sequences: Sequence[Masked], last: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tokens go step by step, longest sequence first.

    Returns how many sequences run at each step; each token's place among the padded positions;
    and each padded position's token or, for `last`, each sequence's rank.
    """
    lengths = np.concatenate([on_host(one.lengths) for one in sequences])
    padded = np.concatenate([np.full(len(one.values), one.values.shape[1]) for one in sequences])
    order = np.argsort(-lengths, kind="stable")
    running = np.arange(lengths.max())[:, None] < lengths[order]
    steps, ranks = running.nonzero()
    places = (np.cumsum(padded) - padded)[order[ranks]] + steps
    if last:
        return running.sum(1), places, np.argsort(order)
    token_at = np.zeros(padded.sum(), dtype=np.int64)
    token_at[places] = np.arange(len(places))
    return running.sum(1), places, token_at


def packed(lstms: Sequence[nn.LSTM], sequences: Sequence[Masked], last: bool) -> list[Tensor]:
    """Each batch's states, [batch, length, directions * width], or just the `last` ones.

    A second LSTM reads backwards.
    """
    sizes, places, wanted = _layout(sequences, last)
    device = sequences[0].values.device
    weights = tuple(weight for lstm in lstms for weight in lstm.parameters())
    sent = send(np.concatenate([places, wanted]), device).split([len(places), len(wanted)])
    # Under autocast cuDNN might take float16, and underflow.
    with torch.autocast("cuda" if sent[0].is_cuda else "cpu", enabled=False):
        rows = torch.cat([one.values.flatten(0, 1) for one in sequences]).to(weights[0].dtype)
        zeros = rows.new_zeros(len(lstms), int(sizes[0]), lstms[0].hidden_size)
        # The deterministic gradient of `index_select` sorts its indices, in many kernels.
        tokens = embedding(sent[0], rows)
        states, ends, _ = torch.lstm(
            tokens,
            torch.from_numpy(sizes),
            (zeros, zeros),
            weights,
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=torch.is_grad_enabled(),  # cuDNN then keeps what its backward pass needs.
            bidirectional=len(lstms) == 2,
        )
    if last:
        found = embedding(sent[1], ends.transpose(0, 1).flatten(1))
        return list(found.split([len(one.values) for one in sequences]))
    shapes = [one.values.shape[:2] for one in sequences]
    parts = embedding(sent[1], states).split([shape.numel() for shape in shapes])
    return [part.unflatten(0, shape) for part, shape in zip(parts, shapes, strict=True)]
