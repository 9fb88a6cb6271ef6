"""`gte score`."""

from argparse import Namespace

from gte.analysis.bootstrap import estimate
from gte.cli.outcomes import load_outcomes
from gte.cli.output import show
from gte.schema import LABELS


def score(arguments: Namespace) -> None:
    (outcomes,) = load_outcomes(arguments, arguments.predictions)
    runs = len(outcomes.seeds)
    over = f", mean ± standard deviation of {runs} runs" if runs > 1 else ""
    lines = [f"Accuracy (%) on {arguments.split} of {arguments.data}{over}, with 95% intervals"]
    found = {}
    for label in ("overall", *LABELS):
        if len(part := outcomes.of_class(label)):
            one = found[label] = estimate(part.right, part.pairs["image_id"])
            spread = "" if one.sd is None else f" ± {one.sd:.2f}"
            interval = f"[{one.low:.2f}, {one.high:.2f}]"
            lines.append(f"{label:<14}{one.mean:6.2f}{spread}  {interval:<17}{one.n:>7,} pairs")
    overall = found["overall"]
    further = {
        "ci": [round(overall.low, 4), round(overall.high, 4)],
        "runs": runs,
        "sd": overall.sd,
    }
    show(arguments, outcomes.score() | further, "\n".join(lines))
