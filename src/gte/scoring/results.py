"""What `gte score` and `gte compare` return."""

from collections.abc import Mapping
from statistics import mean
from typing import Any

import numpy as np

from gte.scoring.bootstrap import estimate
from gte.scoring.comparison import compare, p_by_image
from gte.scoring.outcomes import Outcomes
from gte.scoring.significance import holm


def score_of(outcomes: Outcomes) -> dict[str, Any]:
    overall = estimate(outcomes.right, outcomes.pairs["image_id"])
    interval = [round(overall.low, 4), round(overall.high, 4)]
    sd = None if overall.sd is None else round(overall.sd, 4)
    return {**outcomes.score(), "ci": interval, "runs": overall.runs, "sd": sd}


def _name_of(a: Outcomes, b: Outcomes, seed_a: str, seed_b: str) -> str:
    """Of two runs that are set side by side."""
    if len(b.seeds) in (1, len(a.seeds)):
        return seed_a
    return seed_b if len(a.seeds) == 1 else f"{seed_a} and {seed_b}"


def comparison_of(a: Outcomes, b: Outcomes) -> dict[str, Any]:
    found = compare(a, b)
    change, seeds = found.difference, [_name_of(a, b, *two) for two in found.seeds]
    runs = zip(seeds, found.only_a, found.only_b, found.p_values, strict=True)
    return {
        "only_a": mean(found.only_a),
        "only_b": mean(found.only_b),
        "difference": round(change.mean, 4),
        "ci": [round(change.low, 4), round(change.high, 4)],
        "p_value": found.p_value,
        "sd": change.sd,
        "n": len(a),
        "a": a.score(),
        "b": b.score(),
        "runs": [
            dict(zip(("seed", "only_a", "only_b", "p_value"), run, strict=True)) for run in runs
        ],
    }


def comparisons_within(
    a: Outcomes, b: Outcomes, masks: Mapping[tuple[str, str], np.ndarray]
) -> dict[tuple[str, str], dict[str, Any]]:
    """Each group's, with `p_holm`: its p after Holm's correction for the number of groups."""
    found = {name: comparison_of(a.where(keep), b.where(keep)) for name, keep in masks.items()}
    if len(a.seeds) == len(b.seeds) == 1:
        for name, keep in masks.items():
            found[name]["p_value"] = p_by_image(a, [b], keep)
    adjusted = holm([one["p_value"] for one in found.values()])
    return {name: found[name] | {"p_holm": p} for name, p in zip(found, adjusted, strict=True)}
