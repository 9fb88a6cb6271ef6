"""What made a report: the code, the settings and the inputs, each with its checksum."""

import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gte.audit.study import Study
from gte.core.files import fingerprint, source_checksum
from gte.core.paths import Paths
from gte.core.stored.features import source_of
from gte.core.stored.formats import Format
from gte.core.stored.pairs import SUMMARY
from gte.core.stored.plan import read_plan
from gte.scoring.tagging.tag_sets import TagSets

FORMAT = Format("run", 1)
# Each store of features, and the section of a preset that names its network.
STORES = {
    "vector": "features",
    "regions": "regions",
    "siglip/images": "siglip",
    "siglip/text": "siglip",
}
_ANALYSIS = ("core", "data", "scoring", "audit", "report")


def git(*arguments: str) -> str | None:
    """Git's output; None if it fails or is not installed."""
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8")
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def code_version(root: str) -> dict[str, Any]:
    """The last commit that changed the code, so that committing a report does not outdate it."""
    code = f"{root}/src", f"{root}/stages", "dvc.yaml"
    commit = git("log", "-1", "--format=%H", "--", *code)
    return {
        "package": version("grounded-entailment"),
        "commit": commit.strip() if commit else None,
        "uncommitted_code": bool(git("status", "--porcelain", "--", *code)),
    }


def analysis_hash() -> str:
    """Of the code that turns predictions and gold labels into a report."""
    return source_checksum(*_ANALYSIS)


def tag_checksums(tags: TagSets) -> dict[str, str]:
    return {one.source: one.sha256 for one in vars(tags).values() if one and one.sha256}


def _processor() -> str:
    """Its kind decides how arithmetic rounds. Virtual machines give many kinds one name."""
    file = Path("/proc/cpuinfo")
    if not file.is_file():
        return platform.processor()
    facts = re.findall(r"^(model name|cpu family|model)\s*: (.*)", file.read_text(), re.MULTILINE)
    return ", ".join(f"{key} {value}" for key, value in dict(facts).items()) or platform.machine()


def describe_machine(paths: Paths) -> dict[str, Any]:
    stores = {kind: paths.features(kind) for kind in STORES}
    networks = {kind: source_of(store) for kind, store in stores.items() if store.is_dir()}
    return {"processor": _processor(), "networks": networks}


def describe_run(
    paths: Paths, study: Study, machine: dict[str, Any] | None = None, root: str = "."
) -> dict[str, Any]:
    """`machine` ran the models, if this one did not. `root` is the folder that holds the code."""
    plan = read_plan(paths.plan("study"))
    return {
        "dataset": paths.dataset,
        **code_version(root),
        **(machine or describe_machine(paths)),
        "hashes": {"analysis": analysis_hash(), "models": plan.get("hashes", {})},
        "seeds": {m: list(map(int, splits["test"].seeds)) for m, splits in study.outcomes.items()},
        "checksums": SUMMARY.read_json(paths.summary)["checksums"],
        "tag_checksums": tag_checksums(study.tags),
        "hard_pairs": fingerprint(sorted(study.pairs["hard"]["pair_id"])),
        **plan["run"],
    }
