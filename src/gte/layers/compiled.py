"""`torch.compile` for multi-perspective matching, which is most of BiMPM's operators.

Dynamo does not trace LSTMs, and the other layers are too short to repay its guards.
"""

import os
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from gte.layers.masked import Masked
from gte.layers.matching import Context, Matching, OneWayMatching

Parts = tuple[Tensor, Tensor, Tensor]  # a context's values, lengths and last state


def _uncached(kind: type) -> Any:
    """Dynamo cannot trace the lock in Python 3.11's `cached_property`."""
    cached = {name: one for name, one in vars(kind).items() if isinstance(one, cached_property)}
    return type(kind.__name__, (kind,), {name: property(one.func) for name, one in cached.items()})


_Context, _Masked = _uncached(Context), _uncached(Masked)


def _from_parts(layer: nn.Module, *both: Parts) -> Any:
    contexts = [_Context(_Masked(values, lengths), last) for values, lengths, last in both]
    return type(layer).forward(layer, *contexts)


def _parts(context: Context) -> Parts:
    """Without its cache, and as copies: Dynamo would compile again for each kind of view."""
    values, lengths, last = context.states.values, context.states.lengths, context.last
    values, last = (x.clone(memory_format=torch.contiguous_format) for x in (values, last))
    for tensor, dimensions in ((values, [0, 1]), (lengths, [0]), (last, [0])):
        torch._dynamo.maybe_mark_dynamic(tensor, dimensions)
    return values, lengths, last


def _forward(layer: nn.Module, compiled: Callable[..., Any], a: Context, b: Context) -> Any:
    if not torch.is_grad_enabled():  # Prediction is too short to repay compiling.
        return type(layer).forward(layer, a, b)
    return compiled(layer, _parts(a), _parts(b))


def compile_matching(model: nn.Module, **options: Any) -> None:
    """In place, and for training alone. `options` are those of `torch.compile`."""
    torch.compiler.reset()  # Dynamo keeps only eight graphs, and an earlier model's would count.
    compiled = torch.compile(_from_parts, **options)
    for layer in model.modules():
        if isinstance(layer, Matching | OneWayMatching):
            layer.forward = partial(_forward, layer, compiled)  # type: ignore[method-assign]


def compile_if_asked(model: nn.Module, device: torch.device) -> None:
    """It needs Triton and a C compiler, and takes minutes, so it is off by default."""
    if device.type == "cuda" and os.getenv("GTE_COMPILE") == "1":
        compile_matching(model)
