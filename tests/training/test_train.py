"""Training from a dataset's prepared files to the saved folder, and what interrupts it."""

import errno
from pathlib import Path

import numpy as np
import pytest
import torch
from builders import write_dataset, write_store
from model_builders import ALONE, spec_of

from gte.core.errors import UserError, friendly_errors
from gte.core.paths import Paths
from gte.data.corpus.prepare import DataSettings, prepare
from gte.training import steps
from gte.training.checkpoint import Checkpoint
from gte.training.spec import Spec
from gte.training.train import train


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = Paths(tmp_path, write_dataset(tmp_path / "mine").name)
    prepare(paths, DataSettings(drop_missing_images=True, vectors=None), "quick")
    write_store(paths.features("vector"), ["0", "1"], np.eye(2))
    return paths


def trained(paths, precision="auto", **settings):
    spec = spec_of("v_lstm", **{"epochs": 3, "dropout": 0.2, "width": 8} | settings)
    train("model", spec, [0, 1], precision, paths, ALONE)
    return [file.read_bytes() for file in sorted(paths.model("model").glob("*.safetensors"))]


def fail_on_write(patch, number, error):
    """The given call of `Path.write_bytes` gets half way."""
    write, calls = Path.write_bytes, iter(range(1, 1000))

    def failing(path, data):
        if next(calls) != number:
            return write(path, data)
        write(path, data[: len(data) // 2])
        raise error

    patch.setattr(Path, "write_bytes", failing)


def test_the_seed_alone_decides_the_weights(paths):
    first = trained(paths)
    torch.seed()
    assert trained(paths) == first
    assert first[0] != first[1]


@pytest.mark.parametrize("write", [1, 2, 4, 6, 7, 8])  # six checkpoints, then two seeds' weights
def test_a_full_disk_leaves_no_model_and_the_next_run_ends_as_an_unbroken_one(paths, capsys, write):
    with pytest.MonkeyPatch.context() as patch:
        fail_on_write(patch, write, OSError(errno.ENOSPC, "No space left on device"))
        with pytest.raises(SystemExit, match="2"), friendly_errors():
            trained(paths)
    assert "Free some disk space" in capsys.readouterr().err
    assert not list(paths.build.glob("models/*"))
    resumed = trained(paths)
    assert ("resuming" in capsys.readouterr().err) == (write > 1)
    assert resumed == trained(paths)


def test_an_interrupted_run_starts_afresh_if_its_features_changed(paths, capsys):
    with pytest.MonkeyPatch.context() as patch:
        fail_on_write(patch, 3, KeyboardInterrupt())
        with pytest.raises(KeyboardInterrupt):
            trained(paths)
    assert len(Checkpoint.read(next(paths.build.rglob("seed-0.safetensors"))).history) == 2
    write_store(paths.features("vector"), ["0", "1"], 1 - np.eye(2))
    trained(paths)
    assert "resuming" not in capsys.readouterr().err


def test_a_loss_that_is_not_finite_leaves_no_output(paths):
    with pytest.raises(UserError, match="not finite"):
        trained(paths, learning_rate=1e30, clip_norm=None)
    assert [paths.model("model").exists(), paths.history("model").exists()] == [False, False]


def test_bfloat16_is_refused_where_it_would_be_emulated(paths, monkeypatch):
    monkeypatch.setattr(steps, "_has_bfloat16", lambda device: False)
    with pytest.raises(UserError, match="no bfloat16 instructions"):
        trained(paths, "bfloat16")


@pytest.mark.parametrize("has_it", [False, True])
@pytest.mark.parametrize("preset", ["quick", "laptop", "paper"])
def test_on_a_cpu_auto_takes_bfloat16_for_wide_lstms_and_vqa_alone(preset, has_it, monkeypatch):
    monkeypatch.setattr(steps, "_has_bfloat16", lambda device: has_it)
    wide = ["lstm", "v_lstm", "vqa", "vqa_blind"]
    specs = {name: spec_of(name, preset) for name in (*wide, "bimpm", "esim")}
    chosen = [name for name in specs if steps.uses_bfloat16("auto", ALONE.device, specs[name])]
    assert chosen == (wide if has_it and preset == "paper" else [])
    assert not steps.uses_bfloat16("float32", ALONE.device, specs["lstm"])


def test_a_saved_model_changes_with_the_code_that_trained_it(paths, monkeypatch):
    weights, before = trained(paths), (paths.model("model") / "model.json").read_text()
    monkeypatch.setattr(Spec, "code_checksum", lambda self: "an edit that changes no weight")
    assert trained(paths) == weights
    assert (paths.model("model") / "model.json").read_text() != before


def test_image_dropout_changes_training_and_the_seed_still_decides(paths):
    dropped = trained(paths, image_dropout=0.5)
    assert trained(paths, image_dropout=0.5) == dropped != trained(paths)
