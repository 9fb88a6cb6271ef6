"""Our committed predictions, and the reports and tolerances that come from them."""

import gzip
import json
import math

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from PIL import Image
from source_imports import ROOT

from gte.core.schema import LABELS
from gte.report.published.gains_plot import describe_panels, gains_by_panel
from gte.report.table import title_of

OURS = ROOT / "published" / "ours"
DATASETS = ["vsnli-sample", "caption-check"]


def report(dataset, name):
    return json.loads((ROOT / "reports" / dataset / name).read_text(encoding="utf-8"))


def test_they_are_small_and_hold_only_ids_answers_and_probabilities():
    assert sum(file.stat().st_size for file in OURS.rglob("*") if file.is_file()) < 10_000_000
    columns = {name for file in OURS.rglob("*.parquet") for name in pq.read_schema(file).names}
    assert columns == {"split", "seed", "pair_id", "image_id", "prediction", *LABELS, "no", "yes"}


@pytest.mark.parametrize("dataset", DATASETS)
def test_a_report_is_of_the_predictions_that_are_committed(dataset):
    plan = json.loads((OURS / dataset / "plan/study.json").read_text())
    assert report(dataset, "run.json")["hashes"]["models"] == plan["hashes"]
    files = (OURS / dataset / "predictions").iterdir()
    assert {file.stem for file in files} == set(report(dataset, "metrics.json"))


@pytest.mark.parametrize("dataset", DATASETS)
def test_a_report_names_the_papers_network_and_only_siglip_had_another(dataset):
    run = report(dataset, "run.json")
    assert run["networks"]["vector"]["network"] == "timm/vgg16.tv_in1k"
    vectors = {model: own["networks"].get("vector") for model, own in run["made_with"].items()}
    others = [
        model for model, own in vectors.items() if own not in (None, run["networks"]["vector"])
    ]
    assert {model.partition("_")[0] for model in others} == {"siglip"}


def test_the_subsets_accuracies_are_those_that_a_plain_join_gives(sample):
    gold = {}
    for split in ("dev", "test"):
        with gzip.open(sample / f"snli_1.0_{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
            gold |= {row["pairID"]: row["gold_label"] for row in map(json.loads, lines)}
    for model, scores in report("vsnli-sample", "metrics.json").items():
        rows = pd.read_parquet(OURS / f"vsnli-sample/predictions/{model}.parquet")
        right = rows["prediction"] == rows["pair_id"].map(gold)
        accuracies = 100 * right.groupby(rows["split"]).mean()
        expected = {split: score["overall"] for split, score in scores.items()}
        assert accuracies.to_dict() == pytest.approx(expected, abs=1e-4)


def test_every_blind_twin_has_learnt_as_much_as_a_plain_lstm():
    """A twin that failed to train would make the image seem to help."""
    models = report("vsnli-sample", "run.json")["models"]
    dev = {
        m: score["dev"]["overall"] for m, score in report("vsnli-sample", "metrics.json").items()
    }
    for audit in report("vsnli-sample", "audit.json").values():
        twin = audit["blind_twin"]
        plain = "lstm_h" if models[twin]["grounding"] in ("h", "hi") else "lstm"
        assert dev[twin] > dev[plain] - 3, twin


@pytest.mark.parametrize("split", ["dev", "test", "hard"])
def test_the_laptop_tolerances_are_three_standard_errors_of_a_rerun(params, split):
    scores = [splits[split] for splits in report("vsnli-sample", "metrics.json").values()]
    pooled = np.sqrt(np.mean([score["sd"] ** 2 for score in scores if "sd" in score]))
    seeds = len(params.get("presets", "laptop", "seeds"))
    points = 3 * pooled * math.sqrt(2 / seeds)
    assert params.get("tolerances", "laptop", split) == math.ceil(2 * points) / 2


@pytest.mark.parametrize("dataset", DATASETS)
def test_the_picture_has_every_visual_model_and_marks_those_with_one_seed(dataset):
    rows = pd.concat(gains_by_panel(ROOT / "reports" / dataset).values()).set_index("Model")
    metrics, audits = report(dataset, "metrics.json"), report(dataset, "audit.json")
    assert set(rows.index) == set(map(title_of, audits))
    for model, audit in audits.items():
        own, twin = metrics[model]["test"], metrics[audit["blind_twin"]]["test"]
        row = rows.loc[title_of(model)]
        assert row["Gain"] == pytest.approx(own["overall"] - twin["overall"], abs=0.006)
        assert row["one_seed"] == ("runs" not in own or "runs" not in twin)


def test_the_committed_picture_is_of_the_committed_reports():
    sample, captions = (gains_by_panel(ROOT / "reports" / dataset) for dataset in DATASETS)
    with Image.open(ROOT / "reports/gains.png") as picture:
        assert picture.info["Description"] == describe_panels(sample | captions)
