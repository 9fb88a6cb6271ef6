"""Tables beyond the paper's: every model, and each visual model's gain and loss with its tests."""

from collections.abc import Iterable
from dataclasses import replace

from gte.core.schema import LABELS
from gte.report.audit_tables import audit_tables
from gte.report.data_tables import missing
from gte.report.leaderboard import leaderboard
from gte.report.table import (
    BLANK,
    Cell,
    Panel,
    Row,
    Table,
    accuracy_cell,
    count_cell,
    estimate_cell,
    p_cell,
    plain_columns,
    title_of,
    with_interval,
)
from gte.scoring.comparison import compare
from gte.scoring.outcomes import Outcomes
from gte.scoring.significance import holm
from gte.scoring.study import Study
from gte.tagging.tags import IMAGE_ONLY

_INTERVALS = "Brackets hold 95% intervals, by a bootstrap over images."


def _models(study: Study) -> Table:
    splits = [s for s in ("dev", "test", "hard") if any(s in by for by in study.outcomes.values())]
    rows = [
        Row([title_of(model)], [with_interval(accuracy_cell(study.get(model, s))) for s in splits])
        for model in study.outcomes
    ]
    panel = Panel("", ["Model"], plain_columns(*map(str.capitalize, splits)), rows)
    legend = "[H] reads only the hypothesis, [H+I] adds the image, and [both] grounds P and H."
    return Table(
        "models",
        "Overall accuracy (%) of every model.",
        [panel],
        [_INTERVALS, legend, *missing(study, [(m, "test") for m in study.left_out])],
    )


def _further_scores(study: Study) -> list[Table]:
    """The usual measures for data such as Quora's."""
    tested = {model: found for model in study.outcomes if (found := study.get(model, "test"))}
    if study.labels == LABELS or not tested:
        return []

    def cell(value: float | None, decimals: int) -> Cell:
        return BLANK if value is None else Cell(f"{value:.{decimals}f}", f"{value:.{decimals}f}")

    rows = [
        Row([title_of(m)], [cell(one.f1(), 2), cell(one.log_loss(), 4)])
        for m, one in tested.items()
    ]
    columns = plain_columns(f"{next(iter(tested.values())).f1_name} (%)", "Log loss")
    return [
        Table("scores", "F1 and log loss on the test split.", [Panel("", ["Model"], columns, rows)])
    ]


def _contrasts(
    table: Table,
    stubs: list[str],
    names: tuple[str, str, str],
    contrasts: Iterable[tuple[list[str], Outcomes | None, Outcomes | None]],
) -> list[Table]:
    """A row for each A against B that exists. Holm's family is the table."""
    found = [(labels, compare(a, b)) for labels, a, b in contrasts if a and b]
    rows = []
    for (labels, one), adjusted in zip(found, holm([one.p_value for _, one in found]), strict=True):
        change = estimate_cell(one.difference)
        change = replace(change, text="+" * (one.difference.mean > 0) + change.text)
        counts = (count_cell(sum(only) / len(only)) for only in (one.only_a, one.only_b))
        flipped = Cell(f"{one.flipped:.1f}", one.flipped)
        cells = [with_interval(change), *counts, flipped, p_cell(one.p_value), p_cell(adjusted)]
        rows.append(Row(labels, cells))
    notes = [_INTERVALS, "p is the exact McNemar test's; Holm corrects for this table's rows."]
    if any(len(one.only_a) > 1 for _, one in found):
        notes.append("Over several runs, counts are means, and p is the largest of the runs'.")
    columns = plain_columns(*names, "Answers changed (%)", "p", "Holm")
    return [replace(table, panels=[Panel("", stubs, columns, rows)], notes=notes)] if rows else []


def _control(study: Study) -> list[Table]:
    tags = study.tags.manual
    if tags is None or IMAGE_ONLY not in tags.names():
        return []

    def cell(model: str, split: str) -> Cell:
        found = study.get(model, split)
        return accuracy_cell(found and found.where(tags.having(IMAGE_ONLY, found.pairs["pair_id"])))

    rows = [
        Row(
            [title_of(m), title_of(twin)],
            [cell(twin, "test"), cell(m, "test"), cell(m, "test_foil")],
        )
        for m, twin in study.twins.items()
    ]
    panel = Panel("", ["Model", "Twin"], plain_columns("Blind twin", "Own image", "Foil"), rows)
    caption = "Accuracy (%) on the test pairs whose label only the image decides."
    return [Table("control", caption, [panel])]


def supplement(study: Study) -> list[Table]:
    cases = [(m, twin, split) for split in ("test", "hard") for m, twin in study.twins.items()]
    gains = _contrasts(
        Table("gains", "Does the image help? Each visual model's accuracy minus its twin's.", []),
        ["Model", "Blind twin", "Split"],
        ("Gain", "Helped", "Hurt"),
        (
            ([title_of(m), title_of(t), s], study.get(m, s), study.twin_on(m, s))
            for m, t, s in cases
        ),
    )
    foils = _contrasts(
        Table("foils", "Does the model look? Accuracy with foils minus that without.", []),
        ["Model", "Split"],
        ("Change", "Only foil right", "Only original right"),
        (([title_of(m), s], study.get(m, f"{s}_foil"), study.get(m, s)) for m, _, s in cases),
    )
    return [
        leaderboard(study),
        _models(study),
        *_further_scores(study),
        *gains,
        *foils,
        *_control(study),
        *audit_tables(study),
    ]
