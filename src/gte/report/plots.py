"""The report's figures. Each takes its numbers from the cells that the tables use."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gte.core.files import replacing
from gte.report.accuracy_tables import confusion_cell, is_implausible
from gte.report.audit_tables import SWAPS, change_cell
from gte.report.paper import VISUAL
from gte.report.table import Cell, accuracy_cell, title_of
from gte.report.tag_tables import tag_accuracy_table
from gte.scoring.study import Study

WIDTH = 7.0  # inches: both columns of a paper
_BLUE, _ORANGE, _GREEN = sns.color_palette("colorblind", 3)
_LOOKS = ((_BLUE, "o"), (_ORANGE, "s"), (_GREEN, "^"), ("black", "D"))  # Shape repeats colour.
_BARS = "Bars are 95% intervals, over images."
Plot = tuple[Figure, str] | None  # a figure and its footnote, unless the study lacks its input


def _panels(count: int, height: float, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(1, count, sharey=sharey, squeeze=False)[0])


def _dots(
    axes: Axes, title: str, rows: Sequence[str], series: Mapping[str, Sequence[Cell]]
) -> None:
    """A row of dots with intervals for each of `rows`."""
    offsets = 0.2 * (np.arange(len(series)) - (len(series) - 1) / 2)
    for (name, cells), offset, (colour, marker) in zip(
        series.items(), offsets, _LOOKS, strict=False
    ):
        numbers = [(c.value, c.details.get("ci_low"), c.details.get("ci_high")) for c in cells]
        value, low, high = np.array(numbers, dtype=float).T
        y = np.arange(len(rows)) + offset
        axes.hlines(y, low, high, color=colour, linewidth=1)
        axes.plot(value, y, marker, color=colour, markersize=3.5, label=name)
    for row in range(0, len(rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)
    axes.set_yticks(range(len(rows)), rows)
    axes.set(title=title, xlabel="Accuracy (%)", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="y", visible=False)


def _legend(figure: Figure, axes: Axes) -> None:
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
    )


def _by_split(
    models: Sequence[str], series: Callable[[str], Mapping[str, Sequence[Cell]]]
) -> Figure:
    splits = {s: found for s in ("test", "hard") if (found := series(s))}
    figure, panels = _panels(len(splits), 1.2 + 0.36 * len(models), sharey=True)
    for axes, (split, found) in zip(panels, splits.items(), strict=True):
        _dots(axes, split.capitalize(), [title_of(model) for model in models], found)
    _legend(figure, panels[0])
    return figure


def accuracy(study: Study) -> Plot:
    def series(split: str) -> dict[str, list[Cell]]:
        found = [study.get(model, split) for model in study.outcomes]
        return {
            label.capitalize(): [accuracy_cell(one and one.of_class(label)) for one in found]
            for label in (*study.labels * (len(study.labels) < len(_LOOKS)), "overall")
        }

    return (_by_split(list(study.outcomes), series), _BARS) if study.outcomes else None


def foils(study: Study) -> Plot:
    models = [model for model in study.outcomes if study.get(model, "hard_foil")]

    def series(split: str) -> dict[str, list[Cell]]:
        if not any(study.get(model, f"{split}_foil") for model in models):
            return {}
        return {
            "Original image": [accuracy_cell(study.get(m, split)) for m in models],
            "Foil": [accuracy_cell(study.get(m, f"{split}_foil")) for m in models],
            "Blind twin": [accuracy_cell(study.get(study.twins.get(m, ""), split)) for m in models],
        }

    return (_by_split(models, series), _BARS) if models else None


def audit(study: Study) -> Plot:
    entries = list(study.audits.values())
    if not entries or "random" not in entries[0]["swaps"]:
        return None
    series = {
        title: [change_cell(e["swaps"][name]) for e in entries] for name, title in SWAPS.items()
    }
    figure, (axes,) = _panels(1, 1.4 + 0.4 * len(entries))
    rows = [f"{title_of(model)}\n{entry['verdict']}" for model, entry in study.audits.items()]
    _dots(axes, entries[0]["split"].capitalize(), rows, series)
    axes.axvline(0, color="0.3", linewidth=0.8, zorder=1)
    axes.set_xlabel("Change in accuracy when the image is swapped (points)")
    _legend(figure, axes)
    return figure, _BARS


def _confusion_text(cell: Cell, implausible: bool) -> str:
    low, high = cell.details.get("share_ci_low"), cell.details.get("share_ci_high")
    share = f"{cell.details['share']:.0f}%" if cell.details else ""
    return "*" * implausible + share + ("" if low is None else f"\n[{low:.0f}, {high:.0f}]")


def confusion(study: Study) -> Plot:
    found = {f"{m}_hi": one for m in VISUAL if (one := study.get(f"{m}_hi", "hard"))}
    if not found or len(study.labels) > len(_LOOKS):
        return None
    labels, shape = study.labels, (len(study.labels),) * 2
    figure, panels = _panels(len(found), 2.7, sharey=True)
    names = [label.capitalize() for label in labels]
    short = [name if len(name) < 8 else name[:6] + "." for name in names]
    for axes, (model, outcomes) in zip(panels, found.items(), strict=True):
        cells = {(g, p): confusion_cell(outcomes, g, p) for g in labels for p in labels}
        shares = np.array([cell.details.get("share") for cell in cells.values()], dtype=float)
        texts = np.array([_confusion_text(c, is_implausible(*key)) for key, c in cells.items()])
        table = pd.DataFrame(shares.reshape(shape), names, short)
        sns.heatmap(
            table, vmin=0, vmax=100, cmap="Blues", annot=texts.reshape(shape), fmt="", cbar=False,
            linewidths=1, ax=axes,
        )  # fmt: skip
        axes.set(title=title_of(model), xlabel="Prediction")
        axes.tick_params(labelrotation=0)
    panels[0].set_ylabel("Gold label")
    return figure, (
        "Hard split: shares of each gold class, with 95% intervals. * marks implausible errors."
    )


def tags(study: Study) -> Plot:
    table = tag_accuracy_table(study)
    if not table.panels:
        return None
    tallest = max(len(panel.rows) for panel in table.panels)
    figure, panels = _panels(len(table.panels), 1.3 + 0.28 * tallest)
    for axes, panel in zip(panels, table.panels, strict=True):
        rows = [f"{row.labels[0]} ({row.cells[0].details.get('n', '–')})" for row in panel.rows]
        series = {name: [r.cells[i] for r in panel.rows] for i, name in enumerate(panel.headings)}
        _dots(axes, panel.name, rows, series)
    _legend(figure, panels[0])
    return figure, f"Hard split, with numbers of pairs. {_BARS}"


def training(study: Study) -> Plot:
    if not (histories := {model: one for model, one in study.histories.items() if len(one)}):
        return None
    columns = min(5, len(histories))
    rows = -(-len(histories) // columns)
    figure = Figure((WIDTH, 0.8 + 1.4 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for axes, (model, history) in zip(panels, histories.items(), strict=False):
        for split, colour, line in (("train", _ORANGE, "--"), ("dev", _BLUE, "-")):
            sns.lineplot(
                history, x="epoch", y=f"{split}_accuracy", errorbar=("pi", 100), color=colour,
                linestyle=line, marker=".", markeredgewidth=0, label=split.capitalize(),
                legend=False, ax=axes,
            )  # fmt: skip
        axes.set(title=textwrap.fill(title_of(model), 18), xlabel="Epoch", ylabel="Accuracy (%)")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    for axes in panels[len(histories) :]:
        axes.remove()
    _legend(figure, panels[0])
    return figure, "Training accuracy is with dropout on. With several seeds, bands span them."


def write_plots(study: Study, folder: Path) -> None:
    style = {
        **sns.axes_style("whitegrid"),
        **sns.plotting_context("paper", font_scale=0.9),
        "font.sans-serif": ["DejaVu Sans"],  # matplotlib's own, so every machine draws alike
        "text.parse_math": False,  # A dollar sign in a name stays one.
        "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    }
    with replacing(folder) as partial, rc_context(style):
        partial.mkdir()
        for draw in (accuracy, foils, audit, confusion, tags, training):
            if plot := draw(study):
                figure, footnote = plot
                text = textwrap.fill(f"{footnote} {study.source}", 135)
                figure.supxlabel(text, fontsize=6.5, color="0.3")
                figure.savefig(
                    partial / f"{draw.__name__}.png", dpi=150, metadata={"Software": None}
                )
                figure.savefig(partial / f"{draw.__name__}.pdf", metadata={"CreationDate": None})
