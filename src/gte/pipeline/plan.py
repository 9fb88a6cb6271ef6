"""From `params.yaml` and the dataset's task to a plan for each stage.

DVC has no conditionals, and hashes a section of params whole. A stage that reads only its plan
reruns exactly when its own work changes.
"""

import shutil
from pathlib import Path
from typing import Any

from gte.core.files import fingerprint, replacing, sha256
from gte.core.params import Params
from gte.core.stored.left_out import leave_out, why_left_out
from gte.core.stored.plan import FORMAT, Plan, read_plan
from gte.core.stored.task import Task
from gte.pipeline.hashes import model_hashes
from gte.pipeline.model_choice import (
    ENSEMBLE,
    Entries,
    members_of,
    running_models,
    settings_of,
    switched_on,
    why_not,
)
from gte.scoring.tagging.wordnet import wordnet_folder
from gte.scoring.twins import blind_twins, shuffled_controls

# The stores that each stage of features writes.
FEATURE_STORES = {
    "features": ("vector", "grid"),
    "regions": ("regions",),
    "siglip_images": ("siglip/images",),
    "siglip_text": ("siglip/text",),
}


def feature_stages(models: Entries) -> list[str]:
    """Those that these models need. An entry names a store, or a folder of stores."""
    asked = tuple(entry[key] for entry in models.values() for key in ("features", "foils"))
    stages = FEATURE_STORES.items()
    return [stage for stage, stores in stages if any(one.startswith(asked) for one in stores)]


def section_of(stage: str) -> str:
    """The section of a preset that has the settings of this stage of features."""
    return stage.partition("_")[0]


def run_settings(params: Params) -> dict[str, Any]:
    """The settings that a report depends on, as run.json records them."""
    models = switched_on(params)
    archs = [entry["arch"] for entry in models.values() if entry["arch"] != ENSEMBLE]
    return {
        "preset": params.preset,
        "precision": params.get("precision"),
        "preset_settings": params.get("presets", params.preset),
        "settings": {arch: params.get("settings", arch, params.preset) for arch in archs},
        "models": models,
    }


def _model_plan(params: Params, name: str, task: Task, data: str) -> Plan:
    entry = params.get("models", name)
    if members := members_of(entry):
        return {"members": members}
    settings = settings_of(params, entry)
    return {
        "arch": entry["arch"],
        "grounding": entry["grounding"],
        "settings": settings,
        "seeds": settings.get("seeds") or params.get("presets", params.preset, "seeds"),
        "precision": params.get("precision"),
        "labels": task.labels,
        "data": data,
        "checksums": _checksums(settings.get("weights")),
    }


def _checksums(place: Path | str | None) -> list[str]:
    """Of a file, or of a folder's files."""
    if place is None:
        return []
    files = sorted(Path(place).iterdir()) if Path(place).is_dir() else [Path(place)]
    return [sha256(file) for file in files if file.is_file()]


def _feature_plan(params: Params, stage: str) -> Plan:
    settings = params.get("presets", params.preset).get(section_of(stage), {})
    return {
        "settings": settings,
        "checksums": _checksums(settings.get("weights")),
        "bfloat16": params.get("precision") == "bfloat16",
    }


def _tags_plan(params: Params) -> Plan:
    folder = wordnet_folder(params.get("wordnet"), params.paths.source)
    return {"wordnet": params.get("wordnet"), "checksums": _checksums(folder)}


def make_plans(params: Params, task: Task) -> dict[str, Plan]:
    """Of the stages that have work, by their paths in the folder of plans, without the ending."""
    models, paths = params.get("models"), params.paths
    running = running_models(params, task)
    plans = {stage: _feature_plan(params, stage) for stage in feature_stages(running)}
    # As dependencies of every model's stage, these three would make dvc.lock a tenth longer.
    learned_from = paths.pairs("train"), paths.pairs("dev"), paths.vocabulary
    data = fingerprint(*map(_checksums, learned_from))
    for name in running:
        plans[f"models/{name}"] = _model_plan(params, name, task, data)
    plans["tags"] = _tags_plan(params)
    plans["audit"] = params.get("presets", params.preset).get("audit", {})
    plans["study"] = {
        "run": run_settings(params),
        "models": running,
        "twins": {name: twin for name, twin in blind_twins(models).items() if name in running},
        "controls": shuffled_controls(models),
        "feature_stages": feature_stages(running),
        "hashes": model_hashes(params, running),
    }
    return plans


def is_left_out(params: Params, stage: str) -> bool:
    """Whether `stage`, such as train@esim, is of a model that the written plans leave out."""
    model = stage.partition("@")[2]
    return bool(model and why_left_out(params.paths.model_plan(model)))


def discard_outdated_plans(params: Params) -> None:
    """WordNet and local weights can change with no edit that would make DVC plan again."""
    paths = params.paths
    for plan in [read_plan(file) for file in paths.plans.rglob("*.json") if not why_left_out(file)]:
        if "settings" in plan:
            checksums = _checksums(plan["settings"].get("weights"))
        elif "wordnet" in plan:
            checksums = _tags_plan(params)["checksums"]
        else:
            continue
        if checksums != plan.get("checksums"):
            shutil.rmtree(paths.plans)
            return


def write_plans(params: Params) -> dict[str, Plan]:
    task = Task.read(params.paths.task)
    plans = make_plans(params, task)
    with replacing(params.paths.plans) as folder:
        for name, plan in plans.items():
            FORMAT.write_json(folder / f"{name}.json", plan)
        for stage in FEATURE_STORES.keys() - plans.keys():
            leave_out("no model that runs reads these", folder / f"{stage}.json")
        for name in params.get("models"):
            if reason := why_not(params, name, task):
                leave_out(reason, folder / "models" / f"{name}.json")
    return plans
