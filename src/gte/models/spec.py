"""A model's entry in `params.yaml`, resolved to an architecture and its settings."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from gte.errors import UserError
from gte.models.base import Architecture, CommonSettings, Inputs
from gte.params import FILE, Params, Section, parse, unknown
from gte.schema import Grounding

_NOT_ARCHITECTURES = ("__init__", "base", "spec")


class Entry(Section):
    """`layers`, `features` and `foils` tell DVC, which cannot derive them, what a model uses."""

    arch: str
    grounding: Grounding
    layers: str
    features: str
    foils: str
    settings: dict[str, Any] | None = None  # overrides for this model alone


def architectures() -> list[str]:
    files = Path(__file__).parent.glob("*.py")
    return sorted(file.stem for file in files if file.stem not in _NOT_ARCHITECTURES)


def architecture(arch: str) -> ModuleType:
    # `models` in params.yaml is the table of models. A second table in this package would be a
    # dependency of them all, so adding one model would retrain the rest.
    if arch not in architectures():
        raise unknown("arch", arch, architectures())
    return importlib.import_module(f"gte.models.{arch}")


@dataclass(frozen=True)
class Spec:
    arch: str
    grounding: Grounding
    settings: CommonSettings

    @classmethod
    def read(cls, params: Params, name: str) -> "Spec":
        if name not in params.get("models"):
            raise unknown("model", name, params.get("models"))
        entry = params.section(Entry, "models", name)
        module = architecture(entry.arch)
        if entry.grounding not in module.Model.groundings:
            raise unknown(f"models.{name}.grounding", entry.grounding, module.Model.groundings)
        settings = params.section(module.Settings, "settings", entry.arch, params.preset)
        if entry.settings:
            values = settings.model_dump() | entry.settings
            settings = parse(module.Settings, values, f"models.{name}.settings")
        spec = cls(entry.arch, entry.grounding, settings)
        foils = "vector" if entry.grounding.reads_image else "none"
        if (entry.features, entry.foils) != (spec.features, foils):
            raise UserError(
                f"models.{name} names the wrong inputs for grounding {entry.grounding}.",
                f"Set its features to {spec.features} and its foils to {foils}.",
                FILE,
            )
        return spec

    @property
    def features(self) -> str:
        return architecture(self.arch).Model.features if self.grounding.reads_image else "none"

    def build(self, inputs: Inputs) -> Architecture:
        return architecture(self.arch).Model(self.settings, self.grounding, inputs)

    def as_json(self) -> dict[str, Any]:
        settings = self.settings.model_dump(mode="json")
        return {"arch": self.arch, "grounding": self.grounding.value, "settings": settings}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Spec":
        settings = architecture(stored["arch"]).Settings.model_validate(stored["settings"])
        return cls(stored["arch"], Grounding(stored["grounding"]), settings)
