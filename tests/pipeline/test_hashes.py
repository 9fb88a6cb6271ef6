"""The hashes that a report records, against what DVC would rerun."""

import json
import shutil

import pytest
import yaml
from source_imports import ROOT

from gte.core import files
from gte.pipeline.hashes import BEHIND_PREDICTIONS, describe_differences, model_hashes
from gte.report.provenance import analysis_hash

MODELS = ["lstm", "esim", "him"]
ALL_OUTDATED = "the predictions of lstm, esim, him were made with other code."


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A copy of the package, which is then the one that is hashed."""
    copy = shutil.copytree(ROOT / "src/gte", tmp_path / "gte")
    monkeypatch.setattr(files, "__file__", str(copy / "core/files.py"))
    return copy


@pytest.fixture
def run(params):
    hashes = {"analysis": analysis_hash(), "models": model_hashes(params, MODELS)}
    return {"preset": "quick", "precision": "auto", "hashes": hashes}


def test_they_cover_the_packages_that_the_stages_up_to_a_prediction_watch():
    stages = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
    deps = [dep for stage in stages.values() for dep in stage.get("do", stage)["deps"]]
    watched = {dep.split("/")[2] for dep in deps if dep.startswith("src/gte/")}
    assert watched - {"models", "scoring"} == set(BEHIND_PREDICTIONS)  # `tags` watches scoring.


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("layers/stepwise.py", [ALL_OUTDATED]),
        ("models/esim.py", ["the predictions of esim, him were made with other code."]),
        ("models/ensemble.py", ["the predictions of him were made with other code."]),
        ("scoring/twins.py", ["the tables were computed with other code."]),
        *(
            (file, [ALL_OUTDATED, "the tables were computed with other code."])
            for file in ("core/schema.py", "core/runtime/device.py", "data/examples.py")
        ),
        ("cli/main.py", []),
    ],
)
def test_an_edit_to_the_code_names_what_it_outdates(params, run, source, file, said):
    (source / file).write_text("# edited\n")
    assert list(describe_differences(params, run)) == said


@pytest.mark.parametrize(
    ("key", "value", "names"),
    [
        ("settings.esim.quick.dropout", 0.3, "esim, him"),
        ("models.lstm.settings", {"width": 8}, "lstm"),
        ("presets.quick.data", {}, "lstm, esim, him"),
        ("models", {}, "lstm, esim, him"),
        ("settings.esim.paper.dropout", 0.3, None),
        ("presets.quick.seeds", [7], None),
        ("models.esim.enabled", False, None),
        ("preset", "paper", None),  # A report is held to its own preset and precision.
        ("precision", "float32", None),
    ],
)
def test_so_does_an_edit_to_the_settings(params, run, key, value, names):
    *parents, last = key.split(".")
    params.get(*parents)[last] = value
    said = [f"the predictions of {names} were made with other settings."] if names else []
    assert list(describe_differences(params, run)) == said


def test_another_precision_has_another_hash(params, run):
    said = describe_differences(params, run | {"precision": "bfloat16"})
    assert list(said) == ["the predictions of lstm, esim, him were made with other settings."]


@pytest.mark.parametrize("report", ["published", "vsnli-sample", "caption-check"])
def test_the_committed_reports_record_hashes_and_an_edit_shows_in_them(params, source, report):
    run = json.loads((ROOT / "reports" / report / "run.json").read_text(encoding="utf-8"))
    (source / "report/findings.py").write_text("")
    assert "the tables were computed with other code." in describe_differences(params, run)
