"""The time of a study's stages, from a little of their work and the dataset's size."""

import math
from dataclasses import dataclass

import torch

from gte.pipeline.doctor.size import Size
from gte.pipeline.doctor.trial import Measured, seconds_for
from gte.pipeline.plan import section_of
from gte.pipeline.validation import Preset
from gte.training.spec import Spec
from gte.vision.backbone import SIDE
from gte.vision.networks import speed_up

_TEXT_PIECES = 64  # SigLIP pads every sentence to these.


@dataclass(frozen=True)
class ModelTime:
    epoch: float  # seconds, with the predictions on dev
    scoring: float  # seconds for one seed's evaluation and audit
    fewest_epochs: int  # if the first is the best
    most_epochs: int
    seeds: int

    @property
    def bounds(self) -> list[float]:
        """The least and the most seconds."""
        epochs = self.fewest_epochs, self.most_epochs
        return [self.seeds * (count * self.epoch + self.scoring) for count in epochs]


def model_time(spec: Spec, measured: Measured, size: Size, preset: Preset) -> ModelTime:
    settings, pairs, audit = spec.settings, size.pairs, preset.audit
    steps = max(1, pairs["train"] / settings.batch_size)
    scored = pairs["dev"] + pairs["test"]
    if spec.reads_image:  # the least and most similar images, three stand-ins, swaps and EMAP
        scored += 5 * pairs["test"] + audit.swaps * (pairs["test"] + pairs["hard"])
        scored += min(audit.emap_examples, pairs["test"]) ** 2
    return ModelTime(
        epoch=steps * measured.step + pairs["dev"] * measured.prediction,
        scoring=scored * measured.prediction,
        fewest_epochs=int(min(settings.epochs, (settings.patience or math.inf) + 1)),
        most_epochs=settings.epochs,
        seeds=len(settings.seeds or preset.seeds),
    )


@dataclass(frozen=True)
class Network:
    seconds: float  # for one input, or for a whole stage
    weight_bytes: int


def _timed(name: str, size: tuple[int, int], batch: int, device: torch.device) -> Network:
    """A network of the same shapes that holds no weights."""
    import timm  # It takes seconds.

    with torch.device("meta"):  # Drawing random weights would take longer than the timing.
        network = timm.create_model(name, num_classes=0)
    network = network.to_empty(device=device).eval()
    for tensor in network.state_dict().values():
        tensor.zero_()
    speed_up(network)
    pixels = torch.rand(batch, *size[::-1], 3, device=device).permute(0, 3, 1, 2)
    with torch.inference_mode():
        network(pixels).cpu()
        seconds = seconds_for(lambda: network(pixels).cpu(), repeat_for=0.5)
    return Network(seconds / batch, sum(weight.nbytes for weight in network.parameters()))


def _timm_name(network: str) -> str:
    if network.startswith("google/siglip-"):  # timm has the same image tower.
        _, model, patch, side, *_ = network.split("-")
        return f"vit_{model}_{patch}_siglip_{side}"
    if network.startswith("timm/"):
        return network.removeprefix("timm/").partition(".")[0]
    return "resnet101" if "101" in network else "resnet50"  # DETR's backbone


def stage_cost(stage: str, preset: Preset, size: Size, device: torch.device) -> Network:
    """The seconds of a whole stage, and the bytes of its network."""
    settings = getattr(preset, section_of(stage))
    name, count, shape = _timm_name(settings.network), float(size.images), (SIDE, SIDE)
    if stage == "regions":
        scale = preset.regions.shorter_side / min(size.picture)
        shape = round(scale * size.picture[0]), round(scale * size.picture[1])
    elif settings is preset.siglip:
        patch, side = (int(part.removeprefix("patch")) for part in name.split("_")[2::2])
        shape = side, side
        if stage == "siglip_text":  # The text tower has layers of the same size.
            count = size.sentences * _TEXT_PIECES / (side // patch) ** 2
    batch = settings.batch_size
    if device.type == "cpu":  # Small pictures need a batch to use it well, and large ones do not.
        batch = max(1, min(batch, 2 * SIDE**2 // (shape[0] * shape[1])))
    one = _timed(name, shape, batch, device)
    return Network(one.seconds * count, one.weight_bytes)
