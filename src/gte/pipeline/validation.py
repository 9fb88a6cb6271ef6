"""Checking all of `params.yaml`, so that a slip costs seconds and not a night's training."""

import torch
from pydantic import NonNegativeInt, field_validator

from gte.core.archives import is_clutter
from gte.core.console import note
from gte.core.errors import UserError
from gte.core.params import FILE, Params, Section, unknown
from gte.core.runtime.device import idle_gpu_warning, use_device
from gte.data.corpus.prepare import DataSettings
from gte.data.swaps import AuditSettings
from gte.pipeline.model_validation import check_models
from gte.pipeline.regress import Tolerances
from gte.scoring.tagging.wordnet import wordnet_folder
from gte.training.steps import uses_bfloat16
from gte.vision.backbone import BackboneSettings
from gte.vision.networks import check_classifier
from gte.vision.regions import RegionSettings
from gte.vision.siglip import SiglipSettings


class Preset(Section):
    seeds: list[NonNegativeInt]
    data: DataSettings
    features: BackboneSettings
    regions: RegionSettings
    audit: AuditSettings = AuditSettings()
    siglip: SiglipSettings = SiglipSettings()

    @field_validator("seeds", mode="before")
    @classmethod
    def _distinct(cls, seeds: object) -> object:
        numbers = isinstance(seeds, list) and all(type(seed) is int for seed in seeds)
        if not (isinstance(seeds, list) and numbers and 0 < len(seeds) == len(set(seeds))):
            raise ValueError("write a list of different whole numbers, such as [0, 1, 2]")
        return seeds


def _check_dataset(params: Params) -> None:
    paths = params.paths
    if paths.dataset == "published" or "/" in paths.dataset or paths.dataset.startswith("."):
        raise UserError(
            f'"{paths.dataset}" cannot name a dataset.',
            "Give its parent folder as data_root; reports/published is the paper's.",
            FILE,
        )
    if not paths.data_root.is_dir():
        remedy = "Set it to the folder that holds the dataset's folder."
        raise UserError(f"data_root, {paths.data_root}, is not a folder.", remedy, FILE)
    if not paths.source.is_dir():
        folders = (f.name for f in sorted(paths.data_root.iterdir()) if f.is_dir())
        raise unknown("dataset", paths.dataset, (name for name in folders if not is_clutter(name)))


def read_device(params: Params) -> tuple[torch.device, str | None]:
    """The device, which has the chosen precision; and a warning if a GPU would stay idle."""
    device = use_device(params.get("device"))
    uses_bfloat16(params.get("precision"), device)
    return device, idle_gpu_warning() if params.get("device") == "auto" else None


def read_preset(params: Params) -> Preset:
    preset = params.section(Preset, "presets", params.preset)
    check_classifier(preset.features.network, preset.features.weights)
    preset.regions.check_network()
    preset.siglip.check_network()
    return preset


def validate(params: Params) -> None:
    check_models(params)
    _check_dataset(params)
    _ = params.threads  # Reading it checks it.
    device, warning = read_device(params)
    if warning:
        note(f"warning: the run will use the CPU. {warning}")
    if device.type == "cpu" and params.preset == "paper":
        note(
            "warning: preset paper is about to run on the CPU, where all of V-SNLI takes weeks; "
            "`gte doctor` estimates it. Use a GPU, or -S preset=laptop."
        )
    read_preset(params)
    wordnet_folder(params.get("wordnet"))
    for name in params.get("tolerances"):
        params.section(Tolerances, "tolerances", name)
