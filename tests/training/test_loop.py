import pytest
import torch
from builders import write_store
from model_builders import ALONE, Rig, spec_of
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from gte.core.errors import UserError
from gte.training import loop
from gte.training.checkpoint import Checkpoint
from gte.training.loop import Trainer
from gte.training.optimiser import Optimiser
from gte.training.predict import predict_logits


@pytest.fixture
def rig(tmp_path):
    return Rig(spec_of("v_lstm", width=8, dropout=0.2, batch_size=4), tmp_path, count=12)


def fit(rig, file, **changes):
    settings = rig.blueprint.spec.settings.model_copy(update=changes)
    return Trainer(settings, rig.examples(), rig.examples(), ALONE).fit(
        rig.model(), 0, file, "model"
    )


def test_a_resumed_run_equals_an_unbroken_one(rig, tmp_path, capsys):
    unbroken = fit(rig, tmp_path / "unbroken", epochs=4)
    fit(rig, tmp_path / "broken", epochs=2)
    resumed = fit(rig, tmp_path / "broken", epochs=4)
    assert "resuming after epoch 2" in capsys.readouterr().err
    assert resumed.history == unbroken.history
    assert_close(resumed.weights, unbroken.weights, atol=0, rtol=0)


def test_training_halves_its_rate_then_stops_on_a_plateau_and_keeps_the_best(
    rig, tmp_path, monkeypatch
):
    right, seen = iter([4, 8, 6, 7, 5, 12]), []

    def scripted_dev(model, examples, device):
        seen.append({name: value.clone() for name, value in model.state_dict().items()})
        wrong = torch.arange(12) >= next(right)
        return torch.eye(3)[(rig.gold + wrong) % 3]

    monkeypatch.setattr(loop, "predict_logits", scripted_dev)
    state = fit(rig, tmp_path / "run", patience=3, halve_on_plateau=True, learning_rate=0.008)
    assert [epoch.learning_rate for epoch in state.history] == [0.008, 0.008, 0.008, 0.004, 0.002]
    assert_close(Checkpoint.read(tmp_path / "run").best, seen[1], atol=0, rtol=0)


def test_a_diverging_run_stops_with_advice(rig, tmp_path):
    with pytest.raises(UserError, match=r"not finite in epoch 1.\nLower"):
        fit(rig, tmp_path / "run", learning_rate=1e30, clip_norm=None)


def test_a_clipped_step_agrees_with_dense_adam(rig):
    ours, plain = rig.model(), rig.model()
    optimiser = Optimiser(ours, 0.01, clip_norm=0.01)
    reference = torch.optim.Adam(plain.parameters(), 0.01)
    optimiser.step(cross_entropy(ours(rig.batch()), rig.gold))
    cross_entropy(plain(rig.batch()), rig.gold).backward()
    assert torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.01) > 0.01
    reference.step()
    # Adam's first step hides the gradient's scale, and its moments show it.
    for mine, theirs in zip(ours.parameters(), plain.parameters(), strict=True):
        (state,) = (part.state[mine] for part in optimiser.parts if mine in part.state)
        assert_close(state["exp_avg"], reference.state[theirs]["exp_avg"], atol=1e-9, rtol=1e-3)


def test_predictions_come_back_in_the_pairs_order(tmp_path):
    rig = Rig(spec_of("v_lstm"), tmp_path, count=300)
    assert_close(predict_logits(rig.model(), rig.examples(), ALONE), rig.model()(rig.batch()))


def test_a_model_refuses_another_networks_features(rig, tmp_path):
    other = write_store(tmp_path / "other", ["i0"], rig.store.array[:1], {"network": "another"})
    with pytest.raises(UserError, match="trained on features of"):
        rig.blueprint.require_own_features(other)
