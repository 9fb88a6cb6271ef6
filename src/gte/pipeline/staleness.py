"""Which stages' code, settings or inputs differ from those that `dvc.lock` recorded."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gte.core.errors import UserError
from gte.core.paths import Paths


def _causes(entries: list[Any], paths: Paths) -> Iterator[str]:
    if "changed command" in entries:
        yield "its command"
    for entry in entries:
        changed = entry.get("changed deps", {}) if isinstance(entry, dict) else {}
        for name, state in changed.items():
            # A fresh clone has the reports, but neither build/ nor perhaps the data.
            rebuilt = Path(name).is_relative_to("build") or Path(name) == paths.source
            if isinstance(state, dict):
                yield from state  # the names of settings
            elif not (rebuilt and state == "deleted"):
                yield name


def _outdated_inputs() -> dict[str, list[str]]:
    """Inputs that were remade after a stage read them. A fresh clone shows those only here."""
    lock = Path("dvc.lock")
    stages = (yaml.safe_load(lock.read_bytes()).get("stages") or {}) if lock.is_file() else {}
    made = {out["path"]: out.get("md5") for one in stages.values() for out in one.get("outs", [])}
    return {
        name: [
            d["path"]
            for d in one.get("deps", [])
            if made.get(d["path"]) not in (None, d.get("md5"))
        ]
        for name, one in stages.items()
    }


def stale_stages(paths: Paths) -> dict[str, list[str]]:
    command = [sys.executable, "-m", "dvc", "status", "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        cause = f"`dvc status` failed: {done.stderr.strip()}"
        raise UserError(cause, "Correct that; the gate needs it to see whether reports are stale.")
    status = json.loads(done.stdout)
    status.pop("validate", None)  # It watches every setting, and affects no result.
    outdated = _outdated_inputs()
    causes = {
        stage: list(dict.fromkeys([*_causes(entries, paths), *outdated.get(stage, [])]))
        for stage, entries in status.items()
    }
    return {stage: found for stage, found in causes.items() if found}
