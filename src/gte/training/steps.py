"""Optimisation steps: in one process or several, in full or mixed precision."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel

from gte.batching.batch import Batch
from gte.batching.encoded_pairs import EncodedPairs
from gte.core.console import progress
from gte.core.errors import UserError
from gte.core.params import FILE, unknown
from gte.core.runtime.distributed import World
from gte.layers.architecture import CommonSettings
from gte.training.optimiser import Optimiser
from gte.training.spec import Spec

Precision = Literal["auto", "float32", "bfloat16"]
_WIDE = 512


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return bool(features.get("amx_bf16") or features.get("avx512_bf16"))


def uses_bfloat16(precision: str, device: torch.device, spec: Spec | None = None) -> bool:
    """`auto` takes it on CUDA, and on a CPU if it pays for the model of `spec`."""
    if precision not in get_args(Precision):
        raise unknown("precision", precision, get_args(Precision))
    if precision == "bfloat16" and not _has_bfloat16(device):
        cause = f"this {device.type} has no bfloat16 instructions that PyTorch uses."
        raise UserError(cause, "Set precision: auto.", FILE)
    # On a CPU, only large products repay the conversions. docs/speed.md has each model's gain.
    pays = spec and spec.arch in ("lstm", "vqa") and spec.settings.model_dump()["width"] >= _WIDE
    wanted = precision == "bfloat16" or (precision == "auto" and (device.type == "cuda" or pays))
    return bool(wanted) and _has_bfloat16(device)


def training_logits(model: nn.Module, batch: Batch, bfloat16: bool) -> Tensor:
    with torch.autocast("cuda" if batch.labels.is_cuda else "cpu", torch.bfloat16, bfloat16):
        return model(batch).float()


class Stepper:
    def __init__(
        self, model: nn.Module, settings: CommonSettings, world: World, bfloat16: bool = False
    ) -> None:
        self.world, self.bfloat16 = world, bfloat16
        self.optimiser = Optimiser(
            model.to(world.device),
            settings.learning_rate,
            settings.clip_norm,
            settings.lazy_embeddings,
        )
        self.model = DistributedDataParallel(model) if world.size > 1 else model

    def run(self, examples: EncodedPairs, plan: Sequence[np.ndarray], label: str) -> Tensor:
        """One step for each batch of `plan`. Returns the summed loss and the number right.

        Processes divide each batch, so their number changes neither the batch size nor the mean
        gradient. Nothing here reads a value from the device.
        """
        device, size = self.world.device, self.world.size
        shares = [rows[self.world.rank :: size] for rows in plan]
        # Every process must take every step. One with no share takes a pair that weighs nothing.
        taken = (
            share if len(share) else rows[:1] for share, rows in zip(shares, plan, strict=True)
        )
        steps = zip(examples.batches(taken, device), shares, plan, strict=True)
        totals = torch.zeros(2, device=device)
        self.model.train()
        shown = progress(steps, label, "batch", total=len(plan), disable=not self.world.leads)
        for batch, share, rows in shown:
            logits = training_logits(self.model, batch, self.bfloat16)[: len(share)]
            gold = batch.labels[: len(share)]
            loss = cross_entropy(logits, gold, reduction="sum")
            self.optimiser.step(loss * (size / len(rows)))
            totals += torch.stack([loss.detach(), (logits.argmax(1) == gold).sum()])
        return self.world.total(totals)
