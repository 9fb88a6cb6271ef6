"""The multiplications and additions in the matrix products that a model's equations need.

Only real tokens count, never padding, and nothing is subtracted for work that the fast path shares.
"""

from typing import Any

import numpy as np
from workload import VECTOR_WIDTH, Workload

from gte.core.schema import LABELS, Grounding
from gte.models.bimpm import MATCHED, H, I, P

VGG16 = 30.93e9  # for one picture, up to the second fully connected layer
_LETTERS = 4  # in the average word
Counts = tuple[Any, Any]  # multiply-adds on trained inputs, and on inputs that need no gradient


def _lstm(inputs: int, width: int) -> int:
    return 4 * width * (inputs + width)


def _fusing(work: Workload, s: Any, p: np.ndarray, h: np.ndarray) -> Counts:
    grounding, w, image = work.spec.grounding, s.width, work.image_shape[-1]
    gates = 2 if work.spec.arch == "vqa" else 1
    tokens = h + p * grounding.reads_premise
    dense = gates * (3 + grounding.reads_premise) * w * w + w * len(LABELS)
    trained = tokens * _lstm(VECTOR_WIDTH, w) + dense
    fused = grounding.reads_image + (grounding is Grounding.BOTH)
    if work.spec.arch == "lstm":
        return trained + fused * w * w, image * w
    regions = work.image_shape[0]
    return trained + fused * (
        4 * w * w + 2 * image * w + regions * (image + w)
    ), regions * image * 2 * w


def _esim(work: Workload, s: Any, p: np.ndarray, h: np.ndarray) -> Counts:
    w = s.width
    per_token = 2 * _lstm(VECTOR_WIDTH, w) + 8 * w * w + 2 * _lstm(w, w)
    return (p + h) * per_token + 3 * p * h * 2 * w + 8 * w * w + w * len(LABELS), 0


def _bimpm(work: Workload, s: Any, p: np.ndarray, h: np.ndarray) -> Counts:
    w, k, word = s.context_width, s.perspectives, VECTOR_WIDTH + s.character_width
    length: dict[str, Any] = {P: p, H: h, I: work.image_shape[0]}
    matched = MATCHED[work.spec.grounding]
    streams = [name for pair in matched for name in pair]
    per_token = _LETTERS * _lstm(s.character_inputs, s.character_width) + 2 * word * word
    total = (h + p * (P in streams)) * (per_token + 2 * _lstm(word, w))
    for a, b in matched:  # two directions of: all pairs, and 9 products for each position
        total = total + 2 * w * (length[a] * length[b] * (k + 3) + 9 * k * (length[a] + length[b]))
    for name in set(streams):
        total = total + length[name] * 2 * _lstm(streams.count(name) * 8 * k, s.aggregation_width)
    aggregated = len(set(streams)) * 2 * s.aggregation_width
    return total + aggregated**2 // 2, length[I] * work.image_shape[-1] * w


def operations_per_pair(work: Workload, rows: np.ndarray, training: bool) -> float:
    count = {"lstm": _fusing, "vqa": _fusing, "esim": _esim, "bimpm": _bimpm}[work.spec.arch]
    trained, fixed = count(work, work.spec.settings, *work.examples.lengths[:, rows])
    # The backward pass repeats a product for the weights' gradient, and again for the input's.
    return 2 * float(np.mean(3 * trained + 2 * fixed if training else trained + fixed))
