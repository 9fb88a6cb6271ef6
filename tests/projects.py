"""Scratch copies of the project, to run git and DVC in."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from source_imports import ROOT

from gte.demo import generate

LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
_COPIED = ("dvc.yaml", "params.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore")
_ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "DVC_"))},
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "DVC_NO_ANALYTICS": "1",
    "PYTHONPATH": str(ROOT / "src"),
    "GLOO_SOCKET_IFNAME": LOOPBACK,
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


def loopback_torchrun():
    """Python's arguments for two processes that meet on a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        place = ["--master-addr=127.0.0.1", f"--master-port={server.getsockname()[1]}"]
    return ["-m", "torch.distributed.run", "--nproc-per-node=2", *place]


class Project:
    def __init__(self, folder):
        self.folder = folder
        for name in ("src", "stages"):
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.egg-info"))
        (folder / ".dvc").mkdir()
        for name in _COPIED:
            shutil.copy(ROOT / name, folder / name)
        self.run("git", "init", "--quiet")

    @classmethod
    def at(cls, folder):
        """A folder that is set up already."""
        project = cls.__new__(cls)
        project.folder = folder
        return project

    def start(self, *command, **variables):
        """A command in the background, in a process group of its own."""
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(
            command, cwd=self.folder, env=_ENVIRONMENT | variables, process_group=0, **quiet
        )

    def run(self, *command, status=0, **variables):
        environment = _ENVIRONMENT | variables
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, encoding="utf-8"
        )
        self.messages = done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout if status == 0 else done.stdout + done.stderr

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "-c", "commit.gpgsign=false", "commit", "--quiet", "--message", "Test")

    def clone(self, folder):
        self.run("git", "clone", "--quiet", ".", str(folder))
        return Project.at(folder)

    def restore(self):
        self.run("git", "reset", "--quiet", "--hard")

    def shrink(self, weights, models, twins=(20, 4, 6), epochs=4):
        """A small demo, a few models, and local weights for the networks."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(generate, "TWINS", dict(zip(generate.TWINS, twins, strict=True)))
            generate.generate(self.folder / "data" / "demo")
        params = self.read_params()
        params |= {"dataset": "demo", "data_root": "data", "preset": "quick", "model": models[0]}
        params |= {"models": {name: params["models"][name] for name in models}, "device": "cpu"}
        quick = params["presets"]["quick"]
        quick["seeds"] = [3, 1]
        quick["features"]["weights"] = quick["regions"]["weights"] = str(weights)
        for presets in params["settings"].values():
            presets["quick"]["epochs"] = epochs
        self.write_params(params)

    def read_params(self):
        return yaml.safe_load((self.folder / "params.yaml").read_text())

    def write_params(self, params):
        (self.folder / "params.yaml").write_text(
            yaml.safe_dump(json.loads(json.dumps(params)), sort_keys=False)
        )

    def read_json(self, name):
        return json.loads((self.folder / name).read_text())

    def edit(self, name, old="", new="# edited\n"):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new, 1), encoding="utf-8")
