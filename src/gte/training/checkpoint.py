"""A training run's state after an epoch, in one file that is replaced whole."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from gte.core.files import replacing

_GROUPS = ("weights", "best", "optimiser")


@dataclass(frozen=True)
class Epoch:
    epoch: int
    learning_rate: float
    train_loss: float
    train_accuracy: float
    dev_loss: float
    dev_accuracy: float


@dataclass
class Checkpoint:
    history: list[Epoch] = field(default_factory=list)
    weights: dict[str, Tensor] = field(default_factory=dict)
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights that did best on dev
    optimiser: dict[str, Tensor] = field(default_factory=dict)
    seconds: float = 0  # that the epochs took

    @property
    def epochs_since_best(self) -> int:
        """A tie in accuracy goes to the lower loss."""
        best = max(self.history, key=lambda epoch: (epoch.dev_accuracy, -epoch.dev_loss))
        return len(self.history) - best.epoch

    def write(self, path: Path) -> None:
        tensors = {
            f"{group}:{name}": tensor.cpu().clone()
            for group in _GROUPS
            for name, tensor in getattr(self, group).items()
        }
        history = json.dumps([asdict(epoch) for epoch in self.history])
        with replacing(path) as partial:
            partial.write_bytes(save(tensors, {"history": history, "seconds": str(self.seconds)}))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        with safe_open(path, "pt") as file:
            checkpoint = cls([Epoch(**epoch) for epoch in json.loads(file.metadata()["history"])])
            checkpoint.seconds = float(file.metadata()["seconds"])
            for key in file.keys():  # noqa: SIM118 (it is not a mapping)
                group, name = key.split(":", 1)
                getattr(checkpoint, group)[name] = file.get_tensor(key).clone()
        return checkpoint
