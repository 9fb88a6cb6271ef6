"""Scratch copies of the project, to run git and DVC in."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from source_imports import ROOT

_COPIED = ("dvc.yaml", "params.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore")
_ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "DVC_"))},
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "DVC_NO_ANALYTICS": "1",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


class Project:
    def __init__(self, folder):
        self.folder = folder
        for name in ("src", "stages"):
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.egg-info"))
        (folder / ".dvc").mkdir()
        for name in _COPIED:
            shutil.copy(ROOT / name, folder / name)
        self.run("git", "init", "--quiet")

    def run(self, *command, status=0):
        done = subprocess.run(
            command, cwd=self.folder, env=_ENVIRONMENT, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout if status == 0 else done.stdout + done.stderr

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "-c", "commit.gpgsign=false", "commit", "--quiet", "--message", "Test")

    def restore(self):
        self.run("git", "reset", "--quiet", "--hard")

    def read_params(self):
        return yaml.safe_load((self.folder / "params.yaml").read_text())

    def write_params(self, params):
        (self.folder / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))

    def read_json(self, name):
        return json.loads((self.folder / name).read_text())

    def edit(self, name, old="", new="# edited\n"):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new, 1), encoding="utf-8")
