"""The README's numbers and findings, and the results page's main figures, against the reports."""

import json
import re
import tomllib

import pandas as pd
import pytest
from source_imports import ROOT

from gte.report.published.gains_plot import gains_by_panel
from gte.report.table import title_of
from gte.scoring.intervals import interval_text

REPORTS = ROOT / "reports"
SAMPLE, CAPTIONS, AUTHORS = "vsnli-sample", "caption-check", "published"
README = (ROOT / "README.md").read_text(encoding="utf-8").replace("−", "-")
RESULTS = (ROOT / "docs/results.md").read_text(encoding="utf-8").replace("−", "-")
CODE_AND_LINKS = r"(?s:```.*?```)|`[^`]*`|\]\([^)]*\)"
NAMES_AND_CITATIONS = r"Flickr30K|SmolVLM-\d+M|et al\. \d{4}|CC BY-SA 4\.0"
FIGURE = r"[+-]?\d+(?:[.,]\d+)*%?(?: \[[^]]+\])?"


def record(report, name):
    return json.loads((REPORTS / report / f"{name}.json").read_text(encoding="utf-8"))


def table(report, name):
    return pd.read_csv(REPORTS / report / f"{name}.csv")


def gain(report, model, name="gains", where="Split == 'test'"):
    rows = table(report, f"supplement/{name}").query(where)
    return rows.set_index("Model").loc[title_of(model)]


def with_interval(row):
    return interval_text(row["Gain"], (row["Gain ci_low"], row["Gain ci_high"]))


def over_random(audit):
    return interval_text(audit["benefits"]["random"]["gain"], audit["benefits"]["random"]["ci"])


def best_on_dev(report, gains):
    metrics = record(report, "metrics")
    models = [model for model in metrics if title_of(model) in set(gains["Model"])]
    return max(models, key=lambda model: metrics[model]["dev"]["overall"])


def results_row(report, model):
    row = gain(report, model)
    scores = {title_of(m): s["test"] for m, s in record(report, "metrics").items()}
    own, twin = scores[row.name], scores[row["Blind twin"]]
    accuracies = (f"{score['overall']:.2f}" for score in (twin, own))
    return [row.name, str(own["runs"]), *accuracies, with_interval(row)]


def training_pairs(report):
    return f"{table(report, 'tables/table01').set_index('Split')['Total']['train']:,}"


@pytest.fixture(scope="module")
def panels():
    """Gains on test: the sample's with the premise and without it, and caption-check's."""
    return [
        gains for name in (SAMPLE, CAPTIONS) for gains in gains_by_panel(REPORTS / name).values()
    ]


def test_the_verdict_is_the_one_that_the_tool_gave():
    (audit,) = record("smolvlm/scienceqa-256m", "audit").values()
    command, shown = re.search(r"```console\n(.*?)\n(.*?)```", README, re.DOTALL).groups()
    assert audit["setup"]["model"]["name"] in command
    assert shown.split() == [audit["verdict"], *audit["evidence"].split()]


def test_the_table_has_the_best_models_on_dev_and_the_papers_best(panels):
    reports = (SAMPLE, SAMPLE, CAPTIONS, AUTHORS)
    models = [*map(best_on_dev, reports, panels), "v_bimpm"]
    rows = re.findall(r"^\|.*\(reports/([\w-]+)/README.md\).*? \| (.*) \|$", README, re.MULTILINE)
    assert [(report, cells.split(" | ")) for report, cells in rows] == [
        (report, results_row(report, model)) for report, model in zip(reports, models, strict=True)
    ]


def test_every_other_number_is_a_reports_or_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    note = (REPORTS / SAMPLE / "supplement/gains.md").read_text(encoding="utf-8")
    known = {
        project["requires-python"].removeprefix(">="),
        str(len(list((REPORTS / "demo/tables").glob("*.md")))),
        re.search(r"(\d+%) intervals", note)[1],
        training_pairs(SAMPLE),
        f"{record(SAMPLE, 'audit')['siglip_esim']['benefits']['random']['gain']:.0f}",
    }
    prose = re.sub(r"(?m)^\|.*\(reports/.*$", "", README)
    prose = re.sub(f"{CODE_AND_LINKS}|{NAMES_AND_CITATIONS}", "", prose)
    assert set(re.findall(FIGURE, prose)) <= known


def figures_of_the_results_page():
    yield from map(over_random, record(SAMPLE, "audit").values())
    yield over_random(record(CAPTIONS, "audit")["siglip_hi"])
    yield with_interval(gain(SAMPLE, "siglip_hi", "gains_by_image", "Images == 'unseen'"))
    for model in ("v_bimpm", "vqa", "v_lstm", "v_esim"):
        yield from results_row(SAMPLE, model)[2:]
    yield with_interval(gain(SAMPLE, "v_lstm_both"))
    for model in ("siglip", "siglip_esim"):
        by_run = record(SAMPLE, "audit")[model]["benefits"]["random"]["by_run"]
        yield from (f"{end(by_run):.1f}" for end in (min, max))
    for model in ("cross_encoder", "decomposable_attention", "esim_tree", "him"):
        yield f"{record(SAMPLE, 'metrics')[model]['test']['overall']:.2f}"
    yield training_pairs(CAPTIONS)
    yield with_interval(gain(AUTHORS, "v_bimpm", where="Split == 'hard'"))
    yield from (with_interval(gain(AUTHORS, model)) for model in ("v_lstm", "v_lstm_hi"))
    checks = table(AUTHORS, "comparison")
    counts = checks[checks["repeats"].isna()]["status"].value_counts()
    yield from map(str, [counts.sum(), *counts])
    for file in (REPORTS / "smolvlm").glob("*/audit.json"):
        yield from map(over_random, json.loads(file.read_text(encoding="utf-8")).values())


def test_the_results_page_has_the_reports_figures():
    assert set(figures_of_the_results_page()) <= set(re.findall(FIGURE, " ".join(RESULTS.split())))


def test_the_image_helps_only_siglip_and_only_without_the_premise(panels):
    helped = [list(gains.query("significant and Gain > 0")["Model"]) for gains in panels]
    assert helped == [[], ["SigLIP [H+I]"], ["SigLIP [H+I]"]]


def test_siglip_esim_looks_and_v_bimpm_reacts_without_benefit():
    verdicts = [record(SAMPLE, "audit")[model]["verdict"] for model in ("siglip_esim", "v_bimpm")]
    assert verdicts == ["uses_image", "no_benefit"]


@pytest.mark.parametrize("model", ["v_lstm", "v_esim"])
def test_two_models_look_and_yet_score_below_their_twins(model):
    assert record(SAMPLE, "audit")[model]["verdict"] == "uses_image"
    assert gain(SAMPLE, model)["Gain"] < 0


def test_the_best_model_is_the_blind_encoder_and_its_visual_form_has_not_run():
    metrics = record(SAMPLE, "metrics")
    assert max(metrics, key=lambda model: metrics[model]["dev"]["overall"]) == "cross_encoder"
    assert "v_cross_encoder" not in metrics


def test_most_intervals_with_the_premise_leave_room_for_the_authors_gain(panels):
    assert (panels[0]["Gain ci_high"] >= gain(AUTHORS, "v_bimpm")["Gain"]).mean() > 0.5
