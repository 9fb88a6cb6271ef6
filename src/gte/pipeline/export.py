"""Copying a run's predictions out of build/, small enough for git and without the data's text."""

import shutil
from collections import ChainMap
from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gte.audit.study import scored_pairs
from gte.core.errors import UserError, examples
from gte.core.files import replacing
from gte.core.params import FILE, Params, unknown
from gte.core.paths import Paths
from gte.core.schema import SPLITS
from gte.core.stored.left_out import why_left_out
from gte.core.stored.pairs import SUMMARY, read_pairs
from gte.core.stored.plan import FORMAT as PLAN
from gte.core.stored.plan import Plan, read_plan
from gte.core.stored.task import Task
from gte.pipeline.hashes import without_seeds
from gte.pipeline.plan import make_plans
from gte.pipeline.runner import bring_up_to_date
from gte.report.provenance import describe_machine
from gte.report.published.exported import FORMAT, Exported, gold_hash, renamed_copies
from gte.report.recipe import Recipe, Run
from gte.scoring.twins import blind_twins, shuffled_controls


def _as_run(plan: Plan, networks: dict[str, Any]) -> Run:
    return plan["run"] | {"hashes": {"models": plan["hashes"]}, "networks": networks}


def _held(out: Exported) -> Run:
    """The folder's study, without the models whose predictions were deleted or never written."""
    if not out.plan("study").is_file():
        return {"models": {}, "hashes": {"models": {}}}
    plan = read_plan(out.plan("study"))
    whole = {name: e for name, e in plan["models"].items() if out.predictions(name).is_file()}
    return {**_as_run(plan, FORMAT.read_json(out.origin)["networks"]), "models": whole}


def _another_study(out: Exported, kind: str) -> UserError:
    return UserError(
        f"it holds {examples(_held(out)['models'])}, made with other {kind}.",
        "Name another folder with --to, or delete this one to start the study again.",
        out.build,
    )


def _require_matching_twins(out: Exported, held: Run, new: Run, names: Sequence[str]) -> None:
    """A gain means nothing if a model and its twin, or its control, differ by more than images."""
    entries = new["models"] | held["models"]
    for pair in (*blind_twins(entries).items(), *shuffled_controls(entries).items()):
        for old, added in permutations(pair):
            if old not in held["models"] or added not in names:
                continue
            if differences := Recipe.of(held, old).differences(Recipe.of(new, added)):
                raise UserError(
                    f"{added} would be compared with {old}, which is here and differs in "
                    f"{'; '.join(differences)}.",
                    f"Delete {out.predictions(old)} and export both, or name another folder "
                    "with --to.",
                    out.build,
                )


def _require_same_study(params: Params, out: Exported, held: Run, new: Run) -> None:
    """A report has one dataset, preset and audit."""
    before, now = (SUMMARY.read_json(paths.summary)["checksums"] for paths in (out, params.paths))
    if before != now:
        raise _another_study(out, "data")
    if held["preset"] != new["preset"]:
        raise _another_study(out, f"settings: preset {held['preset']}")
    for section in ("data", "audit"):
        if held["preset_settings"].get(section) != new["preset_settings"].get(section):
            raise _another_study(out, f"settings under presets.{params.preset}.{section}")


def _chosen(params: Params, running: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    for name in names:
        if why := why_left_out(params.paths.model_plan(name)):
            remedy = "Leave it out, or see `only` and `enabled`."
            raise UserError(f"{name} does not run, because {why}.", remedy, FILE)
        if name not in running:
            raise unknown("model", name, running)
    return list(dict.fromkeys(names or running))


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as partial:
        shutil.copyfile(source, partial)


def _write_small(table: pa.Table, path: Path) -> None:
    """Without a dictionary, zstd finds that every seed repeats the same ids."""
    with replacing(path) as partial:
        pq.write_table(
            table, partial, compression="zstd", compression_level=19, use_dictionary=False
        )


def _export_model(name: str, paths: Paths, out: Exported, labels: Sequence[str]) -> None:
    _copy(paths.history(name), out.history(name))
    _copy(paths.cost(name), out.cost(name))
    for file in out.audit(name).glob("*.parquet"):  # of an earlier export of this model
        file.unlink()
    for file in paths.audit(name).glob("*.parquet"):  # The audit reads only the answers.
        table = pq.read_table(file)
        kept = [column for column in table.column_names if column not in labels]
        _write_small(table.select(kept), out.audit(name) / file.name)
    table = pq.read_table(paths.predictions(name))
    for label in labels:  # Three digits or so. The prediction has its own column, and stays exact.
        rounded = table[label].to_numpy().astype(np.float16).astype(np.float32)
        table = table.set_column(table.column_names.index(label), label, pa.array(rounded))
    _write_small(table, out.predictions(name))


def _plan_of(params: Params, runs: Mapping[str, Run]) -> Plan:
    """The study's plan, from the run that made each model."""
    entries = {name: run["models"][name] for name, run in runs.items()}
    chosen = {"models": params.get("models") | entries, "only": list(runs)}
    study = make_plans(Params(params.values | chosen), Task.read(params.paths.task))["study"]
    for holder in (study, study["run"]):  # `only` brings in twins, which may come later.
        holder["models"] = {m: entry for m, entry in holder["models"].items() if m in runs}
    # Each model's predictions name its own seeds.
    study["run"]["preset_settings"] = without_seeds(study["run"]["preset_settings"])
    study["hashes"] = {name: runs[name]["hashes"]["models"][name] for name in study["models"]}
    recipes = {name: Recipe.of(runs[name], name) for name in study["models"]}
    study["run"]["made_with"] = {
        name: {"settings": recipe.settings, "networks": recipe.networks}
        for name, recipe in recipes.items()
    }
    return study


def _add(params: Params, out: Exported, names: Sequence[str]) -> None:
    """Add these models, whose stages are up to date, to those that `out` holds."""
    paths, held = params.paths, _held(out)
    machine = describe_machine(paths)
    # The source may have changed since the stages ran, so their plan says what made the models.
    new = _as_run(read_plan(paths.plan("study")), machine["networks"])
    _require_matching_twins(out, held, new, names)
    gold = {split: gold_hash(pairs) for split, pairs in scored_pairs(paths).items()}
    before = FORMAT.read_json(out.origin) if held["models"] else {"gold": gold}
    if before["gold"] != gold:  # Another processor may derive another hard split.
        raise _another_study(out, "pairs in a split")
    runs = dict.fromkeys(held["models"], held) | dict.fromkeys(names, new)
    plan = _plan_of(params, runs)
    processors = {name: before["processors"][name] for name in held["models"]}
    newest = dict(ChainMap(*(Recipe.of(new, name).networks for name in names)))
    origin = {
        "processors": processors | dict.fromkeys(names, machine["processor"]),
        "networks": held.get("networks", {}) | newest,
        "gold": gold,
        "copies": {split: renamed_copies(read_pairs(paths.pairs(split))) for split in SPLITS},
        "training_images": sorted(set(read_pairs(paths.pairs("train"), ["image_id"])["image_id"])),
    }
    for file in (paths.summary, paths.task, paths.hard_origin, paths.plan("audit")):
        _copy(file, out.build / file.relative_to(paths.build))
    # A model counts as held once its predictions are there, so they come after their record.
    FORMAT.write_json(out.origin, origin)
    PLAN.write_json(out.plan("study"), plan)
    for name in names:
        _export_model(name, paths, out, Task.read(paths.task).labels)


def export(
    params: Params, out: Exported, names: Sequence[str], jobs: int | None
) -> tuple[list[str], dict[str, list[str]]]:
    """Run and add the models that `out` lacks, and return them.

    Also returns the others, each with how the checkout's code and settings differ from its own.
    """
    paths = params.paths
    if out.build.resolve() in (paths.build.resolve(), paths.source.resolve()):
        raise UserError("the run's own files are here.", "Name another with --to.", out.build)
    bring_up_to_date(params, ["plan"], jobs)
    held, now = _held(out), _as_run(read_plan(paths.plan("study")), {})
    names = _chosen(params, now["models"], names)
    new = [name for name in names if name not in held["models"]]
    if held["models"]:  # What can be told before anything trains.
        _require_same_study(params, out, held, now)
        _require_matching_twins(out, held, now, new)
    if new:
        bring_up_to_date(params, [f"evaluate@{name}" for name in new], jobs)
        _add(params, out, new)
    kept = [name for name in names if name not in new]
    return new, {name: Recipe.of(held, name).differences(Recipe.of(now, name)) for name in kept}
