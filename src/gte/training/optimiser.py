"""Adam, with clipping, and with its state as plain tensors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn

from gte.layers.encoders import Words

_BETAS, _EPSILON = (0.9, 0.999), 1e-8


class LazyAdam(torch.optim.Optimizer):
    """Adam that moves only the rows that have a gradient, as `torch.optim.SparseAdam` does.

    It takes dense gradients too, because on a GPU sparse ones make the host wait for their size.
    """

    def __init__(self, tables: Iterable[Tensor], learning_rate: float) -> None:
        super().__init__(tables, {"lr": learning_rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for table in group["params"]:
            state = self.state[table]
            if not state:
                moments = {name: torch.zeros_like(table) for name in ("exp_avg", "exp_avg_sq")}
                state.update(moments, step=torch.zeros(()))
            steps = float(state["step"].add_(1))
            rate = group["lr"] * (1 - _BETAS[1] ** steps) ** 0.5 / (1 - _BETAS[0] ** steps)
            means, squares = state["exp_avg"], state["exp_avg_sq"]
            if table.grad.is_sparse:
                gradient = table.grad.coalesce()
                rows, values = gradient.indices()[0], gradient.values()
                mean = means.index_select(0, rows).lerp_(values, 1 - _BETAS[0])
                square = squares.index_select(0, rows).lerp_(values.square(), 1 - _BETAS[1])
                means.index_copy_(0, rows, mean)
                squares.index_copy_(0, rows, square)
                table.index_add_(0, rows, mean.div_(square.sqrt_().add_(_EPSILON)).mul_(-rate))
            else:
                used = table.grad.any(1, keepdim=True).to(table.dtype)
                means.lerp_(table.grad, used * (1 - _BETAS[0]))
                squares.lerp_(table.grad.square(), used * (1 - _BETAS[1]))
                table.addcdiv_(means * used, squares.sqrt().add_(_EPSILON), value=-rate)


class Optimiser:
    """Fused Adam; with `lazy`, word vectors get `LazyAdam`, whose cost ignores their number."""

    def __init__(
        self, model: nn.Module, learning_rate: float, clip_norm: float | None, lazy: bool = True
    ) -> None:
        self.clip_norm = clip_norm
        self.rates: Iterator[float] = iter(())  # the learning rates of the coming steps
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        tables = [part.table for part in model.modules() if isinstance(part, Words)]
        for table in tables:
            table.sparse = lazy and table.weight.is_cpu
        by_row = [table.weight for table in tables if lazy and table.weight.requires_grad]
        dense = [weight for weight in self.weights if not any(weight is other for other in by_row)]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.Adam(dense, learning_rate, _BETAS, _EPSILON, fused=True)
        ]
        if by_row:
            self.parts.append(LazyAdam(by_row, learning_rate))

    def set_learning_rate(self, learning_rate: float) -> None:
        for part in self.parts:
            part.param_groups[0]["lr"] = learning_rate

    def step(self, loss: Tensor) -> None:
        if (rate := next(self.rates, None)) is not None:
            self.set_learning_rate(rate)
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
            f"{number}/{weight}/{name}": value
            for number, part in enumerate(self.parts)
            for weight, values in part.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, stored: dict[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [defaultdict(dict) for _ in self.parts]
        for key, value in stored.items():
            number, weight, name = key.split("/")
            states[int(number)][int(weight)][name] = value
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict({**part.state_dict(), "state": dict(state)})
