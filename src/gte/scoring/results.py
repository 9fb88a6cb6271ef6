"""What `gte score` and `gte compare` return."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import mean
from typing import Any

import numpy as np

from gte.scoring.comparison import check_same_pairs, compare, picture_gains, stand_ins_of
from gte.scoring.intervals import Estimate, difference, estimate
from gte.scoring.outcomes import Outcomes
from gte.scoring.significance import mcnemar


def score_of(outcomes: Outcomes) -> dict[str, Any]:
    overall = estimate(outcomes.right, outcomes.pairs)
    interval = [round(end, 4) for end in overall.ci]
    sd = None if overall.sd is None else round(overall.sd, 4)
    return {**outcomes.score(), "ci": interval, "runs": overall.runs, "sd": sd}


def _name_of(a: Outcomes, b: Outcomes, seed_a: str, seed_b: str) -> str:
    """Of two runs that are set side by side."""
    if len(b.seeds) in (1, len(a.seeds)):
        return seed_a
    return seed_b if len(a.seeds) == 1 else f"{seed_a} and {seed_b}"


def _tested(gain: Estimate) -> dict[str, Any]:
    points, *interval = (round(value, 4) + 0 for value in (gain.mean, *gain.ci))
    return {"difference": points, "ci": interval, "p_value": gain.p_value}


def comparison_of(a: Outcomes, b: Outcomes) -> dict[str, Any]:
    """McNemar's test, which takes pairs as independent, is there to quote. It decides nothing."""
    comparison, runs = compare(a, b), []
    by_run = zip(comparison.seeds, comparison.only_a, comparison.only_b, strict=True)
    for seeds, only_a, only_b in by_run:
        alone = compare(a.of_run(seeds[0]), b.of_run(seeds[1])).difference
        counts = {"seed": _name_of(a, b, *seeds), "only_a": only_a, "only_b": only_b}
        runs.append(counts | {"p_value": alone.p_value, "p_mcnemar": mcnemar(only_a, only_b)})
    return {
        "only_a": mean(comparison.only_a),
        "only_b": mean(comparison.only_b),
        **_tested(comparison.difference),
        "p_mcnemar": runs[0]["p_mcnemar"] if len(runs) == 1 else None,
        "sd": comparison.difference.sd,
        "n": len(a),
        "a": a.score(),
        "b": b.score(),
        "runs": runs,
    }


def image_gain_of(
    a: Outcomes, swaps_of_a: Sequence[Outcomes], b: Outcomes, swaps_of_b: Sequence[Outcomes]
) -> dict[str, Any]:
    """A's gain from the right picture minus B's, paired by question, for the runs that were made.

    The two may have had different swaps.
    """
    check_same_pairs(a, *swaps_of_a, b, *swaps_of_b)
    count = len(swaps_of_a) + len(swaps_of_b)
    # Weighted so that the mean over all swaps is half of the difference, which lies within ±1.
    halves = [
        sign * picture_gains(original, swaps).mean(1) * count / len(swaps) / 2
        for sign, original, swaps in ((1, a, swaps_of_a), (-1, b, swaps_of_b))
    ]
    shown = stand_ins_of([*swaps_of_a, *swaps_of_b])
    half = difference(np.concatenate(halves), a.pairs, shown=shown)
    return _tested(replace(half, mean=2 * half.mean, low=2 * half.low, high=2 * half.high))
