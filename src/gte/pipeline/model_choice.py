"""Which of the models in `params.yaml` run, and why the others do not."""

from collections.abc import Mapping
from typing import Any

from gte.core.params import Params
from gte.core.schema import Grounding
from gte.core.stored.task import Task
from gte.scoring.twins import blind_twins

ENSEMBLE = "ensemble"  # the `arch` of an entry that trains nothing

Entries = dict[str, dict[str, Any]]


def members_of(entry: Mapping[str, Any]) -> list[str]:
    return list(entry["settings"]["members"]) if entry["arch"] == ENSEMBLE else []


def settings_of(params: Params, entry: Mapping[str, Any]) -> dict[str, Any]:
    """Those of its architecture under the preset, with the entry's own on top."""
    return params.get("settings", entry["arch"], params.preset) | (entry.get("settings") or {})


def named_in_only(params: Params) -> list[str]:
    only = params.values.get("only") or []
    return only if isinstance(only, list) else [only]


def switched_on(params: Params) -> Entries:
    """Those under `only`, with their twins and members; without it, those that are enabled."""
    models = params.get("models")
    names = set(named_in_only(params))
    if names:
        twins = blind_twins(models)
        for name in list(names):
            names.update(members_of(models[name]), [twins.get(name, name)])
    else:
        for name, entry in models.items():
            enabled = entry.get("enabled", True)
            if params.preset in enabled if isinstance(enabled, list) else enabled:
                names.add(name)
    return {name: entry for name, entry in models.items() if name in names}


def switched_off(params: Params, name: str) -> list[str]:
    """The entries that must be switched on, or added, before this model can run."""
    needs, running = [name, *members_of(params.get("models", name))], switched_on(params)
    return [one for one in needs if one not in running]


def why_not(params: Params, name: str, task: Task) -> str | None:
    off = switched_off(params, name)
    if name in off:
        return "it is switched off"
    if off:
        state = "switched off" if off[0] in params.get("models") else "not in params.yaml"
        return f"its member {off[0]} is {state}"
    return task.obstacle(Grounding(params.get("models", name, "grounding")))


def running_models(params: Params, task: Task) -> Entries:
    return {n: entry for n, entry in params.get("models").items() if not why_not(params, n, task)}
