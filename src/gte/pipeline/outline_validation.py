"""The checks of `params.yaml` that need no PyTorch: its keys, its entries and the chosen model."""

import re
from collections.abc import Collection
from typing import Any

from pydantic import field_validator

from gte.core.errors import UserError
from gte.core.params import FILE, Params, Section, parse, unknown
from gte.core.schema import Grounding
from gte.models import ensemble
from gte.pipeline.model_choice import ENSEMBLE, named_in_only, switched_off

KEYS = (
    *("dataset", "preset", "model", "only"),
    *("data_root", "device", "threads", "precision", "wordnet"),
)
SECTIONS = ("tolerances", "presets", "models", "settings")
_NAME = re.compile(r"\w[\w.-]*")  # Names become paths, and a model's is an argument of a command.


class Entry(Section):
    """`features` and `foils` tell DVC, which cannot derive them, what to make first."""

    arch: str
    grounding: Grounding
    features: str
    foils: str
    enabled: bool | list[str] = True  # or the presets in which it runs
    settings: dict[str, Any] | None = None  # overrides for this model alone

    @field_validator("enabled", mode="before")
    @classmethod
    def _is_a_switch(cls, value: object) -> object:
        if not isinstance(value, bool | list):
            raise ValueError("write true, false, or a list of presets such as [laptop]")
        return value


def require_among(valid: Collection[str], what: str, *names: object) -> None:
    for name in names:
        if name not in list(valid):  # It may be a list, which cannot be hashed.
            raise unknown(what, name, valid)


def _check_keys(params: Params) -> None:
    """`-S +key=value` adds any key, and one that nothing reads must not pass in silence."""
    require_among((*KEYS, *SECTIONS), "setting", *params.values)
    for key in (*KEYS, *SECTIONS):
        if not isinstance(params.get(key), dict) and key in SECTIONS:
            raise UserError(f"{key} holds no settings.", "Restore it from git.", FILE)
    presets = params.get("presets")
    whole = [name for name, one in presets.items() if isinstance(one, dict) and "data" in one]
    require_among(whole, "preset", *presets, params.preset)
    require_among(params.get("models"), "model", str(params.get("model")))


def _check_entry(params: Params, name: str) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise UserError(f'"{name}" cannot name a model.', "Use letters, digits, - and _.", FILE)
    entry = params.section(Entry, "models", name)
    if isinstance(entry.enabled, list):
        require_among(params.get("presets"), f"preset in models.{name}.enabled", *entry.enabled)
    if entry.arch == ENSEMBLE:
        parse(ensemble.Settings, entry.settings or {}, f"models.{name}.settings")


def _check_chosen(params: Params) -> None:
    name = params.get("model")
    off = switched_off(params, name)
    if not off or named_in_only(params):  # `only` need not name it; `headline` then says so.
        return
    require_among(params.get("models"), f"member of {name}", *off)
    switches = " ".join(f"-S models.{one}.enabled=true" for one in off)
    cause = f"{name} is switched off." if name in off else f"{name} needs {off[0]}, which is off."
    raise UserError(cause, f"Switch it on with: dvc exp run {switches} -S model={name}", FILE)


def check_outline(params: Params) -> None:
    _check_keys(params)
    models = params.get("models")
    for name in models:
        _check_entry(params, name)
    require_among(models, "model under only", *named_in_only(params))
    _check_chosen(params)
