"""Tables 5, 6 and 9 to 14: accuracy by class, with foils, and without the premise."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

from gte.audit.study import Study
from gte.core.schema import LABELS
from gte.report.gaps import describe_stand_ins, hard_notes, left_out
from gte.report.table import BLANK, Cell, Panel, Row, Table, legend_of, title_of
from gte.scoring.comparison import compare
from gte.scoring.intervals import estimate
from gte.scoring.outcomes import Outcomes
from gte.scoring.seeds import scope_of
from gte.scoring.stand_ins import concentration

# The blind model that the paper sets beside each visual one, whether or not it is a fair twin.
PAPER_PAIRINGS = {
    **dict.fromkeys(("v_lstm", "v_lstm_both", "vqa", "vqa_both"), "lstm"),
    **dict.fromkeys(("v_bimpm", "v_bimpm_both"), "bimpm"),
    **dict.fromkeys(("v_lstm_hi", "vqa_hi", "v_bimpm_hi"), "lstm_h"),
}
_E, _C, _ = LABELS


def implausible_mark(gold: str, predicted: str) -> str:
    """A model that sees the image should never take a true hypothesis for a false one."""
    return "*" if {gold, predicted} == {_E, _C} else ""


def implausible_legend(labels: Sequence[str]) -> list[str]:
    return ["* marks implausible errors."] if {_E, _C} <= set(labels) else []


def _notes(study: Study, models: Collection[str], *splits: str) -> list[str]:
    """What a table lacks, and how many runs it shows. It names no model that was not asked for."""
    if study.pairs["hard"].empty and splits[0] == "hard":
        return ["Missing: a hard split."]
    notes = left_out(study, models)
    ran = [(model, split) for model in models if model in study.outcomes for split in splits]
    if absent := [f"{title_of(m)} on {split}" for m, split in ran if not study.get(m, split)]:
        notes.append(f"Missing: predictions of {', '.join(absent)}.")
    shown = [(title_of(m), len(own.seeds)) for m, split in ran if (own := study.get(m, split))]
    if not (runs := dict(shown)):
        return notes or ["Missing: this table's models, of which none ran."]
    if several := [f"{count} for {model}" for model, count in runs.items() if count > 1]:
        same = len(set(runs.values())) == 1
        counts = f"{max(runs.values())} runs" if same else f"runs: {', '.join(several)}"
        notes.append(f"± gives the mean and standard deviation over {counts}.")
    return [*notes, scope_of(*(count for _, count in shown))]


def stand_in_notes(study: Study, wanted: Iterable[tuple[str, str]]) -> list[str]:
    """How few the foils of these models and splits are."""
    return describe_stand_ins(
        ("Foils", split, model, stand_ins)
        for model, split in wanted
        if (foiled := study.get(model, f"{split}_foil")) and (stand_ins := concentration(foiled))
    )


def _by_class(study: Study, model: str, split: str, against: tuple[str, str] | None) -> list[Cell]:
    """A column of accuracies, with each one's change from a model and split among its details."""
    cells, outcomes = [], study.get(model, split)
    for label in (*study.labels, "overall"):
        part = outcomes and outcomes.of_class(label)
        cell = Cell.accuracy(part)
        if part and against and study.get(*against):
            other, same_runs = study.baseline_on(*against), against[0] == model
            comparison = compare(part, other.of_class(label), same_runs) if other else None
            cell = cell.with_change(comparison)
        cells.append(cell)
    return cells


def _class_rows(study: Study, columns: Sequence[Sequence[Cell]]) -> list[Row]:
    return list(zip(map(str.capitalize, (*study.labels, "overall")), *columns, strict=True))


def _accuracy_panel(study: Study, split: str, models: Mapping[str, str], name: str = "") -> Panel:
    columns = [_by_class(study, m, split, (PAPER_PAIRINGS.get(m, ""), split)) for m in models]
    return Panel(["Class", *models.values()], _class_rows(study, columns), name)


def _instead_of(study: Study, models: Sequence[str]) -> list[str]:
    """The visual models that ran, if none of the paper's did, as on data without premises."""
    return [] if set(models) & set(study.visual) else study.visual


def accuracy_table(study: Study, name: str, split: str, papers: Sequence[str]) -> Table:
    others = [m for own in _instead_of(study, papers) for m in (study.twins.get(own), own) if m]
    models = {model: title_of(model) for model in (*papers, *others)}
    present = [model for model in models if study.get(model, split)]
    caption = " ".join([f"Accuracy (%) on the {split} split.", *legend_of(present)])
    notes = _notes(study, models, split)
    if split == "hard":
        notes += hard_notes(study, models)
    if paired := [m for m in present if study.baseline_on(PAPER_PAIRINGS.get(m, ""), split)]:
        pairings = ", ".join(f"{title_of(m)} against {title_of(PAPER_PAIRINGS[m])}" for m in paired)
        notes.append(
            f"The CSV's changes follow the paper's pairings ({pairings}), in which the two models "
            "may differ by more than the image."
        )
    return Table(name, caption, [_accuracy_panel(study, split, models)], notes)


def foil_table(study: Study, name: str, papers: Sequence[str]) -> Table:
    models, columns = [*papers, *_instead_of(study, papers)], []
    for model in models:
        *foiled, overall = _by_class(study, model, "hard_foil", (model, "hard"))
        if "change" in overall.details:
            overall = replace(overall, text=f"{overall.text} ({overall.details['change']:+z.2f})")
        columns += [_by_class(study, model, "hard", None), [*foiled, overall]]
    headings = product(map(title_of, models), ("Original", "Foil"))
    notes = _notes(study, models, "hard", "hard_foil")
    return Table(
        name,
        "Accuracy (%) on the hard split with each pair's own image, and with the least similar "
        "test image as its foil. As in the paper, parentheses hold the change that the foil makes.",
        [Panel(["Class", *headings], _class_rows(study, columns))],
        [*notes, *stand_in_notes(study, product(models, ["hard"]))],
    )


def confusion_cell(outcomes: Outcomes | None, gold: str, predicted: str) -> Cell:
    """A count, with its share of the gold class among the details."""
    if outcomes is None:
        return BLANK
    code = outcomes.labels.index
    count = outcomes.confusion()[:, code(gold), code(predicted)].mean()
    part = outcomes.of_class(gold)
    if not len(part):
        return Cell.count(0)
    share = estimate(part.predicted == code(predicted), part.pairs)
    low, high = share.low, share.high
    return Cell.count(float(count), share=share.mean, share_ci_low=low, share_ci_high=high)


def confusion_table(study: Study, name: str, families: Sequence[str]) -> Table:
    models = {f"{family}_hi": title_of(family) for family in families}
    rows: list[Row] = []
    # The paper's order is alphabetical, with the right answer first.
    for gold in sorted(study.labels):
        for predicted in (gold, *sorted(set(study.labels) - {gold})):
            cells = [confusion_cell(study.get(model, "hard"), gold, predicted) for model in models]
            marked = implausible_mark(gold, predicted) + predicted.capitalize()
            rows.append([gold.capitalize(), marked, *cells])
    caption = [
        "Hypothesis and image without the premise [H+I], on the hard split: accuracy (%) and "
        "confusion counts.",
        *implausible_legend(study.labels),
    ]
    confusions = Panel(["Class", "Prediction", *models.values()], rows, "Confusion")
    panels = [_accuracy_panel(study, "hard", models, "Accuracy"), confusions]
    return Table(name, " ".join(caption), panels, _notes(study, models, "hard"))
