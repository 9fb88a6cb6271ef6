"""Files that release 0.1 wrote from synthetic input, kept in 0.1/ and never regenerated."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from builders import write_dataset
from model_builders import ALONE, Rig
from source_imports import ROOT

from gte.api import load_model
from gte.core.params import Params
from gte.inference.evaluate import evaluate
from gte.pipeline.validation import validate
from gte.scoring.study import load_study
from gte.training.saved import Blueprint

OLD = Path(__file__).with_name("0.1")
LOGITS = json.loads((OLD / "logits.json").read_text())


@pytest.mark.parametrize("name", LOGITS)
def test_a_saved_model_gives_the_logits_that_it_gave(name, tmp_path):
    blueprint = Blueprint.read(OLD / name)
    with torch.no_grad():
        found = blueprint.load(OLD / name, 0)(Rig(blueprint.spec, tmp_path).batch())
    torch.testing.assert_close(found, torch.tensor(LOGITS[name]), atol=1e-5, rtol=0)


def test_a_saved_model_predicts_from_raw_text():
    assert sum(
        load_model(OLD / "esim").predict("A dog runs.", "A cat.").probabilities.values()
    ) == pytest.approx(1)


def test_a_whole_run_is_still_evaluated_scored_and_reported(tmp_path, monkeypatch, gte):
    params = Params.read(ROOT / "params.yaml")
    params.values |= {
        "dataset": "mine",
        "data_root": "data",
        "models": {"v_lstm": params.get("models", "v_lstm")},
    }
    monkeypatch.chdir(tmp_path)
    shutil.copytree(OLD / "run", params.paths.build)
    file, data = params.paths.predictions("v_lstm"), write_dataset(params.paths.source)
    scored = gte.json("score", file, "--data", data, "--with-image")
    assert load_study(params).metrics()["v_lstm"]["test"].items() <= scored.items()
    old = pd.read_parquet(file)
    evaluate("v_lstm", params.paths, ALONE)
    pd.testing.assert_frame_equal(pd.read_parquet(file), old, atol=1e-5)


def test_settings_without_the_later_keys_are_valid(monkeypatch):
    monkeypatch.chdir(ROOT)
    params = Params.read()
    params.values |= {"dataset": "demo", "data_root": "data", "preset": "quick"}
    del (
        params.get("presets", "quick")["audit"],
        params.get("presets", "quick", "data")["embedding_width"],
    )
    assert validate(params) is None
