"""Checking all of `params.yaml`, so that a slip costs seconds and not a night's training."""

import ast
import re
from pathlib import Path

from pydantic import NonNegativeInt, field_validator

from gte.analysis.regress import Tolerances
from gte.data.text import is_clutter
from gte.data.vsnli import DataSettings
from gte.data.wordnet import wordnet_folder
from gte.device import use_device
from gte.errors import UserError
from gte.models.spec import Entry, Spec, architecture, architectures
from gte.params import FILE, Params, Section, unknown
from gte.training.steps import uses_bfloat16
from gte.vision.backbone import BackboneSettings
from gte.vision.networks import check_classifier
from gte.vision.regions import RegionSettings

KEYS = ("dataset", "preset", "model", "data_root", "device", "precision", "wordnet")
SECTIONS = ("tolerances", "presets", "models", "settings")
SHARED_LAYERS = (
    "dropout",
    "encoders",
    "masked",
    "stepwise",
)  # Every model's stages depend on these.
_NAME = re.compile(r"\w[\w.-]*")  # Names become paths, and a model's is an argument of a command.


class Preset(Section):
    seeds: list[NonNegativeInt]
    data: DataSettings
    features: BackboneSettings
    regions: RegionSettings

    @field_validator("seeds", mode="before")
    @classmethod
    def _distinct(cls, seeds: object) -> object:
        numbers = isinstance(seeds, list) and all(type(seed) is int for seed in seeds)
        if not (isinstance(seeds, list) and numbers and 0 < len(seeds) == len(set(seeds))):
            raise ValueError("write a list of different whole numbers, such as [0, 1, 2]")
        return seeds


def _own_layers(arch: str) -> set[str]:
    source = Path(str(architecture(arch).__file__)).read_text(encoding="utf-8")
    imports = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom))
    modules = {str(node.module).rpartition(".") for node in imports}
    return {name for package, _, name in modules if package == "gte.layers"} - set(SHARED_LAYERS)


def _check_model(params: Params, name: str) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise UserError(f'"{name}" cannot name a model.', "Use letters, digits, - and _.", FILE)
    Spec.read(params, name)
    entry = params.section(Entry, "models", name)
    own = _own_layers(entry.arch)
    if own - {entry.layers}:
        raise UserError(
            f"models.{name}.layers is {entry.layers}, and {entry.arch}.py imports "
            f"{' and '.join(sorted(own))}, so DVC would miss an edit there.",
            f"Import one file of gte.layers beside {', '.join(SHARED_LAYERS)}, and name it.",
            FILE,
        )


def _check_dataset(params: Params) -> None:
    paths = params.paths
    if paths.dataset == "published" or "/" in paths.dataset or paths.dataset.startswith("."):
        raise UserError(
            f'"{paths.dataset}" cannot name a dataset.',
            "Give its parent folder as data_root; reports/published is the paper's.",
            FILE,
        )
    if not paths.data_root.is_dir():
        raise UserError(f"data_root, {paths.data_root}, is not a folder.", "Correct it.", FILE)
    if not paths.source.is_dir():
        folders = (f.name for f in sorted(paths.data_root.iterdir()) if f.is_dir())
        raise unknown("dataset", paths.dataset, (name for name in folders if not is_clutter(name)))


def validate(params: Params) -> None:
    for key in params.values:
        if key not in (*KEYS, *SECTIONS):
            raise unknown("setting", key, (*KEYS, *SECTIONS))
    for key in (*KEYS, *SECTIONS):
        if not isinstance(params.get(key), dict) and key in SECTIONS:
            raise UserError(f"{key} holds no settings.", "Restore it from git.", FILE)
    for key, valid in (("preset", "presets"), ("model", "models")):
        if str(params.get(key)) not in params.get(valid):
            raise unknown(key, params.get(key), params.get(valid))
    for arch in params.get("settings"):
        if arch not in architectures():
            raise unknown("architecture under settings", arch, architectures())
    _check_dataset(params)
    uses_bfloat16(params.get("precision"), use_device(params.get("device")))
    preset = params.section(Preset, "presets", params.preset)
    check_classifier(preset.features.network, preset.features.weights)
    preset.regions.check_network()
    wordnet_folder(params.get("wordnet"))
    for name in params.get("tolerances"):
        params.section(Tolerances, "tolerances", name)
    for name in params.get("models"):
        _check_model(params, name)
