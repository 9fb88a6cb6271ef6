"""The way that LSTMs take on CUDA, forced on the CPU."""

import gc

import numpy as np
import pytest
import torch
from model_builders import MODELS, Rig, spec_of
from torch import nn
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from gte.batching import host
from gte.layers import encoders
from gte.layers.encoders import BiLSTM
from gte.layers.masked import Masked

WITH_LSTMS = [
    name for name in MODELS if spec_of(name).arch in ("lstm", "vqa", "bimpm", "esim", "siglip")
]
CASES = [
    *((name, {}) for name in WITH_LSTMS if not name.endswith("_blind")),
    ("v_bimpm", {"aggregation": "last"}),
    ("bimpm", {"aggregation": "max"}),
]


def outcome(model, batch):
    model.zero_grad()
    logits = model(batch)
    cross_entropy(logits, batch.labels).backward()
    return logits, {name: weight.grad for name, weight in model.named_parameters()}


@pytest.mark.parametrize(("name", "settings"), CASES, ids=str)
def test_packing_changes_no_logit_and_no_gradient(name, settings, tmp_path, monkeypatch):
    rig = Rig(spec_of(name, **settings), tmp_path)
    model, batch = rig.model(), rig.batch([0, 3, 3, 8, 5, 1])
    expected = [outcome(model.train(training), batch) for training in (True, False)]
    monkeypatch.setattr(encoders, "_packs", lambda values: True)
    found = [outcome(model.train(training), batch) for training in (True, False)]
    assert_close(found, expected, atol=1e-5, rtol=1e-4)


def test_two_batches_take_one_call_and_get_each_sentences_own_states(monkeypatch):
    torch.manual_seed(0)
    ours, theirs = BiLSTM(4, 3), nn.LSTM(4, 3, bidirectional=True)
    theirs.load_state_dict(dict(zip(theirs.state_dict(), ours.parameters(), strict=True)))
    batches = [
        Masked(torch.randn(3, 6, 4), torch.tensor([2, 5, 1])),
        Masked(torch.randn(2, 3, 4), torch.tensor([3, 2])),
    ]
    calls, lstm = [], torch.lstm
    monkeypatch.setattr(encoders, "_packs", lambda values: True)
    monkeypatch.setattr(torch, "lstm", lambda *a, **k: calls.append(a[1]) or lstm(*a, **k))
    with torch.autocast("cpu", torch.bfloat16):  # The LSTM stays in float32.
        found = ours.states(*batches)
    assert [sizes.tolist() for sizes in calls] == [[5, 4, 2, 1, 1]]
    for batch, states in zip(batches, found, strict=True):
        for row, length in enumerate(batch.lengths):
            assert_close(states.values[row, :length], theirs(batch.values[row, :length])[0])


def test_after_a_move_cudnn_gets_the_layers_own_weights_to_flatten_last(monkeypatch):
    layer, flattened = BiLSTM(4, 3), []
    names, random = list(layer.state_dict()), torch.get_rng_state()
    monkeypatch.setattr(nn.LSTM, "flatten_parameters", lambda lstm: flattened.append(lstm))
    monkeypatch.setattr(encoders, "_packs", lambda values: True)
    nn.Sequential(layer).double()
    assert flattened[-1].bidirectional
    assert list(map(id, flattened[-1]._flat_weights)) == list(map(id, layer.parameters()))
    assert list(layer.state_dict()) == names
    assert torch.equal(torch.get_rng_state(), random)


def test_a_batchs_lengths_stay_on_the_host_for_as_long_as_it_lives(tmp_path):
    examples = Rig(spec_of("esim"), tmp_path).examples()
    batch = examples.batch(np.arange(4), torch.device("meta"))  # which holds no values to read
    assert host.on_host(batch.hypothesis.lengths).tolist() == examples.lengths[1, :4].tolist()
    with pytest.raises(NotImplementedError):
        host.on_host(batch.hypothesis.lengths + 1)
    before = len(host._COPIES)
    del batch
    gc.collect()
    assert len(host._COPIES) == before - 2
