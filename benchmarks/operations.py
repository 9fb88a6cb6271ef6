"""The multiplications and additions in the matrix products that a model's equations need.

Only real tokens count, never padding, and nothing is subtracted for work that the fast path shares.
"""

from collections import Counter
from typing import Any

import numpy as np
from workload import VECTOR_WIDTH, Workload

from gte.core.schema import LABELS, Grounding
from gte.models.bimpm import H, I, P, streams

VGG16 = 30.93e9  # for one picture, up to the second fully connected layer
_LETTERS = 4  # in the average word
Counts = tuple[Any, Any]  # multiply-adds on trained inputs, and on inputs that need no gradient


def _lstm(inputs: int, width: int) -> int:
    return 4 * width * (inputs + width)


def _fusing(work: Workload, s: Any, p: np.ndarray, h: np.ndarray) -> Counts:
    grounding, w, image = work.spec.grounding, s.width, work.image_shape[-1]
    gates = 2 if work.spec.arch == "vqa" else 1
    tokens, sentences = (h + p, 2) if grounding.reads_premise else (h, 1)
    dense = gates * (2 + sentences) * w * w + w * len(LABELS)
    trained = tokens * _lstm(VECTOR_WIDTH, w) + dense
    fused = {Grounding.BOTH: 2, Grounding.HYPOTHESIS: 1, Grounding.HI: 1}.get(grounding, 0)
    if work.spec.arch == "lstm":
        return trained + fused * w * w, image * w
    regions = work.image_shape[0]
    per_fusion = 4 * w * w + 2 * image * w + regions * (image + w)
    return trained + fused * per_fusion, regions * image * 2 * w


def _esim(work: Workload, s: Any, p: np.ndarray, h: np.ndarray) -> Counts:
    w = s.width
    per_token = 2 * _lstm(VECTOR_WIDTH, w) + 8 * w * w + 2 * _lstm(w, w)
    return (p + h) * per_token + 3 * p * h * 2 * w + 8 * w * w + w * len(LABELS), 0


def _bimpm(work: Workload, s: Any, p: np.ndarray, h: np.ndarray) -> Counts:
    """In the released form, which preset `paper` has."""
    w, k, word = s.context_width, s.perspectives, VECTOR_WIDTH + s.character_width
    length: dict[str, Any] = {P: p, H: h, I: work.image_shape[0]}
    per_token = _LETTERS * _lstm(s.character_inputs, s.character_width) + 2 * word * word
    tokens = h + p if work.spec.grounding.reads_premise else h
    total = tokens * (per_token + 2 * _lstm(word, w))
    widths: Counter[str] = Counter()
    for a, b in streams(s, work.spec.grounding):
        # Each of two directions has products for all pairs of positions, and for each position.
        pairs, own, theirs = length[a] * length[b], length[a], length[b]
        if I in (a, b):
            total = total + 2 * w * (2 * pairs + k * (8 * own + 1))
            widths[a] += 2 * (3 * k + 2)
        else:
            total = total + 2 * w * ((k + 2) * pairs + k * (9 * own + theirs + 1))
            total = total + word * (pairs + 3 * k * own)
            widths[a] += 2 * (5 * k + 2) + k + 2
    for name, width in widths.items():  # the highway layers
        total = total + length[name] * 2 * width * width
    return total + widths.total() ** 2 // 2, length[I] * work.image_shape[-1] * w


def operations_per_pair(work: Workload, rows: np.ndarray, training: bool) -> float:
    count = {"lstm": _fusing, "vqa": _fusing, "esim": _esim, "bimpm": _bimpm}[work.spec.arch]
    trained, fixed = count(work, work.spec.settings, *work.examples.lengths[:, rows])
    # The backward pass repeats a product for the weights' gradient, and again for the input's.
    return 2 * float(np.mean(3 * trained + 2 * fixed if training else trained + fixed))
