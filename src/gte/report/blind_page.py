"""The page and the table of `gte audit-data --audits`."""

from collections.abc import Sequence
from typing import Any

from gte.audit.dataset.blind_questions import BlindQuestions
from gte.data.examples import Examples, counted, each_example
from gte.report.escape import markdown
from gte.report.render import csv_text, markdown_grid, paragraphs
from gte.scoring.intervals import interval_text

FLATTERS = (
    "A set that a model's own blind answers chose flatters that model's gain from the picture: the "
    "questions that it gets right without one are gone, lucky guesses included. For a fair figure, "
    "read its row for the set that the other models chose."
)
_SETS = {"before": "All", "after": "Kept", "chosen_by_others": "Chosen by the others"}


def questions_table(examples: Examples, blind: BlindQuestions) -> str:
    rows = [["id", "question", "gold", *(f"blind: {model}" for model in blind.answers), "kept"]]
    for example in each_example(examples.rows[examples.rows["pair_id"].isin(blind.solved.index)]):
        solved = [bool(blind.solved.at[example.pair_id, model]) for model in blind.answers]
        flags = (str(flag).lower() for flag in (*solved, not all(solved)))
        rows.append([example.pair_id, example.with_options, example.label, *flags])
    return csv_text(rows)


def headline(result: dict[str, Any], data: str) -> str:
    solved_by = "; ".join(f"{model} solves {n:,}" for model, n in result["solved_by"].items())
    return (
        f"Of {counted(result['n'], 'questions')} of {data}, every model here solves "
        f"{result['blind_solved']:,} with no picture, which leaves {result['kept']:,}. "
        f"({solved_by}.)"
    )


def blind_page(result: dict[str, Any], data: str, remarks: Sequence[str]) -> str:
    rows = [["Model", "Questions", "n", "Accuracy (%)", "Rank"]]
    rows[0] += ["Gain over no image", "Gain over another image"]
    for model, sets in result["models"].items():
        for name, own in ((name, own) for name, own in sets.items() if own):
            accuracy, *gains = (
                interval_text(own[key]["value"], own[key]["ci"], 1, signed=key != "accuracy")
                for key in ("accuracy", "over_no_image", "over_random")
            )
            rows.append(
                [model, _SETS[name], f"{own['n']:,}", accuracy, str(own.get("rank", "")), *gains]
            )
    parts = [
        f"# Which questions of {markdown(data)} need no picture?",
        markdown(headline(result, data)),
        markdown_grid(rows, [True, True, *[False] * 5]),
        "Accuracy is with the right picture, and brackets hold 95% intervals. A lettered question "
        "counts as solved blind only if it is right under every rotation of its options.",
        FLATTERS if len(result["models"]) > 1 else f"{FLATTERS} Here there is no other model.",
        *map(markdown, remarks),
    ]
    return paragraphs(parts)
