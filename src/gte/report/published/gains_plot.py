"""The README's picture: each visual model's gain over its blind twin, from several reports."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gte.core.schema import Grounding
from gte.report import provenance
from gte.report.plots import BLUE, STYLE, WIDTH, dots, save
from gte.report.table import Cell, title_of
from gte.scoring.intervals import interval_text
from gte.scoring.significance import ALPHA


def gains_by_panel(report: Path) -> dict[str, pd.DataFrame]:
    """A report's gains on test: of the models that read the premise, and of those that do not."""
    run = provenance.FORMAT.read_json(report / "run.json")
    titles = [
        title_of(m) for m, e in run["models"].items() if Grounding(e["grounding"]).reads_premise
    ]
    single = [title_of(model) for model, seeds in run["seeds"].items() if len(seeds) == 1]
    gains = pd.read_csv(report / "supplement" / "gains.csv").query("Split == 'test'")
    gains = gains.assign(
        one_seed=gains["Model"].isin(single) | gains["Blind twin"].isin(single),
        significant=gains["Holm"] < ALPHA,
    )
    reads_premise = gains["Model"].isin(titles)
    parts = {"with the premise": gains[reads_premise], "with no premise": gains[~reads_premise]}
    return {
        f"{report.name}, {name} ({rows['Gain n'].max():,} test pairs)": rows
        for name, rows in parts.items()
        if len(rows)
    }


def _draw(axes: Axes, title: str, gains: pd.DataFrame) -> None:
    names = gains["Model"].mask(gains["one_seed"], gains["Model"] + ", one seed").tolist()
    bounds = gains[["Gain", "Gain ci_low", "Gain ci_high"]].to_numpy()
    cells = [Cell.difference(gain, (low, high)) for gain, low, high in bounds]
    dots(axes, names, {f"p < {ALPHA} after Holm's correction": cells}, gains=True)
    unclear = gains["Gain"].mask(gains["significant"])  # Hollow dots cover the filled ones.
    axes.plot(unclear, range(len(names)), "o", color=BLUE, mfc="white", label="Not significant")
    axes.set_title(title, loc="left", fontweight="bold")
    figures = [interval_text(gain, ci).replace("-", "−") for gain, *ci in bounds]
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(names)), figures)
    right.tick_params(length=0)


def describe_panels(panels: dict[str, pd.DataFrame]) -> str:
    """What the picture shows, as text for its metadata."""
    columns = ["Model", "Gain", "Gain ci_low", "Gain ci_high", "significant"]
    return "".join(
        f"{title}\n{rows[columns].to_csv(index=False)}" for title, rows in panels.items()
    )


def write_gains_plot(reports: Sequence[Path], file: Path) -> None:
    panels = {title: rows for report in reports for title, rows in gains_by_panel(report).items()}
    sizes = [len(rows) for rows in panels.values()]
    with rc_context(STYLE):
        figure = Figure((WIDTH, 0.8 + 0.3 * len(sizes) + 0.2 * sum(sizes)), layout="constrained")
        column = figure.subplots(len(sizes), sharex=True, squeeze=False, height_ratios=sizes)[:, 0]
        for axes, (title, rows) in zip(column, panels.items(), strict=True):
            _draw(axes, title, rows)
        label = "Gain over the blind twin, in points of accuracy, with its 95% interval"
        column[-1].set_xlabel(label)
        save(figure, file, describe_panels(panels))
