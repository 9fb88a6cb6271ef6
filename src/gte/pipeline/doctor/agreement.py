"""Whether a device computes the CPU's logits and gradients."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from gte.layers.architecture import Architecture
from gte.pipeline.doctor.machine import Check
from gte.pipeline.doctor.trial import FEW_PAIRS, Trial
from gte.training.steps import training_logits

# Rounding can move a maximum, and its gradient with it. TF32 moves a weight's gradient by up to 6%
# and bfloat16 the whole gradient by up to 30%, so only plain float32 can show a small fault.
TOLERANCE, TRAINING_TOLERANCE = 0.02, 0.6
_NEGLIGIBLE = 1e-3  # of the largest norm: a gradient that is zero in theory is only rounding
_LOGITS = "the logits"


@dataclass(frozen=True)
class Difference:
    share: float  # of the norm of the CPU's tensor
    tolerance: float
    where: str


def outcome(
    model: Architecture, trial: Trial, device: torch.device, bfloat16: bool = False
) -> dict[str, Tensor]:
    """The logits and every gradient of a training step without dropout."""
    model = copy.deepcopy(model).to(device).eval()
    for part in model.modules():
        part.training = part is model or isinstance(part, nn.LSTM)
    rows = np.arange(min(FEW_PAIRS, len(trial.pairs)))
    (batch,) = trial.examples(device).batches([rows], device)
    logits = training_logits(model, batch, bfloat16)
    cross_entropy(logits, batch.labels).backward()
    gradients = {
        f"the gradient of {name}": torch.zeros(1) if weight.grad is None else weight.grad.cpu()
        for name, weight in model.named_parameters()
    }
    return {_LOGITS: logits.detach().cpu(), **gradients}


def _whole(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    gradients = [x.flatten() for name, x in tensors.items() if name != _LOGITS]
    return {_LOGITS: tensors[_LOGITS], "the whole gradient": torch.cat(gradients)}


def _largest(
    expected: dict[str, Tensor], actual: dict[str, Tensor], tolerance: float, arithmetic: str
) -> Difference:
    """What is not finite differs infinitely."""
    floor = _NEGLIGIBLE * max(x.norm() for name, x in expected.items() if name != _LOGITS)
    shares = {name: (actual[name] - x).norm() / (x.norm() + floor) for name, x in expected.items()}
    share, name = max((float(x) if x.isfinite() else np.inf, name) for name, x in shares.items())
    return Difference(share, tolerance, f"{name} {arithmetic}")


def differences(trial: Trial, device: torch.device, bfloat16: bool) -> list[Difference]:
    """The largest in plain float32; and in training's precision, where cuDNN may use TF32."""
    model = trial.model()
    expected = outcome(model, trial, torch.device("cpu"))
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        plain = outcome(model, trial, device)
    as_trained = outcome(model, trial, device, bfloat16)
    return [
        _largest(expected, plain, TOLERANCE, "in plain float32"),
        _largest(_whole(expected), _whole(as_trained), TRAINING_TOLERANCE, "as it trains"),
    ]


def check_agreement(by_model: dict[str, list[Difference]]) -> Check:
    gaps = [(name, gap) for name, found in by_model.items() for gap in found]
    wrong = [(name, gap) for name, gap in gaps if gap.share > gap.tolerance]
    worst = max(gaps, key=lambda pair: pair[1].share / pair[1].tolerance)
    listed = "; ".join(
        f"{name} differs from the CPU by {gap.share:.2g} of the norm of {gap.where}, "
        f"where {gap.tolerance} is allowed"
        for name, gap in wrong or [worst]
    )
    if wrong:
        return Check("agreement", False, f"{listed}. Set device: cpu.")
    return Check("agreement", True, f"{len(by_model)} models ran; at worst, {listed}.")
