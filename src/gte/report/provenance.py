"""What made a report: the commit, the settings and the inputs' checksums."""

import subprocess
from importlib.metadata import version
from typing import Any

from gte.artifacts.formats import Format
from gte.artifacts.pairs import SUMMARY
from gte.core.params import Params
from gte.core.roster import ENSEMBLE
from gte.core.switches import switched_on
from gte.tagging.tag_sets import TagSets

FORMAT = Format("run", 1)


def git(*arguments: str) -> str | None:
    """Git's output; None if it fails or is not installed."""
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8")
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def code_version(*code: str) -> dict[str, Any]:
    """The last commit that changed `code`, so that committing a report does not outdate it."""
    commit = git("log", "-1", "--format=%H", "--", *code)
    return {
        "package": version("grounded-entailment"),
        "commit": commit.strip() if commit else None,
        "uncommitted_code": bool(git("status", "--porcelain", "--", *code)),
    }


def tag_checksums(tags: TagSets) -> dict[str, str]:
    return {one.source: one.sha256 for one in vars(tags).values() if one and one.sha256}


def describe_run(params: Params, tags: TagSets, networks: dict[str, Any]) -> dict[str, Any]:
    models = switched_on(params)
    archs = dict.fromkeys(entry["arch"] for entry in models.values() if entry["arch"] != ENSEMBLE)
    return {
        "dataset": params.paths.dataset,
        "preset": params.preset,
        **code_version("src", "stages", "dvc.yaml"),
        "checksums": SUMMARY.read_json(params.paths.summary)["checksums"],
        "tag_checksums": tag_checksums(tags),
        "networks": networks,
        "precision": params.get("precision"),
        "preset_settings": params.get("presets", params.preset),
        "settings": {arch: params.get("settings", arch, params.preset) for arch in archs},
        "models": models,
    }
