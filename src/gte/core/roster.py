"""Which of the models in `params.yaml` run on a dataset, and why the others do not."""

from collections.abc import Mapping
from typing import Any

from gte.artifacts.task import Task
from gte.core.params import Params
from gte.core.schema import Grounding
from gte.core.switches import switched_on

ENSEMBLE = "ensemble"  # the `arch` of an entry that trains nothing
SWITCHED_OFF = "it is switched off"


def members_of(entry: Mapping[str, Any]) -> list[str]:
    return list(entry["settings"]["members"]) if entry["arch"] == ENSEMBLE else []


def switched_off(params: Params, name: str) -> list[str]:
    """The entries that must be switched on, or added, before this model can run."""
    needs = [name, *members_of(params.get("models", name))]
    return [one for one in needs if one not in switched_on(params)]


def obstacle(params: Params, name: str, task: Task) -> str | None:
    if off := switched_off(params, name):
        if name in off:
            return SWITCHED_OFF
        listed = off[0] in params.get("models")
        return f"its member {off[0]} is {'switched off' if listed else 'not in params.yaml'}"
    return task.obstacle(Grounding(params.get("models", name, "grounding")))
