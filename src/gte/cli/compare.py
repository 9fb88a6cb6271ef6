"""`gte compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gte.audit.stored_answers import side_by_side
from gte.cli.output import Output, printable
from gte.core.errors import UserError
from gte.data.conditions import ORIGINAL, is_random
from gte.data.examples import counted
from gte.data.groups import group_masks, groups_by
from gte.scoring.chance import failure_to_learn
from gte.scoring.comparison import NOISE_GAINS_ON_HARD
from gte.scoring.intervals import interval_text
from gte.scoring.marking import Answered
from gte.scoring.outcomes import Outcomes
from gte.scoring.results import comparison_of, image_gain_of
from gte.scoring.seeds import scope_of, spreads_of
from gte.scoring.selection import Selection
from gte.scoring.significance import holm


def _over_runs(outcomes: Outcomes) -> str:
    spreads = spreads_of(outcomes.right.mean(1))
    return f" (± {spreads[0].sd:.2f} over {spreads[0].runs} runs)" if spreads else ""


def _tested(figures: dict[str, Any], p: str = "p_value") -> str:
    return f"{interval_text(figures['difference'], figures['ci'])}, p = {figures[p]:.3g}"


def _image_gain(a: Answered, b: Answered) -> dict[str, Any]:
    swaps_of_a, swaps_of_b = (
        [side.outcomes(name) for name in side.by_condition if is_random(name)] for side in (a, b)
    )
    if not swaps_of_a or not swaps_of_b:
        raise UserError("an audit has no random swaps.", "Compare its files of predictions.")
    return image_gain_of(a.outcomes(ORIGINAL), swaps_of_a, b.outcomes(ORIGINAL), swaps_of_b)


def compare(selection: Selection, first: Path, second: Path, by: Sequence[str]) -> Output:
    audits: list[Answered] = []
    if first.is_dir() or second.is_dir():
        answered, audits = side_by_side([first, second], selection)
    else:
        answered = selection.side_by_side(first, second)
    examples, a, b = answered.examples, answered.outcomes("a"), answered.outcomes("b")
    result = comparison_of(a, b)
    lines = [
        f"Accuracy (%) on {counted(len(a), examples.title)}, with 95% intervals",
        f"A  {result['a']['overall']:6.2f}  {first}{_over_runs(a)}",
        f"B  {result['b']['overall']:6.2f}  {second}{_over_runs(b)}",
        f"A - B: {_tested(result)}",
    ]
    for run in result["runs"]:
        counts = f"Only A is right on {run['only_a']:,} and only B on {run['only_b']:,}"
        if len(result["runs"]) > 1:
            lines.append(f"Seed {run['seed']}. {counts}.")
        else:
            lines.append(f"{counts}: exact McNemar p = {run['p_mcnemar']:.3g}, for reference")
    if audits:
        result["image_gain"] = _image_gain(*audits)
        lines.append(f"A's gain from the right image, minus B's: {_tested(result['image_gain'])}")
    masks = group_masks(groups_by(examples, by), a.pairs)
    parts = [comparison_of(a.where(keep), b.where(keep)) for keep in masks.values()]
    adjusted = holm([part["p_value"] for part in parts])
    for (column, value), part, p_holm in zip(masks, parts, adjusted, strict=True):
        part["p_holm"] = p_holm
        result.setdefault("by", {}).setdefault(column, {})[value] = part
        title = printable(f"{column}: {value}")
        lines.append(f"{title} ({part['n']:,}): {_tested(part, 'p_holm')} after Holm's correction")
    lines.append(scope_of(len(a.seeds), len(b.seeds)))
    if is_hard := examples.split == "hard":
        lines.append(f"{NOISE_GAINS_ON_HARD} If A or B is one, compare on test.")
    for name, outcomes in (("A", a), ("B", b)):
        if failure := failure_to_learn(outcomes, is_hard):
            lines.append(f"{name} {printable(failure)}.")
    return result, "\n".join(lines)
