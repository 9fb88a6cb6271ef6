"""Adam, with clipping, and with its state as plain tensors."""

from collections import defaultdict

import torch
from torch import Tensor, nn


class Optimiser:
    """Fused Adam for dense weights, and lazy Adam for word embeddings.

    Lazy Adam moves only the rows of a batch's words; plain Adam would go on moving every row
    along its momentum.
    """

    def __init__(self, model: nn.Module, learning_rate: float, clip_norm: float | None) -> None:
        self.clip_norm = clip_norm
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        tables = [part for part in model.modules() if isinstance(part, nn.Embedding)]
        for table in tables:
            table.sparse &= table.weight.device.type != "mps"  # MPS lacks the sparse operations.
        sparse = [table.weight for table in tables if table.sparse and table.weight.requires_grad]
        dense = [weight for weight in self.weights if not any(weight is other for other in sparse)]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.Adam(dense, learning_rate, fused=True)
        ]
        if sparse:
            self.parts.append(torch.optim.SparseAdam(sparse, learning_rate))

    def set_learning_rate(self, learning_rate: float) -> None:
        for part in self.parts:
            part.param_groups[0]["lr"] = learning_rate

    def step(self, loss: Tensor) -> None:
        loss.backward()
        if self.clip_norm is not None:
            self._clip(self.clip_norm)
        for part in self.parts:
            part.step()
            part.zero_grad()

    def _clip(self, limit: float) -> None:
        gradients = []
        for weight in self.weights:
            if weight.grad is not None and weight.grad.is_sparse:
                weight.grad = weight.grad.coalesce()  # A repeated word's rows must be summed first.
                gradients.append(weight.grad.values())
            elif weight.grad is not None:
                gradients.append(weight.grad)
        scale = (limit / (nn.utils.get_total_norm(gradients) + 1e-6)).clamp(max=1)
        torch._foreach_mul_(gradients, scale)

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}/{weight}/{name}": torch.as_tensor(value)
            for number, part in enumerate(self.parts)
            for weight, values in part.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, stored: dict[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor | int]]] = [defaultdict(dict) for _ in self.parts]
        for key, value in stored.items():
            number, weight, name = key.split("/")
            counter = not value.is_floating_point()  # SparseAdam counts steps in a plain integer.
            states[int(number)][int(weight)][name] = int(value) if counter else value
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict({**part.state_dict(), "state": dict(state)})
