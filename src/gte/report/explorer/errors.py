"""One model's errors, or the pairs on which two models differ, as records, a table and CSV."""

import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from gte.data.corpus.find_images import short_name
from gte.data.examples import each_example
from gte.report.render import csv_text
from gte.scoring.marking import Answered
from gte.scoring.outcomes import Outcomes

Record = dict[str, Any]
SIDES = ("a", "b")


def most_confident_first(outcomes: Outcomes) -> np.ndarray:
    """The pairs' positions, by the probability that the first run gives its own answer.

    Ties, and all pairs if there are no probabilities, keep the dataset's order.
    """
    positions = np.arange(len(outcomes))
    if outcomes.probabilities is None:
        return positions
    answers = outcomes.predicted[0].clip(max=len(outcomes.labels) - 1)  # Open ones have none.
    confidence = outcomes.probabilities[0, positions, answers]
    return np.argsort(-confidence, kind="stable")


def stand_ins(outcomes: Outcomes) -> list[str | None]:
    """For each pair, the image that the model saw, if that was not the pair's own."""
    pairs = outcomes.pairs
    if "shown" not in pairs:
        return [None] * len(pairs)
    known = set(pairs["image_id"])

    def is_own(shown: str, own: str) -> bool:
        if shown in known:
            return shown == own
        # A prediction file may give the same image under another folder.
        return short_name(PurePosixPath(shown).name) == short_name(PurePosixPath(own).name)

    both = zip(pairs["shown"].fillna("").tolist(), pairs["image_id"].tolist(), strict=True)
    return [shown if shown and not is_own(shown, own) else None for shown, own in both]


def _listed(sides: Sequence[Outcomes]) -> np.ndarray:
    """The positions of the examples to list, the first model's most confident answers first."""
    first, last = sides[0], sides[-1]
    differs = (first.predicted[0] != last.predicted[0]) | (first.right[0] != last.right[0])
    order = most_confident_first(first)
    return order[(first.right[0] < 1 if len(sides) == 1 else differs)[order]]


def _answers(answered: Answered, side: str, files: Mapping[str, str]) -> list[Record]:
    outcomes, answers = answered.outcomes(side), []
    replies = answered.replies(side, outcomes)
    for position, shown in enumerate(stand_ins(outcomes)):
        probabilities = None
        if outcomes.probabilities is not None:
            own = outcomes.probabilities[0, position].tolist()
            probabilities = dict(zip(outcomes.classes, own, strict=False))
        answer = {
            "prediction": answered.prediction(outcomes.predicted[0, position]),
            "probabilities": probabilities,
            "shown_image": None if shown is None else files.get(shown, shown),
            "mark": float(outcomes.right[0, position]),
        }
        answers.append(answer | ({"reply": replies[position]} if answered.has_replies else {}))
    return answers


def records(answered: Answered, files: Mapping[str, str]) -> list[Record]:
    """Of the conditions a and b. `files` has the path of each image that is a file, by its id."""
    sides = {side: answered.outcomes(side) for side in SIDES if side in answered.by_condition}
    examples = each_example(sides["a"].pairs)
    answers = {side: _answers(answered, side, files) for side in sides}
    return [
        {
            "pair_id": examples[position].pair_id,
            "premise": examples[position].premise or None,
            "hypothesis": examples[position].with_options,
            "image": files.get(examples[position].image_id),
            "gold": examples[position].label,
            **{side: own[position] for side, own in answers.items()},
        }
        for position in _listed(list(sides.values()))
    ]


def _printable(text: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    characters = " ".join(text.split())
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in characters)


def as_table(pairs: Sequence[Record], outcomes: Sequence[Outcomes], are_pairs: bool) -> str:
    """A line of columns for each answer, with the pair's sentences and picture beneath."""
    labels = {label: _printable(label) for label in outcomes[0].classes}
    width = max(map(len, ["answer", *labels.values()]))
    has_probabilities = any(one.probabilities is not None for one in outcomes)
    columns = labels if has_probabilities else {}

    def line(rank: str, gold: str, side: str, answer: str, cells: Mapping[str, str]) -> str:
        start = f"{rank:>4}  {gold:<{width}}  {side.upper():<2}{answer:<{width}}"
        rest = (cells.get(label, "").rjust(max(5, len(name))) for label, name in columns.items())
        return "  ".join([start, *rest]).rstrip()

    context, text = ("premise", "hypothesis") if are_pairs else ("hint", "question")
    lines = [line("", "gold", "", "answer", columns)]
    for rank, pair in enumerate(pairs, 1):
        details = {context: pair["premise"], text: pair["hypothesis"], "image": pair["image"]}
        for side in SIDES[: len(outcomes)]:
            answer = pair[side]
            cells = {label: f"{p:.3f}" for label, p in (answer["probabilities"] or {}).items()}
            start = (str(rank), _printable(pair["gold"])) if side == "a" else ("", "")
            name = side if len(outcomes) > 1 else ""
            lines.append(line(*start, name, _printable(answer["prediction"]), cells))
            details[f"{side.upper()} replied"] = answer.get("reply", "")[:500]
            details[f"{side.upper()} saw"] = answer["shown_image"]
        details["pair" if are_pairs else "id"] = pair["pair_id"]
        lines += [f"      {name:<12}{_printable(text)}" for name, text in details.items() if text]
        lines.append("")
    return "\n".join(lines)


def as_csv(pairs: Sequence[Record], outcomes: Sequence[Outcomes]) -> str:
    shared, labels = ["pair_id", "premise", "hypothesis", "image", "gold"], outcomes[0].classes
    sides = SIDES[: len(outcomes)]
    own = ["prediction", *(f"p_{label}" for label in labels), "shown_image"]
    own += ["reply"] * (labels != outcomes[0].labels)
    rows = [shared + [f"{side}_{name}" for side in sides for name in own]]
    for pair in pairs:
        row = [pair[name] or "" for name in shared]
        for side in sides:
            answer, chances = pair[side], pair[side]["probabilities"]
            row.append(answer["prediction"])
            row += [f"{chances[label]:.7g}" if chances else "" for label in labels]
            row.append(answer["shown_image"] or "")
            row += [answer["reply"]] if "reply" in answer else []
        rows.append(row)
    return csv_text(rows)
