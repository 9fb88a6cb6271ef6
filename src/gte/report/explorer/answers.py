"""The explorer's page for anyone's answers: a model's under each condition, or two models'."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gte.core.images import picture_size
from gte.core.stored.image_list import Picture
from gte.data.examples import each_example, with_tuples
from gte.data.swaps import BLANK, NO_IMAGE
from gte.report.explorer.page import Model, Page
from gte.scoring.marking import Answered


def answers_page(
    answered: Answered,
    titles: Mapping[str, str],
    files: Mapping[str, Path],
    heading: str,
    source: str,
    start: Mapping[str, str],
) -> Page:
    """Each condition that `titles` names is a model of the page. `files` are by checksum."""
    examples, models = answered.examples, []
    for condition, title in titles.items():
        outcomes = answered.outcomes(condition)
        rows = outcomes.pairs
        if "shown" in rows:
            shown = rows["shown"].replace([NO_IMAGE, BLANK], "")
            pictures = [examples.pictures_of.get(name, (name,)) for name in shown]
            rows = with_tuples(rows.assign(shown=shown), shown_pictures=pictures)
            outcomes = replace(outcomes, pairs=rows)
        models.append(
            Model(condition, title, outcomes, replies=answered.replies(condition, outcomes))
        )
    rows = models[0].own.pairs
    return Page(
        title=heading,
        source=source,
        pairs=rows.assign(hypothesis=[example.with_options for example in each_example(rows)]),
        models=models,
        start=start,
        root=Path(),
        pictures=[
            Picture(checksum, str(file), *picture_size(file, file.read_bytes()), checksum)
            for checksum, file in sorted(files.items())
        ],
        headings=("Premise", "Hypothesis") if examples.are_pairs else ("Hint", "Question"),
    )
