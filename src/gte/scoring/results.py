"""What `gte score` and `gte compare` return."""

from statistics import mean
from typing import Any

from gte.scoring.bootstrap import estimate
from gte.scoring.comparison import compare
from gte.scoring.outcomes import Outcomes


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
