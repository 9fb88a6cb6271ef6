"""`gte score`."""

from collections.abc import Sequence
from pathlib import Path

from gte.cli.output import Output, printable
from gte.data.examples import counted
from gte.data.groups import group_masks, groups_by
from gte.scoring.chance import failure_to_learn
from gte.scoring.intervals import bounds_text, estimate
from gte.scoring.outcomes import UNPARSED
from gte.scoring.results import score_of
from gte.scoring.selection import Selection


def score(selection: Selection, predictions: Path, by: Sequence[str]) -> Output:
    answered = selection.side_by_side(predictions)
    examples, outcomes = answered.examples, answered.outcomes("a")
    runs, result = len(outcomes.seeds), score_of(outcomes)
    over = f", mean ± standard deviation of {runs} runs" if runs > 1 else ""
    lines = [f"Accuracy (%) on the {examples.title}{over}, with 95% intervals"]
    parts = {label: outcomes.of_class(label) for label in ("overall", *outcomes.classes)}
    for (column, value), keep in group_masks(groups_by(examples, by), outcomes.pairs).items():
        parts[printable(f"{column}: {value}")] = part = outcomes.where(keep)
        result.setdefault("by", {}).setdefault(column, {})[value] = score_of(part)
    parts = {title: part for title, part in parts.items() if len(part)}
    for title, part in parts.items():
        accuracy = estimate(part.right, part.pairs)
        spread = "" if accuracy.sd is None else f" ± {accuracy.sd:.2f}"
        figures = f"{accuracy.mean:6.2f}{spread}  {bounds_text(accuracy.ci):<17}"
        count, noun = counted(len(part), examples.noun).split()
        lines.append(f"{title:<{max(map(len, parts))}} {figures}{count:>7} {noun}")
    if UNPARSED in result:
        lines.append(f"Replies that name no answer, and count as wrong: {result[UNPARSED]:,}")
    if groups := outcomes.about_groups():
        lines.append(groups)
    if result.get("f1") is not None:
        lines.append(f"{outcomes.f1_name}: {result['f1']:.2f}")
    if result.get("log_loss") is not None:
        lines.append(f"Log loss: {result['log_loss']:.4f}")
    if runs > 1:
        lines.append("The intervals include the spread between seeds.")
    else:
        lines.append("This is one run, so the intervals are about this checkpoint alone.")
    if failure := failure_to_learn(outcomes, examples.split == "hard"):
        lines.append(f"The model {printable(failure)}.")
    return result, "\n".join(lines)
