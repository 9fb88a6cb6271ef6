"""Rewriting the `params.yaml` of release 0.1, 0.2 or 0.3 in the present form."""

import shutil
from pathlib import Path
from typing import Any

from dvc.utils.serialize import dumps_yaml

from gte.core.files import sha256, write_text
from gte.core.params import is_outdated, read_yaml

_HEADING = "# docs/settings.md explains every setting.\n"
_ADDED_KEYS = {"only": None, "threads": 1}  # `-S` can set only a key that the file has.
_HIDDEN = "most training images were hidden, so a model could fail to learn from them"
_HARMFUL_DEFAULTS = (  # of preset laptop
    ("bimpm", "image_dropout", 0.8, 0.0, _HIDDEN),
    ("esim", "image_dropout", 0.8, 0.0, _HIDDEN),
    ("esim", "learning_rate", 0.004, 0.001, "V-ESIM could stop learning in its first epoch"),
)


def _written_out(value: Any) -> Any:
    """A copy in which no two keys share an object, so that it is dumped without aliases."""
    if isinstance(value, dict):
        return {key: _written_out(inner) for key, inner in value.items()}
    return list(value) if isinstance(value, list) else value


def _replace_harmful_defaults(values: dict[str, Any]) -> list[str]:
    """Only where release 0.3's default stands. Any other value is its owner's choice."""
    notes = []
    for arch, key, old, new, harm in _HARMFUL_DEFAULTS:
        laptop = values.get("settings", {}).get(arch, {}).get("laptop", {})
        if laptop.get(key) == old:
            laptop[key] = new
            notes.append(f"settings.{arch}.laptop.{key} is now {new:g}. At {old}, {harm}.")
    return notes


def migrate(file: Path) -> list[str]:
    """Says what it changed. Every other value stays, so the models train as they did."""
    values = _written_out(read_yaml(file))
    if not is_outdated(values):
        return []
    for entry in values["models"].values():
        if isinstance(entry, dict):
            entry.pop("layers", None)
    values.get("settings", {}).pop("ensemble", None)  # Release 0.2's was empty.
    values |= {key: values.get(key, default) for key, default in _ADDED_KEYS.items()}
    notes = _replace_harmful_defaults(values)
    kept = shutil.copy(file, file.with_name(f"params-{sha256(file)[:8]}.yaml.old"))
    write_text(file, _HEADING + dumps_yaml(values))
    return [
        "params.yaml has your values and models, with the shared defaults written out and "
        f"without `layers`. The earlier file, with its comments, is kept as {Path(kept).name}.",
        *notes,
    ]
