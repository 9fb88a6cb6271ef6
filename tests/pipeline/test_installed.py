"""A project that `gte init` makes from a wheel. The environment borrows this one's libraries."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from projects import Project
from source_imports import ROOT

from gte.core.errors import UserError
from gte.pipeline import project as setting_up


@pytest.mark.slow
def test_a_wheels_project_runs_and_sees_what_an_upgrade_changes(tmp_path, resnet_weights):
    venv.create(environment := tmp_path / "env", symlinks=True)
    libraries = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin" / "python"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "--python",
            python,
            "install",
            "--quiet",
            "--no-deps",
            "--ignore-installed",
            ROOT,
        ],
        check=True,
    )
    project = Project.at(tmp_path)
    project.run(environment / "bin" / "gte", "init", "my study")
    project = Project.at(tmp_path / "my study")
    assert (project.folder / "dvc.yaml").read_bytes() == (ROOT / "dvc.yaml").read_bytes()
    assert (project.folder / "src/gte").resolve() == libraries / "gte"

    project.run("git", "rm", "-r", "--quiet", "data/demo")
    project.shrink(resnet_weights, ["esim", "lstm_h"], epochs=1)
    project.run("dvc", "repro")
    project.commit()
    assert len(list((project.folder / "reports/demo/tables").iterdir())) == 14 * 3
    project.run("dvc", "exp", "run", "-S", "model=lstm_h")
    assert project.read_json("reports/metrics.json")["model"] == "lstm_h"
    project.run(
        "dvc", "exp", "run", "--temp", "-C", "src", "-C", "stages", "headline", "-S", "model=esim"
    )
    project.commit()
    assert "src/" not in project.run("git", "ls-files")

    with (libraries / "gte/models/esim.py").open("a") as file:
        file.write("# a later release\n")
    changed = json.loads(project.run("dvc", "status", "--json"))
    assert set(changed) == {"validate", "train@esim"}


def test_init_brings_a_project_up_to_date_and_keeps_its_owners_work(tmp_path, gte):
    (tmp_path / "dvc.yaml").write_text("stages: {}  # edited\n")
    (tmp_path / "params.yaml").write_text("mine: 1\n")
    assert "dvc.yaml is here already" in gte.error("init", tmp_path)
    setting_up.FORMAT.write_json(tmp_path / setting_up.MARKER, {"definition": "an earlier one"})
    with pytest.raises(UserError, match="gte init"):
        setting_up.check_current(tmp_path)
    assert gte.json("init", tmp_path)["created"] is False
    setting_up.check_current(tmp_path)
    assert (tmp_path / "dvc.yaml").read_bytes() == (ROOT / "dvc.yaml").read_bytes()
    kept = [file.read_text() for file in (*tmp_path.glob("*.old"), tmp_path / "params.yaml")]
    assert kept == ["stages: {}  # edited\n", "mine: 1\n"]
