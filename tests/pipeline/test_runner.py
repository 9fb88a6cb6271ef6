"""`gte run` on a pipeline of shell commands."""

import os
import shutil
import sys

import pytest
import yaml
from dvc.repo import Repo
from projects import Project
from source_imports import ROOT

from gte.core.params import Params
from gte.pipeline import progress, slots


def meeting(own, other):
    """Ends well only if the other stage starts while this one runs."""
    wait = f"for n in $(seq 200); do [ -e {other}.began ] && break; sleep 0.05; done"
    command = f"touch {own}.began; {wait}; [ -e {other}.began ] && cp seed {own}"
    return {"cmd": command, "deps": ["seed"], "outs": [own]}


WHERE = {"data_root": "data", "dataset": "none"}
STAGES = {
    "seed": {"cmd": "echo ${word} > seed", "params": ["word"], "outs": ["seed"]},
    "left": meeting("left", "right"),
    "right": meeting("right", "left"),
    "both": {"cmd": "cat left right > both", "deps": ["left", "right"], "outs": ["both"]},
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project.at(tmp_path)
    project.run("git", "init", "--quiet")
    project.run("git", "config", "user.name", "Test")
    project.run("git", "config", "user.email", "test@example.invalid")
    Repo.init(str(tmp_path)).close()
    (tmp_path / "dvc.yaml").write_text(yaml.safe_dump({"stages": STAGES}))
    project.write_params({"word": "one", "device": "cpu", "preset": "quick", **WHERE})
    project.commit()
    return project


def status():
    with Repo() as repo:
        return repo.status()


def test_independent_stages_run_side_by_side_and_dvc_finds_them_up_to_date(project, gte):
    assert set(gte.json("run", "-j", 2)["stages"]) == set(STAGES)
    assert (project.folder / "both").read_text() == "one\none\n"
    assert status() == {}
    assert gte.json("run")["stages"] == []


def test_finished_stages_are_restored_when_a_kill_has_lost_the_lock_file(project, gte):
    gte.json("run", "-j", 2)
    for name in ("dvc.lock", "left.began", "right.began", "both"):
        os.remove(name)
    gte.json("run", "-j", 2)
    assert (os.path.exists("both"), os.path.exists("left.began"), status()) == (True, False, {})


def test_a_setting_is_applied_and_recorded_as_an_experiment(project, gte):
    name = gte.json("run", "-j", 2, "-S", "word=two")["experiment"]
    assert (project.folder / "both").read_text() == "two\ntwo\n"
    (ref,) = project.run(
        "git", "for-each-ref", "--format=%(refname)", f"refs/exps/**/{name}"
    ).split()
    assert "word: two" in project.run("git", "show", f"{ref}:dvc.lock")


@pytest.fixture
def with_headline(project):
    stage = {"cmd": "cp seed scores.json", "deps": ["seed"]}
    stage["outs"] = [{"scores.json": {"cache": False}}]
    (project.folder / "dvc.yaml").write_text(
        yaml.safe_dump({"stages": STAGES | {"headline": stage}})
    )


def test_a_run_that_stops_short_of_the_metrics_is_no_experiment(with_headline, gte):
    assert gte.json("run", "headline", "-S", "word=two")["experiment"], gte.err
    assert gte.json("run", "seed", "-S", "word=three")["experiment"] is None


def test_an_experiment_leaves_the_stages_beyond_its_target_stale(project, with_headline, gte):
    gte.json("run", "-j", 2)
    gte.json("run", "headline", "-S", "word=two")
    assert set(status()) == {"left", "right"}
    assert gte.json("run", "headline", "-S", "word=three")["experiment"]
    gte.json("run", "-j", 2)
    assert (project.folder / "both").read_text() == "three\nthree\n"


def test_a_failure_is_shown_and_stops_what_depends_on_it_and_keeps_the_rest(project, gte):
    stages = STAGES | {"left": {**STAGES["left"], "cmd": "touch left.began; echo why; exit 3"}}
    (project.folder / "dvc.yaml").write_text(yaml.safe_dump({"stages": stages}))
    message = gte.error("run", "-j", 2)
    assert ("why\n" in message, "error: left failed" in message) == (True, True)
    assert set(status()) == {"left", "both"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-S", "wrod=two"], 'Did you mean "word"?'),
        (["-S", "word=a,b"], "a list in brackets"),
        (["nope"], "`dvc stage list` names the stages"),
    ],
)
def test_a_mistake_gets_its_remedy_and_changes_nothing(project, gte, arguments, message):
    assert message in gte.error("run", *arguments)
    assert project.run("git", "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("visible", "settings", "expected"),
    [
        ("", {}, [None] * 8),
        ("", {"threads": 3}, [None] * 2),
        ("4,7", {}, ["4", "7"] * 3),
        ("4,7", {"device": "cpu"}, [None] * 8),
    ],
)
def test_slots_fill_the_cores_and_share_out_the_gpus(monkeypatch, visible, settings, expected):
    monkeypatch.setattr(slots, "_cores", lambda: 8)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    found = slots.make_slots(Params({"device": "auto"} | settings), None)
    assert [slot.get("CUDA_VISIBLE_DEVICES") for slot in found] == expected


def test_the_time_left_follows_the_stages_of_each_kind(monkeypatch):
    now = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    run = progress.Progress(["train@a", "train@b", "train@c", "train@off"], 2, "train@off".__eq__)
    run.start("train@a")
    now[0] = 70
    run.start("train@b")
    assert run.seconds_left() is None
    now[0] = 100
    run.finish("train@a")
    assert run.seconds_left() == 100  # c takes as long as a, beside the rest of b.
    now[0] = 1000  # b is far slower than a, so c is expected to lie between them.
    assert run.seconds_left() == (100 + 930) / 2


@pytest.mark.parametrize(("stages", "jobs", "left"), [(16, 16, 0), (32, 16, 600), (20, 2, 5400)])
def test_the_time_left_is_exact_for_equal_stages(monkeypatch, stages, jobs, left):
    now, names = [0], [f"train@{number}" for number in range(stages)]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    run = progress.Progress(names, jobs, lambda _: False)
    for name in names[:jobs]:
        run.start(name)
    now[0] = 600
    run.finish(names[0])
    assert run.seconds_left() == left


def test_a_killed_stage_is_named_with_the_likely_cause(project, gte):
    (project.folder / "dvc.yaml").write_text(
        "stages: {big: {cmd: kill -9 $$, deps: [params.yaml]}}"
    )
    assert "big was killed. If memory ran out" in gte.error("run")


def test_a_command_of_several_lines_stops_at_the_first_that_fails(project, gte):
    stage = {"cmd": "false\ntouch made", "deps": ["params.yaml"], "outs": ["made"]}
    (project.folder / "dvc.yaml").write_text(yaml.safe_dump({"stages": {"lines": stage}}))
    assert "lines failed" in gte.error("run")
    assert (os.path.exists("made"), set(status())) == (False, {"lines"})


def shell(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def test_a_zshenv_does_not_take_a_stages_gpu_away(project, gte, monkeypatch):
    (project.folder / ".zshenv").write_text("export CUDA_VISIBLE_DEVICES=0\n")
    monkeypatch.setenv("SHELL", shell("zsh"))
    monkeypatch.setenv("ZDOTDIR", str(project.folder))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    project.write_params(project.read_params() | {"device": "auto"})
    stage = {"cmd": "echo $CUDA_VISIBLE_DEVICES > gpu", "outs": ["gpu"]}
    (project.folder / "dvc.yaml").write_text(yaml.safe_dump({"stages": {"which": stage}}))
    gte.json("run")
    assert (project.folder / "gpu").read_text() == "4\n"


@pytest.mark.parametrize(("option", "optimised"), [("--launch", "2"), ("", "0")])
def test_the_launcher_is_split_into_words_under_zsh_for_the_stages_that_take_it(
    project, gte, monkeypatch, option, optimised
):
    monkeypatch.setenv("SHELL", shell("zsh"))
    monkeypatch.setenv("GTE_LAUNCHER", "-O -O")
    shutil.copytree(ROOT / "stages", "stages")
    os.symlink(sys.prefix, ".venv")
    command = f"sh stages/python.sh {option} -c 'import sys; print(sys.flags.optimize)' > level"
    stage = {"cmd": command, "outs": ["level"]}
    (project.folder / "dvc.yaml").write_text(yaml.safe_dump({"stages": {"flags": stage}}))
    gte.json("run")
    assert (project.folder / "level").read_text().strip() == optimised
