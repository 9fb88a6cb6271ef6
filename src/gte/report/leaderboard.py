"""Every model in one table; and the short form of that table, for a column of a paper."""

from dataclasses import replace
from functools import partial

from gte.audit.study import Study
from gte.report.gaps import INTERVALS, hard_notes, left_out, scope_note, twin_notes
from gte.report.table import BLANK, Cell, Panel, Table, legend_of, title_of
from gte.scoring.chance import chance, failure_to_learn
from gte.scoring.comparison import compare


def dev_accuracy(study: Study, model: str) -> float:
    dev = study.get(model, "dev")
    return float(dev.right.mean()) if dev else 0


def ranked(study: Study) -> list[str]:
    """The models, best on dev first."""
    return sorted(study.outcomes, key=partial(dev_accuracy, study), reverse=True)


def _gain(study: Study, model: str) -> Cell:
    own, blind = study.get(model, "test"), study.twin_on(model, "test")
    if not (own and blind):
        return BLANK
    gain = compare(own, blind).difference
    return Cell.difference(gain.mean, gain.ci, n=gain.n, p_value=gain.p_value)


def _entry(study: Study, model: str) -> dict[str, str | Cell]:
    audit, cost = study.audits.get(model), study.costs.get(model)
    twin = "missing" if model in study.missing_twins else study.twins.get(model)
    return {
        "Model": title_of(model),
        "Dev": Cell.accuracy(study.get(model, "dev")),
        "Test": Cell.accuracy(study.get(model, "test")).with_interval(),
        "Hard": Cell.accuracy(study.get(model, "hard")).with_interval(),
        "Gain over twin": _gain(study, model),
        "Blind twin": Cell.words(title_of(twin)) if twin else BLANK,
        "Audit": Cell.words(audit.verdict) if audit else BLANK,
        "Parameters": Cell.count(cost.parameters, in_words=cost.word_parameters) if cost else BLANK,
    }


def leaderboard(study: Study) -> Table:
    key = [INTERVALS, scope_note(study, study.outcomes)]
    if max(study.runs(study.outcomes), default=1) > 1:
        key.append("± is the standard deviation over seeds.")
    if study.twins:
        key.append("Gains are on test, in points, and are not corrected for the number of models.")
    key += hard_notes(study, study.outcomes)
    if study.costs:
        key.append("Parameters counts the trainable ones, word vectors included.")
    notes = [" ".join([*key, *legend_of(study.outcomes)]), *twin_notes(study)]
    for model, splits in study.outcomes.items():
        if failure := failure_to_learn(splits["test"]):
            notes.append(f"{title_of(model)} {failure}.")
    notes += [f"{title_of(m)}: {line}" for m, cost in study.costs.items() for line in cost.notes]
    notes += [*study.caveats, *left_out(study, study.left_out)]
    order = ", best on dev first" if study.runs(study.outcomes, "dev") else ""
    entries = [_entry(study, model) for model in ranked(study)]
    panels = [Panel.of(entries)] if entries else []
    return Table("leaderboard", f"Accuracy (%) of every model{order}.", panels, notes)


def summary_rows(study: Study) -> dict[str, dict[str, Cell]]:
    """A row for each visual model and its twin, and one for each other blind model."""
    rows = {}
    for model in ranked(study):
        own = Cell.accuracy(study.get(model, "test"))
        if model in study.visual:
            blind = Cell.accuracy(study.twin_on(model, "test"))
            rows[model] = {"Blind": blind, "Image": own, "Gain": _gain(study, model)}
        elif model not in (*study.twins.values(), *study.controls.values()):
            rows[model] = {"Blind": own, "Image": BLANK, "Gain": BLANK}
    return rows


def summary(study: Study) -> Table:
    def short(cell: Cell) -> Cell:
        return cell if cell is BLANK else replace(cell, text=f"{cell.value:.1f}")

    if not study.outcomes:
        return Table("summary", "Test accuracy (%).", [], ["Missing: every model."])
    rows: list[dict[str, str | Cell]] = []
    for model, cells in (by_model := summary_rows(study)).items():
        blind = short(cells["Blind"]) if study.twins else short(cells["Blind"]).with_interval()
        shown = cells | {"Blind": blind, "Image": short(cells["Image"])}
        rows.append({"Model": title_of(model), **shown})
    level = chance(next(iter(study.outcomes.values()))["test"])
    rows.append({"Model": "Chance", "Blind": Cell.percent(level)})
    caption = "Test accuracy (%)."
    if study.visual:
        caption = "Test accuracy (%) of each model's blind twin, and of the model with the image."
    notes = [INTERVALS, scope_note(study, study.outcomes)]
    notes += ["Chance is the score for always giving the commonest label.", *legend_of(by_model)]
    return Table("summary", caption, [Panel.of(rows)], [" ".join(notes), *twin_notes(study)])
