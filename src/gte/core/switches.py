"""Which entries of `params.yaml` are switched on, and which features those need."""

from typing import Any

from gte.core.params import Params

NOT_NEEDED = "No model that is switched on reads these."


def switched_on(params: Params, table: str = "models") -> dict[str, dict[str, Any]]:
    """An entry's `enabled` is true, false, or the presets in which it runs."""

    def is_on(switch: bool | list[str]) -> bool:
        return params.preset in switch if isinstance(switch, list) else switch

    entries = params.values.get(table) or {}
    return {name: entry for name, entry in entries.items() if is_on(entry.get("enabled", True))}


def needed(params: Params, *kinds: str) -> list[str]:
    """Those of `kinds` that a model reads. An entry that names a folder reads all that is in it."""
    named = {entry[key] for entry in switched_on(params).values() for key in ("features", "foils")}
    return [kind for kind in kinds if named & {kind, kind.partition("/")[0]}]
