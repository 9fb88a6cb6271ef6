"""The one training loop: seeded, stopped early on dev, and resumable after any epoch."""

import math
import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from gte.console import note, progress
from gte.data.batches import Examples
from gte.errors import UserError
from gte.models.base import CommonSettings
from gte.params import FILE
from gte.training.checkpoint import Checkpoint, Epoch
from gte.training.optimiser import Optimiser
from gte.training.predict import predict_logits


def seed_torch(*numbers: int) -> None:
    torch.manual_seed(int(np.random.SeedSequence(numbers).generate_state(1)[0]))


def _measure(logits: Tensor, labels: np.ndarray) -> tuple[float, float]:
    """Mean loss, and accuracy in percent."""
    gold = torch.from_numpy(labels)
    right = int((logits.argmax(1) == gold).sum())
    return float(cross_entropy(logits, gold)), 100 * right / len(gold)


@dataclass(frozen=True)
class Trainer:
    settings: CommonSettings
    train: Examples
    dev: Examples
    device: torch.device

    def fit(self, model: nn.Module, seed: int, file: Path, label: str) -> Checkpoint:
        """Train until the settings say stop, carrying on from `file` if it exists."""
        if self.device.type == "cuda":
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True, warn_only=True)
        model.to(self.device)
        optimiser = Optimiser(model, self.settings.learning_rate, self.settings.clip_norm)
        state = Checkpoint()
        if file.exists():
            state = Checkpoint.read(file)
            model.load_state_dict(state.weights)
            optimiser.restore(state.optimiser)
            note(f"{label}: resuming after epoch {len(state.history)}.")
        while not self._finished(state):
            number, started = len(state.history) + 1, time.perf_counter()
            rate = self._learning_rate(state)
            optimiser.set_learning_rate(rate)
            on_train = self._epoch(model, optimiser, (seed, number), f"{label}, epoch {number}")
            on_dev = _measure(predict_logits(model, self.dev, self.device), self.dev.labels)
            if not math.isfinite(on_train[0] + on_dev[0]):
                raise UserError(
                    f"{label}: the loss is not finite in epoch {number}.",
                    "Lower the model's learning_rate, or set its clip_norm.",
                    FILE,
                )
            state.history.append(Epoch(number, rate, *on_train, *on_dev))
            state.weights = {k: v.detach().cpu().clone() for k, v in model.state_dict().items()}
            if state.epochs_since_best == 0:
                state.best = state.weights
            state.optimiser = optimiser.state()
            state.write(file)
            note(
                f"{label}, epoch {number}: loss {on_train[0]:.3f}, dev {on_dev[1]:.2f}%"
                f"{' (best)' if state.epochs_since_best == 0 else ''}, "
                f"{time.perf_counter() - started:.0f} s"
            )
        return state

    def _finished(self, state: Checkpoint) -> bool:
        patience = self.settings.patience or math.inf
        return bool(state.history) and (
            len(state.history) >= self.settings.epochs or state.epochs_since_best >= patience
        )

    def _learning_rate(self, state: Checkpoint) -> float:
        if not state.history:
            return self.settings.learning_rate
        halve = self.settings.halve_on_plateau and state.epochs_since_best > 0
        return state.history[-1].learning_rate / (2 if halve else 1)

    def _epoch(
        self, model: nn.Module, optimiser: Optimiser, seed: tuple[int, int], label: str
    ) -> tuple[float, float]:
        # Seeding each epoch afresh lets a resumed run match an unbroken one.
        seed_torch(*seed)
        batches, outputs = self.train.shuffled(self.settings.batch_size, seed), []
        model.train()
        for rows in progress(batches, label, "batch"):
            logits = model(self.train.batch(rows, self.device))
            gold = torch.from_numpy(self.train.labels[rows]).to(self.device)
            optimiser.step(cross_entropy(logits, gold))
            outputs.append(logits.detach())
        return _measure(torch.cat(outputs).cpu(), self.train.labels[np.concatenate(batches)])
