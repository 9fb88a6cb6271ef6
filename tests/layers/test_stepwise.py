"""The project's LSTM, forward and backward, against PyTorch's packed one."""

import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.testing import assert_close

from gte.layers.masked import Masked
from gte.layers.stepwise import recur

BATCHES = st.lists(st.lists(st.integers(1, 6), min_size=1, max_size=4), min_size=1, max_size=2)


@given(BATCHES, st.booleans(), st.booleans(), st.booleans())
def test_states_and_gradients_are_pytorchs(batches, both_ways, last, trained_words):
    torch.manual_seed(0)
    theirs = torch.nn.LSTM(3, 5, bidirectional=both_ways)
    ours = [torch.nn.LSTM(3, 5) for _ in theirs.all_weights]
    for lstm, weights in zip(ours, theirs.all_weights, strict=True):
        for name, weight in zip(dict(lstm.named_parameters()), weights, strict=True):
            setattr(lstm, name, weight)
    table = torch.randn(3, 3, requires_grad=trained_words)  # Few words, so that they repeat.
    words = [torch.randint(3, (len(lengths), 7)) for lengths in batches]
    sequences = [
        Masked(table[own], torch.tensor(n), own) for own, n in zip(words, batches, strict=True)
    ]

    found, expected = [], []
    for sequence, states in zip(sequences, recur(ours, sequences, last), strict=True):
        packed, (ends, _) = theirs(
            pack_padded_sequence(sequence.values, sequence.lengths, True, False)
        )
        padded = pad_packed_sequence(packed, True, total_length=7)[0]
        found.append(states if last else states[~sequence.padding])
        expected.append(torch.cat(list(ends), -1) if last else padded[~sequence.padding])
    assert_close(found, expected)
    inputs = [*theirs.parameters(), *[table] * trained_words]
    losses = (torch.cat(side).mul(3).sin().sum() for side in (found, expected))
    assert_close(
        *(torch.autograd.grad(loss, inputs, retain_graph=True) for loss in losses),
        atol=1e-4,
        rtol=1e-4,
    )
