"""`gte score`."""

from argparse import Namespace

from gte.cli.outcomes import load_outcomes
from gte.cli.output import show
from gte.scoring.bootstrap import estimate
from gte.scoring.chance import failure_to_learn
from gte.scoring.results import score_of


def score(arguments: Namespace) -> None:
    (outcomes,) = load_outcomes(arguments, arguments.predictions)
    runs = len(outcomes.seeds)
    over = f", mean ± standard deviation of {runs} runs" if runs > 1 else ""
    lines = [f"Accuracy (%) on {arguments.split} of {arguments.data}{over}, with 95% intervals"]
    labels = ("overall", *outcomes.labels)
    width = max(map(len, labels))
    for label in labels:
        if len(part := outcomes.of_class(label)):
            one = estimate(part.right, part.pairs["image_id"])
            spread = "" if one.sd is None else f" ± {one.sd:.2f}"
            interval = f"[{one.low:.2f}, {one.high:.2f}]"
            figures = f"{one.mean:6.2f}{spread}  {interval:<17}{one.n:>7,} pairs"
            lines.append(f"{label:<{width}} {figures}")
    result = score_of(outcomes)
    if result.get("f1") is not None:
        lines.append(f"{outcomes.f1_name}: {result['f1']:.2f}")
    if result.get("log_loss") is not None:
        lines.append(f"Log loss: {result['log_loss']:.4f}")
    if runs > 1:
        lines.append("The intervals include the spread between seeds.")
    else:
        lines.append("This is one run, so the intervals are about this checkpoint alone.")
    if failure := failure_to_learn(outcomes, arguments.split.startswith("hard")):
        lines.append(f"The model {failure}.")
    show(arguments, result, "\n".join(lines))
