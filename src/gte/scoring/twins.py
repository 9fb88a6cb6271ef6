"""The models that a visual model is compared with, found from their entries in `params.yaml`."""

from collections.abc import Mapping
from typing import Any

from gte.core.schema import Grounding

Entries = Mapping[str, Mapping[str, Any]]
_CONTROL = "shuffle_images"


def _own(entry: Mapping[str, Any]) -> dict[str, Any]:
    return entry.get("settings") or {}


def _nearest(models: Entries, name: str, arch: str, grounding: str) -> list[str]:
    """The models of that kind, controls aside, whose own settings are most like `name`'s."""
    own = _own(models[name])

    def unlike(theirs: dict[str, Any]) -> tuple[int, int]:
        same = [own.get(key) == theirs.get(key) for key in {*own, *theirs} - {_CONTROL}]
        return -same.count(True), same.count(False)

    apart = {
        other: unlike(_own(entry))
        for other, entry in models.items()
        if (entry["arch"], entry["grounding"]) == (arch, grounding)
        and not _own(entry).get(_CONTROL)
    }
    return [other for other, distance in apart.items() if distance == min(apart.values())]


def blind_twins(models: Entries) -> dict[str, str]:
    """The blind model of the same architecture that reads the same text, or else the LSTM's."""
    twins = {}
    for name, entry in models.items():
        grounding = Grounding(entry["grounding"])
        blind = Grounding.NONE if grounding.reads_premise else Grounding.H
        found = _nearest(models, name, entry["arch"], blind) or _nearest(
            models, name, "lstm", blind
        )
        if grounding.reads_image and found:
            twins[name] = found[0]
    return twins


def shuffled_controls(models: Entries) -> dict[str, str]:
    """For each model, the one of its architecture and grounding that trains on shuffled images."""
    return {
        model: name
        for name, entry in models.items()
        if _own(entry).get(_CONTROL)
        for model in _nearest(models, name, entry["arch"], entry["grounding"])
    }
