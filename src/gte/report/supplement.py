"""Tables beyond the paper's: every model, and each visual model's gain and loss with its tests."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from statistics import fmean

from gte.audit.study import Study
from gte.core.schema import LABELS
from gte.report.accuracy_tables import stand_in_notes
from gte.report.audit_tables import audit_tables
from gte.report.gaps import INTERVALS, hard_notes, left_out, scope_note, twin_notes
from gte.report.leaderboard import leaderboard, summary
from gte.report.table import BLANK, Cell, Panel, Row, Table, legend_of, title_of
from gte.scoring.comparison import compare
from gte.scoring.outcomes import Outcomes
from gte.scoring.seeds import RUNS_AT_HAND, scope_of
from gte.scoring.significance import holm
from gte.scoring.tagging.tags import IMAGE_ONLY

Contrast = tuple[list[str], Outcomes | None, Outcomes | None]  # a row's labels, A and B
_GAIN_COLUMNS = ("Gain", "Helped", "Hurt")


def _models(study: Study) -> Table:
    splits = [split for split in ("dev", "test", "hard") if study.runs(study.outcomes, split)]
    rows: list[Row] = [
        [title_of(model), *(Cell.accuracy(study.get(model, s)).with_interval() for s in splits)]
        for model in study.outcomes
    ]
    panel = Panel(["Model", *map(str.capitalize, splits)], rows)
    key = " ".join([INTERVALS, scope_note(study, study.outcomes), *legend_of(study.outcomes)])
    notes = [key, *left_out(study, study.left_out)]
    return Table("models", "Overall accuracy (%) of every model.", [panel], notes)


def _further_scores(study: Study) -> Iterator[Table]:
    """The usual measures for data such as Quora's."""

    def cell(value: float | None, decimals: int) -> Cell:
        return BLANK if value is None else Cell.words(f"{value:.{decimals}f}")

    tests = {model: splits["test"] for model, splits in study.outcomes.items()}
    if study.labels != LABELS and tests:
        rows: list[Row] = [
            [title_of(m), cell(test.f1(), 2), cell(test.log_loss(), 4)] for m, test in tests.items()
        ]
        columns = ["Model", f"{next(iter(tests.values())).f1_name} (%)", "Log loss"]
        yield Table("scores", "F1 and log loss on the test split.", [Panel(columns, rows)])


def _contrasts(
    table: Table, columns: list[str], contrasts: Iterable[Contrast], same_runs: bool = False
) -> Iterator[Table]:
    """The table with a row for each A against B that exists, if any. Holm's family is the table."""
    if not (present := [(labels, a, b) for labels, a, b in contrasts if a and b]):
        return
    comparisons = [compare(a, b, same_runs) for _, a, b in present]
    adjusted = holm([comparison.difference.p_value for comparison in comparisons])
    rows: list[Row] = []
    for (labels, _, _), comparison, p_holm in zip(present, comparisons, adjusted, strict=True):
        gain = Cell.estimate(comparison.difference).with_interval()
        if comparison.difference.mean > 0:
            gain = replace(gain, text=f"+{gain.text}")
        counts = (Cell.count(fmean(only)) for only in (comparison.only_a, comparison.only_b))
        tests = Cell.p(comparison.difference.p_value), Cell.p(p_holm)
        rows.append([*labels, gain, *counts, Cell.percent(comparison.flipped), *tests])
    runs = [len(side.seeds) for _, *sides in present for side in sides]
    key = [INTERVALS, RUNS_AT_HAND if same_runs else scope_of(*runs)]
    if max(runs) > 1:
        key.append("Counts are means over runs, and ± is the standard deviation over seeds.")
    key.append("Holm is p after correction for the number of rows.")
    panel = Panel([*columns, "Answers changed (%)", "p", "Holm"], rows)
    yield replace(table, panels=[panel], notes=[" ".join(key), *table.notes])


def _gains(study: Study) -> Iterator[Table]:
    contrasts: list[Contrast] = [
        ([title_of(m), title_of(twin), split], study.get(m, split), study.twin_on(m, split))
        for split in ("test", "hard")
        for m, twin in study.twins.items()
    ]
    notes = twin_notes(study)
    notes += [f"{why} Those gains are left out." for why in hard_notes(study, study.twins.values())]
    caption = "Does the image help? Each visual model's accuracy minus its twin's."
    columns = ["Model", "Blind twin", "Split", *_GAIN_COLUMNS]
    yield from _contrasts(Table("gains", caption, [], notes), columns, contrasts)


def _gains_by_image(study: Study) -> Iterator[Table]:
    parts, images = study.by_familiarity(), study.pairs["test"]["image_id"]
    if "seen" not in parts:
        return
    contrasts: list[Contrast] = []
    for (model, twin), (name, keep) in product(study.twins.items(), parts.items()):
        own, blind = (study.outcomes[one]["test"].where(keep) for one in (model, twin))
        contrasts.append(([title_of(model), title_of(twin), name], own, blind))
    caption = (
        "The gain on test pairs whose image was seen in training, and on the rest. "
        f"{images[parts['seen']].nunique():,} of the {images.nunique():,} test images were seen."
    )
    table = Table("gains_by_image", caption, [], twin_notes(study))
    yield from _contrasts(table, ["Model", "Blind twin", "Images", *_GAIN_COLUMNS], contrasts)


def _foils(study: Study) -> Iterator[Table]:
    cases = [(model, split) for split in ("test", "hard") for model in study.outcomes]
    caption = (
        "What the right image gains over its foil, in points of accuracy. A foil is an unusual "
        "picture, so a gain may show the foil's harm and not the right image's help."
    )
    table = Table("foils", caption, [], stand_in_notes(study, cases))
    columns = ["Model", "Split", "Gain", "Only original right", "Only foil right"]
    contrasts = (([title_of(m), s], study.get(m, s), study.get(m, f"{s}_foil")) for m, s in cases)
    yield from _contrasts(table, columns, contrasts, same_runs=True)


def _control(study: Study) -> Iterator[Table]:
    tags = study.tags.manual
    if tags is None or IMAGE_ONLY not in tags.names():
        return

    def cell(model: str, split: str) -> Cell:
        own = study.get(model, split)
        return Cell.accuracy(own and own.where(tags.having(IMAGE_ONLY, own.pairs["pair_id"])))

    rows: list[Row] = [
        [title_of(m), title_of(twin), cell(twin, "test"), cell(m, "test"), cell(m, "test_foil")]
        for m, twin in study.twins.items()
    ]
    panel = Panel(["Model", "Twin", "Blind twin", "Own image", "Foil"], rows)
    caption = "Accuracy (%) on the test pairs whose label only the image decides."
    yield Table("control", caption, [panel], stand_in_notes(study, product(study.twins, ["test"])))


def supplement(study: Study) -> list[Table]:
    return [
        leaderboard(study),
        summary(study),
        _models(study),
        *_further_scores(study),
        *_gains(study),
        *_gains_by_image(study),
        *_foils(study),
        *_control(study),
        *audit_tables(study),
    ]
