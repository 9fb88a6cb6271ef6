"""Every model in one table: its accuracy, what the image adds, the audit's verdict, its cost."""

from functools import partial

from gte.report.audit_tables import change_cell, filled_panel
from gte.report.data_tables import missing
from gte.report.table import (
    BLANK,
    Cell,
    Table,
    accuracy_cell,
    count_cell,
    text_cell,
    title_of,
    with_interval,
)
from gte.scoring.comparison import compare
from gte.scoring.study import Study


def _gain(study: Study, model: str) -> Cell:
    own, blind = study.get(model, "test"), study.twin_on(model, "test")
    if not (own and blind):
        return BLANK
    found = compare(own, blind).difference
    return change_cell({"change": found.mean, "ci": (found.low, found.high), "n": found.n})


def _cells(study: Study, model: str) -> dict[str, Cell]:
    twin, audit, cost = study.twins.get(model), study.audits.get(model), study.costs.get(model)
    return {
        "Dev": accuracy_cell(study.get(model, "dev")),
        "Test": with_interval(accuracy_cell(study.get(model, "test"))),
        "Hard": with_interval(accuracy_cell(study.get(model, "hard"))),
        "Gain over twin": _gain(study, model),
        "Blind twin": text_cell(title_of(twin)) if twin else BLANK,
        "Audit": text_cell(audit["verdict"]) if audit else BLANK,
        "Parameters": count_cell(cost.parameters, in_words=cost.word_parameters) if cost else BLANK,
    }


def _cost_notes(study: Study) -> list[str]:
    notes = ["Parameters are the trainable ones, word vectors included."]
    for model, cost in study.costs.items():
        notes += [f"{title_of(model)}: {line}" for line in cost.notes]
    return notes if study.costs else []


def _dev(study: Study, model: str) -> float:
    found = study.get(model, "dev")
    return float(found.right.mean()) if found else 0


def best_gains(study: Study) -> list[str]:
    """What the image adds to the visual model that is best on dev, without and with the premise."""
    lines = []
    for paired, case in ((False, "Without the premise"), (True, "With the premise")):
        models = [m for m in study.twins if (m not in study.premise_free) == paired]
        best = max(models, key=partial(_dev, study), default="")
        if _dev(study, best) and (gain := _gain(study, best)) is not BLANK:
            names = f"{title_of(best)} against {title_of(study.twins[best])}"
            lines.append(f"{case}: {gain.text}, for {names}.")
    return lines


def leaderboard(study: Study) -> Table:
    dev = partial(_dev, study)
    rows = [
        ([title_of(m)], _cells(study, m)) for m in sorted(study.outcomes, key=dev, reverse=True)
    ]
    order = ", best on dev first" * any(map(dev, study.outcomes))
    notes = [
        "Brackets hold 95% intervals, by a bootstrap over images; ± is the standard deviation "
        "over seeds. The gain is on test, in points. [H] reads only the hypothesis, [H+I] adds "
        "the image, and [both] grounds P and H.",
        *study.caveats,
        *_cost_notes(study),
        *missing(study, [(model, "test") for model in study.left_out]),
    ]
    panels = [filled_panel(["Model"], rows)] if rows else []
    return Table("leaderboard", f"Accuracy (%) of every model{order}.", panels, notes)
