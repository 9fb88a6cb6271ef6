"""`gte compare`."""

from argparse import Namespace
from statistics import mean

from gte.analysis import comparison
from gte.cli.outcomes import load_outcomes
from gte.cli.output import show


def compare(arguments: Namespace) -> None:
    a, b = load_outcomes(arguments, arguments.a, arguments.b)
    found = comparison.compare(a, b)
    change, seeds = found.difference, max(a.seeds, b.seeds, key=len)
    runs = list(zip(seeds, found.only_a, found.only_b, found.p_values, strict=True))
    result = {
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
    spread = "" if change.sd is None else f" ± {change.sd:.2f} over {len(runs)} runs"
    lines = [
        f"Accuracy (%) on {len(a):,} pairs of {arguments.split} of {arguments.data}",
        f"A  {a.score()['overall']:6.2f}  {arguments.a}",
        f"B  {b.score()['overall']:6.2f}  {arguments.b}",
        f"A - B: {change.mean:+.2f}{spread}, 95% interval [{change.low:.2f}, {change.high:.2f}]",
        *(
            f"Seed {seed}. " * (len(runs) > 1)
            + f"Only A is right on {x:,} and only B on {y:,}: exact McNemar p = {p:.3g}"
            for seed, x, y, p in runs
        ),
    ]
    show(arguments, result, "\n".join(lines))
