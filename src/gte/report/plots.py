"""The reports' figures. They draw the tables' cells, and the pages hold their captions."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gte.audit.result import Effect
from gte.audit.study import Study
from gte.core.files import replacing
from gte.report.accuracy_tables import confusion_cell, implausible_mark
from gte.report.audit_tables import SWAPS, effect_cell
from gte.report.leaderboard import summary_rows
from gte.report.paper import VISUAL
from gte.report.table import BLANK, Cell, title_of
from gte.report.tag_tables import tag_accuracy_table
from gte.scoring.chance import chance
from gte.scoring.intervals import bounds_text

WIDTH, COLUMN = 7.0, 3.2  # inches: both columns of a paper, and one
BLUE, _ORANGE, _GREEN, _RED, _PINK = sns.color_palette("colorblind", 5)
# Shape repeats colour.
_LOOKS = ((BLUE, "o"), (_ORANGE, "s"), (_GREEN, "^"), ("black", "D"), (_RED, "X"), (_PINK, "v"))
_MOST_CLASSES = 3
_GAIN = "Gain from the right image, in points of accuracy"
STYLE = {
    **sns.axes_style("whitegrid"),
    **sns.plotting_context("paper", font_scale=0.9),
    "font.sans-serif": ["DejaVu Sans"],  # matplotlib's own, so every machine draws alike
    "text.parse_math": False,  # A dollar sign in a name stays one.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}
Series = Mapping[str, Sequence[Cell]]  # by the name in the legend, a cell for each row


def _panels(count: int, height: float, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(1, count, sharey=sharey, squeeze=False)[0])


def dots(axes: Axes, rows: Sequence[str], series: Series, gains: bool = False) -> None:
    """A row of dots with intervals for each of `rows`. `gains` get a line at zero."""
    step = min(0.2, 0.9 / len(series))
    for number, (name, cells) in enumerate(series.items()):
        if all(cell is BLANK for cell in cells):
            continue
        numbers = [(c.value, c.details.get("ci_low"), c.details.get("ci_high")) for c in cells]
        value, low, high = np.array(numbers, dtype=float).T
        y = np.arange(len(rows)) + step * (number - (len(series) - 1) / 2)
        colour, marker = _LOOKS[number]
        axes.hlines(y, low, high, color=colour, linewidth=1)
        axes.plot(value, y, marker, color=colour, markersize=3.5, label=name)
    for row in range(0, len(rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)
    if gains:
        axes.axvline(0, color="0.3", linewidth=0.8, zorder=1)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)


def _chance_line(axes: Axes, study: Study) -> None:
    level = chance(next(iter(study.outcomes.values()))["test"])
    axes.axvline(level, color="0.3", linewidth=0.8, linestyle="--", zorder=1, label="Chance")


def _by_split(study: Study, models: Sequence[str], splits: Mapping[str, Series]) -> Figure | None:
    if not splits:
        return None
    figure, row = _panels(len(splits), 1 + 0.36 * len(models), sharey=True)
    for axes, (split, series) in zip(row, splits.items(), strict=True):
        dots(axes, list(map(title_of, models)), series)
        axes.set(title=split.capitalize(), xlabel="Accuracy (%)")
        if split == "test":
            _chance_line(axes, study)
    return figure


def summary(study: Study) -> Figure | None:
    if not (rows := summary_rows(study)):
        return None
    figure = Figure((COLUMN, 0.9 + 0.22 * len(rows)), layout="constrained")
    axes = figure.subplots()
    series = {name: [cells[name] for cells in rows.values()] for name in ("Image", "Blind")}
    dots(axes, list(map(title_of, rows)), series)
    _chance_line(axes, study)
    axes.set_xlabel("Test accuracy (%)")
    return figure


def accuracy(study: Study) -> Figure | None:
    classes = study.labels if len(study.labels) <= _MOST_CLASSES else ()
    splits = {}
    for split in ("test", "hard"):
        if any(models := [study.get(model, split) for model in study.outcomes]):
            splits[split] = {
                label.capitalize(): [Cell.accuracy(own and own.of_class(label)) for own in models]
                for label in (*classes, "overall")
            }
    return _by_split(study, list(study.outcomes), splits)


def foils(study: Study) -> Figure | None:
    models = [m for m in study.outcomes if study.get(m, "test_foil") or study.get(m, "hard_foil")]
    splits = {
        split: {
            "Original image": [Cell.accuracy(study.get(m, split)) for m in models],
            "Foil": [Cell.accuracy(study.get(m, f"{split}_foil")) for m in models],
            "Blind twin": [
                BLANK if m in study.unlike_twin else Cell.accuracy(study.twin_on(m, split))
                for m in models
            ],
        }
        for split in ("test", "hard")
        if study.runs(models, f"{split}_foil")
    }
    return _by_split(study, models, splits)


def audit(study: Study) -> Figure | None:
    audits = list(study.audits.values())
    if not audits or "random" not in audits[0].swaps:
        return None
    series = {
        title: [effect_cell(audit.swaps.get(name)) for audit in audits]
        for name, title in SWAPS.items()
    }
    figure, (axes,) = _panels(1, 1.4 + 0.5 * len(audits))
    rows = [f"{title_of(model)}\n{audit.verdict}" for model, audit in study.audits.items()]
    dots(axes, rows, series, gains=True)
    axes.set(title=f"{audits[0].split}".capitalize(), xlabel=_GAIN)
    return figure


def _confusion_text(cell: Cell, mark: str) -> str:
    if not cell.details:
        return mark
    interval = cell.details["share_ci_low"], cell.details["share_ci_high"]
    return f"{mark}{cell.details['share']:.0f}%\n{bounds_text(interval, 0)}"


def confusion(study: Study) -> Figure | None:
    by_model = {f"{m}_hi": hard for m in VISUAL if (hard := study.get(f"{m}_hi", "hard"))}
    if not by_model or len(study.labels) > len(_LOOKS):
        return None
    labels, shape = study.labels, (len(study.labels),) * 2
    figure, row = _panels(len(by_model), 2.7, sharey=True)
    names = [label.capitalize() for label in labels]
    short = [name if len(name) < 8 else name[:6] + "." for name in names]
    for axes, (model, outcomes) in zip(row, by_model.items(), strict=True):
        cells = {(g, p): confusion_cell(outcomes, g, p) for g in labels for p in labels}
        shares = np.array([cell.details.get("share") for cell in cells.values()], dtype=float)
        texts = np.array([_confusion_text(c, implausible_mark(*key)) for key, c in cells.items()])
        table = pd.DataFrame(shares.reshape(shape), names, short)
        sns.heatmap(
            table, vmin=0, vmax=100, cmap="Blues", annot=texts.reshape(shape), fmt="", cbar=False,
            linewidths=1, ax=axes,
        )  # fmt: skip
        axes.set(title=title_of(model), xlabel="Prediction")
        axes.tick_params(labelrotation=0)
    row[0].set_ylabel("Gold label")
    return figure


def tags(study: Study) -> Figure | None:
    if not (parts := tag_accuracy_table(study).printed_panels):
        return None
    figure, row = _panels(len(parts), 1.3 + 0.28 * max(len(part.rows) for part in parts))
    for axes, part in zip(row, parts, strict=True):
        names, blind, visual = zip(*part.rows, strict=True)
        rows = [f"{name} ({cell.details['n']})" for name, cell in zip(names, blind, strict=True)]
        dots(axes, rows, dict(zip(part.headings[1:], (blind, visual), strict=True)))
        axes.set(title=part.name, xlabel="Accuracy (%)")
    return figure


def training(study: Study) -> Figure | None:
    if not (histories := {model: log for model, log in study.histories.items() if len(log)}):
        return None
    columns = min(5, len(histories))
    rows = -(-len(histories) // columns)
    figure = Figure((WIDTH, 0.8 + 1.4 * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for axes, (model, history) in zip(grid, histories.items(), strict=False):
        for split, colour, line in (("train", _ORANGE, "--"), ("dev", BLUE, "-")):
            sns.lineplot(
                history, x="epoch", y=f"{split}_accuracy", errorbar=("pi", 100), color=colour,
                linestyle=line, marker=".", markeredgewidth=0, label=split.capitalize(),
                legend=False, ax=axes,
            )  # fmt: skip
        axes.set(title=textwrap.fill(title_of(model), 18), xlabel="Epoch", ylabel="")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    for axes in grid[len(histories) :]:
        axes.remove()
    figure.supylabel("Accuracy (%)", size=STYLE["axes.labelsize"])
    return figure


def save(figure: Figure, file: Path, source: str, columns: int = 6) -> None:
    """As PNG and PDF, under its first panel's legend. Each file records which data made it."""
    handles, names = figure.axes[0].get_legend_handles_labels()
    if names:
        figure.legend(handles, names, loc="outside upper center", ncols=columns, frameon=False)
    file.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(f"{file}.png", dpi=150, metadata={"Software": None, "Description": source})
    figure.savefig(f"{file}.pdf", metadata={"CreationDate": None, "Subject": source})


def write_plots(study: Study, folder: Path) -> None:
    with replacing(folder) as partial, rc_context(STYLE):
        partial.mkdir()
        for draw in (summary, accuracy, foils, audit, confusion, tags, training):
            if figure := draw(study):
                save(figure, partial / draw.__name__, study.source)


def _legible(title: str, number: int) -> str:
    """The plot's font lacks some scripts, such as Chinese, and would draw boxes."""
    drawn = font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap()
    if all(ord(character) in drawn for character in title):
        return textwrap.fill(title, 42)
    return f"Row {number} of the table of groups"


def plot_gains(
    parts: Mapping[str, Mapping[str, Effect]], legend: Mapping[str, str], about: str, stem: Path
) -> None:
    """One model's audit. `parts` holds each row's effects by condition, the whole first."""
    rows = [
        f"{_legible(title[:70], row)} ({next(iter(effects.values())).n:,})"
        for row, (title, effects) in enumerate(parts.items())
    ]
    series = {legend[name]: [effect_cell(own[name]) for own in parts.values()] for name in legend}
    with rc_context(STYLE):
        figure, (axes,) = _panels(1, 1.2 + 0.14 * max(3, len(legend)) * len(parts))
        dots(axes, rows, series, gains=True)
        axes.set_xlabel(f"{_GAIN}, with 95% intervals")
        save(figure, stem, about, columns=3)
