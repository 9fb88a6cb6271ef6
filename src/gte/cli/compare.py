"""`gte compare`."""

from argparse import Namespace

from gte.cli.outcomes import load_outcomes
from gte.cli.output import show
from gte.scoring.results import comparison_of


def compare(arguments: Namespace) -> None:
    a, b = load_outcomes(arguments, arguments.a, arguments.b)
    result = comparison_of(a, b)
    runs, (low, high) = result["runs"], result["ci"]
    spread = "" if result["sd"] is None else f" ± {result['sd']:.2f} over {len(runs)} runs"
    lines = [
        f"Accuracy (%) on {len(a):,} pairs of {arguments.split} of {arguments.data}",
        f"A  {result['a']['overall']:6.2f}  {arguments.a}",
        f"B  {result['b']['overall']:6.2f}  {arguments.b}",
        f"A - B: {result['difference']:+.2f}{spread}, 95% interval [{low:.2f}, {high:.2f}]",
    ]
    for run in runs:
        counts = f"Only A is right on {run['only_a']:,} and only B on {run['only_b']:,}"
        lines.append(
            f"Seed {run['seed']}. " * (len(runs) > 1)
            + f"{counts}: exact McNemar p = {run['p_value']:.3g}"
        )
    show(arguments, result, "\n".join(lines))
