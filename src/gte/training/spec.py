"""A model's entry in `params.yaml`, resolved to an architecture and its settings."""

import importlib
import posixpath
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import field_validator

from gte.core.errors import UserError
from gte.core.params import FILE, Params, Section, parse, unknown
from gte.core.schema import Grounding
from gte.layers.architecture import Architecture, CommonSettings, Inputs

_NOT_ARCHITECTURES = ("__init__", "ensemble")


class Entry(Section):
    """`layers`, `features` and `foils` tell DVC, which cannot derive them, what a model uses."""

    arch: str
    grounding: Grounding
    layers: str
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


def architectures() -> list[str]:
    files = (Path(__file__).parents[1] / "models").glob("*.py")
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
        if (entry.features, entry.foils) != (spec.watched, foils):
            raise UserError(
                f"models.{name} names the wrong inputs for grounding {entry.grounding}.",
                f"Set its features to {spec.watched} and its foils to {foils}.",
                FILE,
            )
        return spec

    @property
    def features(self) -> str:
        return architecture(self.arch).Model.features if self.grounding.reads_image else "none"

    @property
    def text_features(self) -> str | None:
        return architecture(self.arch).Model.text_features

    @property
    def reads_trees(self) -> bool:
        return architecture(self.arch).Model.reads_trees

    @property
    def watched(self) -> str:
        """The folder of features that holds all that the model reads."""
        kinds = [kind for kind in (self.features, self.text_features) if kind not in (None, "none")]
        return posixpath.commonpath(list(map(str, kinds))) if kinds else "none"

    def seeds(self, params: Params) -> list[int]:
        """The model's own, or else the preset's."""
        return self.settings.seeds or params.get("presets", params.preset, "seeds")

    def build(self, inputs: Inputs) -> Architecture:
        return architecture(self.arch).Model(self.settings, self.grounding, inputs)

    def as_json(self) -> dict[str, Any]:
        settings = self.settings.model_dump(mode="json")
        return {"arch": self.arch, "grounding": self.grounding.value, "settings": settings}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Spec":
        settings = architecture(stored["arch"]).Settings.model_validate(stored["settings"])
        return cls(stored["arch"], Grounding(stored["grounding"]), settings)
