"""Trying each model and image network that a study runs: its time, and the room that it needs."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import torch
from huggingface_hub import try_to_load_from_cache

from gte.core.console import progress
from gte.core.params import Params
from gte.core.runtime.distributed import World
from gte.core.runtime.sharing import SHARERS
from gte.core.stored.pretrained import CONFIG, TOKENIZER, WEIGHTS
from gte.data.download.catalogue import PAPER, catalogue
from gte.pipeline.doctor import machine, size
from gte.pipeline.doctor.agreement import Difference, check_agreement, differences
from gte.pipeline.doctor.estimate import ModelTime, Network, model_time, stage_cost
from gte.pipeline.doctor.machine import Check
from gte.pipeline.doctor.shapes import BYTES, row_shapes
from gte.pipeline.doctor.trial import Measured, Trial
from gte.pipeline.model_choice import ENSEMBLE, running_models
from gte.pipeline.model_validation import read_spec
from gte.pipeline.plan import FEATURE_STORES, feature_stages
from gte.pipeline.slots import make_slots
from gte.pipeline.validation import read_preset
from gte.training.spec import Spec
from gte.training.steps import uses_bfloat16

_SECONDS_OF_STEPS = 6  # divided among the models; each takes at least one step
_BYTES_PER_PHOTOGRAPH, _BYTES_PER_PAIR = 130_000, 2_000  # on disk; in a training's memory
_CUDA_CONTEXT = 10**9  # an allowance for each process, with cuDNN's and cuBLAS's work space
_COPIES_IN_A_STEP = 4  # of the weights: themselves, their gradient, and Adam's two moments
_COPIES_IN_A_CHECKPOINT = 4  # the last, the best, and the two moments


def _to_download(spec: Spec) -> str | None:
    values = spec.settings.model_dump()
    if "network" not in values or values.get("weights"):
        return None
    is_cached = isinstance(try_to_load_from_cache(values["network"], WEIGHTS), str)
    return None if is_cached else values["network"]


class Examination:
    """`run` makes the trials and returns the checks; the attributes then hold the times."""

    def __init__(self, params: Params, device: torch.device, jobs: int | None) -> None:
        self.params, self.device, self.preset = params, device, read_preset(params)
        if params.paths.dataset == size.VSNLI:
            self.size = size.of_vsnli()
        else:
            self.size = size.of_folder(params.paths.source, self.preset.data)
        self.shapes = row_shapes(params.get("presets", params.preset), self.size.regions)
        running = running_models(params, self.size.task)
        self.specs = {n: read_spec(params, n) for n in running if running[n]["arch"] != ENSEMBLE}
        self.stages = feature_stages(running)
        self.slots = make_slots(params, jobs)
        # Trainings that advance at full speed together.
        self.lanes = len({slot.get("CUDA_VISIBLE_DEVICES") for slot in self.slots})
        if device.type == "cpu":
            self.lanes = min(len(self.slots), len(make_slots(params, None)))
        self.idle_bytes = psutil.Process().memory_info().rss
        self.features: dict[str, Network] = {}  # by stage
        self.measured: dict[str, Measured] = {}
        self.times: dict[str, ModelTime] = {}
        self.differences: dict[str, list[Difference]] = {}
        self.untimed: dict[str, str] = {}  # models and stages, each with the reason
        self.checks: list[Check] = []

    def run(self) -> list[Check]:
        every_core = torch.get_num_threads()
        torch.set_num_threads(self.params.threads)
        for name in progress(self.specs, "timing", "model"):
            with TemporaryDirectory() as folder, self._attempt(name):
                self._try_model(name, self.specs[name], Path(folder))
        torch.set_num_threads(every_core)
        for stage in self.stages:
            if not (stage == "regions" and self.size.regions):
                with self._attempt(stage):
                    self.features[stage] = stage_cost(stage, self.preset, self.size, self.device)
        if self.differences:
            self.checks.append(check_agreement(self.differences))
        gap = f" That leaves out {', '.join(self.untimed)}." if self.untimed else ""
        room = [self._check_disk(), *(self._check_memory() if self.measured else [])]
        return self.checks + [replace(check, detail=check.detail + gap) for check in room]

    @contextmanager
    def _attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:  # PyTorch's, such as a lack of memory or of a kernel
            cause = str(error).strip().partition("\n")[0]
            self.checks.append(Check(name, False, f"It fails on {self.device}: {cause}"))
            self.untimed[name] = "which failed"

    def _try_model(self, name: str, spec: Spec, folder: Path) -> None:
        if network := _to_download(spec):
            command = f"hf download {network} {WEIGHTS} {CONFIG} {TOKENIZER}"
            self.untimed[name] = f"whose network is not downloaded yet (`{command}`)"
            return
        reads_pieces = self.size.synthetic and hasattr(spec.settings, "network")
        pairs = size.in_whole_pieces(self.size) if reads_pieces else self.size
        trial = Trial(spec, pairs, self.shapes, folder)
        bfloat16 = uses_bfloat16(self.params.get("precision"), self.device, spec)
        repeat_for = _SECONDS_OF_STEPS / max(3, len(self.specs))
        self.measured[name] = trial.measure(World(self.device), bfloat16, repeat_for)
        self.times[name] = model_time(spec, self.measured[name], self.size, self.preset)
        if self.device.type != "cpu":
            self.differences[name] = differences(trial, self.device, bfloat16)

    def _store_bytes(self, kind: str) -> int:
        rows = self.size.text_rows if kind == "siglip/text" else self.size.images
        return BYTES * rows * math.prod(self.shapes[kind])

    def _check_disk(self) -> Check:
        """What is there already does not count. DVC's cache holds a copy of each output."""
        paths, features, downloads = self.params.paths, 0, 0
        models = sum(2 * self.times[n].seeds * one.weight_bytes for n, one in self.measured.items())
        read = [self.params.get("models", name, "features") for name in self.measured]
        for stage in self.stages:
            network = self.features[stage].weight_bytes if stage in self.features else 0
            for kind in FEATURE_STORES[stage]:
                held = sum(file.stat().st_size for file in paths.features(kind).rglob("*"))
                features += 2 * max(0, self._store_bytes(kind) + network - held)
                # A visual model keeps its network.
                models += network * sum(kind.startswith(one.partition("/")[0]) for one in read)
        if paths.dataset == size.VSNLI and not paths.source.is_dir():
            files = (file for name in PAPER for file in catalogue().get(name, {}).values())
            downloads = sum(file.size for file in files) + _BYTES_PER_PHOTOGRAPH * self.size.images
        return machine.disk({"features": features, "models": models, "the dataset": downloads})

    def _check_memory(self) -> Iterator[Check]:
        """A step's gradients take about as much again as what it keeps for them."""
        measured, on_gpu = self.measured.values(), self.device.type == "cuda"
        steps = [_COPIES_IN_A_STEP * m.weight_bytes + 2 * m.activation_bytes for m in measured]
        base = self.idle_bytes + _BYTES_PER_PAIR * self.size.pairs["train"]
        # Writing a checkpoint copies it twice more.
        hosts = [base + 3 * _COPIES_IN_A_CHECKPOINT * m.weight_bytes for m in measured]
        if not on_gpu:
            hosts = [host + step for host, step in zip(hosts, steps, strict=True)]
        yield machine.memory("memory", hosts, len(self.slots), machine.host_memory())
        if on_gpu:
            card, sharers = torch.cuda.mem_get_info()[1], int(self.slots[0].get(SHARERS, 1))
            stores = [self._resident_bytes(self.specs[n], card // sharers) for n in self.measured]
            needs = [_CUDA_CONTEXT + sum(pair) for pair in zip(steps, stores, strict=True)]
            yield machine.memory("GPU memory", needs, sharers, card)

    def _resident_bytes(self, spec: Spec, share: int) -> int:
        kinds = [kind for kind in self.shapes if kind in (spec.features, spec.text_features)]
        sizes = map(self._store_bytes, kinds)
        return sum(one for one in sizes if one < share / 2)  # as `FeatureFeed` decides
