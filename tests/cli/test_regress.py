"""The gate's rules on synthetic metrics. test_end_to_end.py has staleness and a real model."""

import json
import subprocess

import numpy as np
import pytest
from projects import Project
from scipy import stats

from gte.pipeline import regress

RUN = {"preset": "quick", "checksums": {"test": "a"}}


def git(folder, *arguments):
    person = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    subprocess.run(["git", *person, *arguments], cwd=folder, check=True, capture_output=True)


def metrics(test=80.0, foil=60.0, neutral=50.0, **more):
    splits = {"test": test, "hard_foil": foil}
    return {
        "esim": {s: {"overall": v, "neutral": neutral, "n": 9} for s, v in splits.items()},
        **more,
    }


@pytest.fixture
def write(tmp_path, monkeypatch):
    def reports(found, run=RUN, dataset="demo"):
        folder = tmp_path / "reports" / dataset
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "metrics.json").write_text(json.dumps(found))
        (folder / "run.json").write_text(json.dumps(run))

    project = Project(tmp_path)
    tolerances = {"quick": {"dev": 2, "test": 2, "hard": 2}}
    project.write_params(project.read_params() | {"dataset": "demo", "tolerances": tolerances})
    reports(metrics())
    reports(metrics(), dataset="long run")
    project.commit()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(regress, "stale_stages", lambda params, run: {})
    return reports


@pytest.mark.parametrize(
    ("found", "status", "shown"),
    [
        (metrics(test=78), 0, "2 accuracies compared; 0 moved"),
        (metrics(test=77.9), 1, "| demo | esim | test | 80.00 | 77.90 | **-2.10** | 2 |"),
        (metrics(test=90), 0, "+10.00"),
        (metrics(foil=10, neutral=None), 0, "passed"),
        (metrics(test=float("nan")), 1, "esim's test overall is NaN"),
        (metrics(test=None), 1, "esim's test overall is null"),
        (metrics(neutral=float("nan")), 1, "neutral is NaN"),
        (metrics(new={"test": {"overall": float("nan")}}), 1, "new's test overall is NaN"),
        ({"esim": {"test": {"overall": 80, "n": 3}}}, 1, "test went from 9 to 3 pairs"),
        ({}, 1, "esim has vanished"),
        ({"esim": {"test": {"overall": 80}}}, 1, "hard_foil score has vanished"),
    ],
)
def test_what_fails_the_gate(gte, write, found, status, shown):
    write(found)
    assert gte("regress", "HEAD") == status
    assert shown in gte.out


@pytest.mark.parametrize("other", [{"preset": "paper"}, {"checksums": {"test": "b"}}])
def test_runs_on_other_data_or_presets_are_not_compared(gte, write, other):
    write(metrics(test=10), RUN | other)
    assert gte("regress", "HEAD") == 0
    assert "Not compared: demo: the two runs used different" in gte.out


def test_a_longer_runs_committed_report_is_compared_too(gte, write):
    write(metrics(test=10), dataset="long run")
    assert gte("regress", "HEAD") == 1


def test_another_hard_split_fails_the_gate_and_its_scores_are_not_compared(gte, write, tmp_path):
    def reports(hard, pairs):
        write(metrics(lstm={"hard": {"overall": hard, "n": 9}}), RUN | {"hard_pairs": pairs})

    reports(40, "a")
    git(tmp_path, "commit", "-am", "Hard")
    assert gte.json("regress", "HEAD")["passed"]
    reports(55, "b")
    assert gte("regress", "HEAD") == 1
    assert "the hard split has other pairs" in gte.out
    assert "+15.00" not in gte.out


def test_the_base_may_be_an_experiments_name(gte, write, tmp_path):
    write(metrics(test=90))
    git(tmp_path, "commit", "-am", "Experiment")
    git(tmp_path, "update-ref", "refs/exps/ab/cdef/wide-lstm", "HEAD")  # where DVC keeps them
    git(tmp_path, "reset", "--hard", "HEAD~")
    assert gte("regress", "wide-lstm") == 1
    assert "| 90.00 | 80.00 | **-10.00** | 2 | unknown: one run |" in gte.out


def test_a_change_comes_with_welchs_interval_when_both_reports_have_seeds(gte, write, tmp_path):
    def reports(runs):
        score = {"overall": np.mean(runs), "n": 9, "runs": 3, "sd": np.std(runs, ddof=1)}
        write({"esim": {"test": score}})

    reports(before := [78, 80, 82])
    git(tmp_path, "commit", "-am", "Seeds")
    reports(after := [82, 83, 87])
    (change,) = gte.json("regress", "HEAD")["changes"]
    expected = stats.ttest_ind(after, before, equal_var=False)
    assert change["ci"] == pytest.approx(list(expected.confidence_interval()), abs=1e-3)
    gte("regress", "HEAD")
    assert f"p = {expected.pvalue:.3f}" in gte.out


def test_a_report_from_other_code_is_named_and_fails_nothing(gte, write):
    hashes = {"analysis": "earlier", "models": {"esim": {"code": "earlier"}}}
    write(metrics(), RUN | {"hashes": hashes}, "long run")
    assert gte("regress", "HEAD") == 0
    assert "long run: the predictions of esim were made with other code." in gte.out
    assert len(gte.json("regress", "HEAD")["outdated"]) == 2


def test_mistakes_exit_2(gte, write):
    assert 'no revision or experiment "nope"' in gte.error("regress", "nope")
    write([1, 2])
    assert "not a report" in gte.error("regress", "HEAD")
