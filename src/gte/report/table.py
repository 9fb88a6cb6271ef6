"""A table as data, apart from the formats that it is written in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

from gte.scoring.comparison import Comparison
from gte.scoring.intervals import Estimate, bounds_text, estimate, interval_text
from gte.scoring.outcomes import Outcomes

_VISUAL_TITLES = {
    "v_lstm": "V-LSTM",
    "vqa": "VQA",
    "v_bimpm": "V-BiMPM",
    "v_esim": "V-ESIM",
    "siglip": "SigLIP",
    "siglip_esim": "SigLIP-ESIM",
    "v_cross_encoder": "V-Cross-encoder",
}
_VARIANTS = {
    "": "",
    "_both": " [both]",
    "_hi": " [H+I]",
    "_blind": " [blind]",
    "_both_blind": " [both, blind]",
    "_hi_blind": " [H+I, blind]",
    "_shuffled": " [shuffled]",
}
_TITLES = {  # Any other model goes by its name.
    "lstm_h": "LSTM [H]",
    "lstm": "LSTM",
    "bimpm": "BiMPM",
    "esim": "ESIM",
    "esim_tree": "Tree-LSTM ESIM",
    "him": "HIM",
    "decomposable_attention": "Decomposable Attention",
    "cross_encoder": "Cross-encoder",
    "cross_encoder_h": "Cross-encoder [H]",
    "siglip_h": "SigLIP [H]",
    "siglip_text": "SigLIP [text]",
    "siglip_esim_text": "SigLIP-ESIM [text]",
    **{
        name + suffix: title + note
        for name, title in _VISUAL_TITLES.items()
        for suffix, note in _VARIANTS.items()
    },
}
_LEGEND = {
    "[H]": "[H] reads only the hypothesis.",
    "[H+I": "[H+I] reads the hypothesis and the image, and no premise.",
    "[both": "[both] grounds the premise as well as the hypothesis.",
    "blind]": "[blind] is the same network on a constant image.",
    "shuffled]": "[shuffled] was trained on shuffled images.",
}


def legend_of(models: Iterable[str]) -> list[str]:
    """What the brackets in these models' titles mean."""
    titles = " ".join(map(title_of, models))
    return [meaning for mark, meaning in _LEGEND.items() if mark in titles]


def title_of(model: str) -> str:
    return _TITLES.get(model, model)


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_claim(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


@dataclass(frozen=True)
class Cell:
    text: str  # as printed
    value: float | str | None  # unrounded
    details: dict[str, Any] = field(default_factory=dict)  # further columns of the CSV

    def __str__(self) -> str:
        return self.text

    @staticmethod
    def words(text: str) -> "Cell":
        return Cell(text, text)

    @staticmethod
    def percent(value: float | None) -> "Cell":
        return BLANK if value is None else Cell(f"{value:.1f}", value)

    @staticmethod
    def count(count: float, **details: Any) -> "Cell":
        """A count, or a mean of counts over runs."""
        if count == int(count):
            return Cell(f"{count:,.0f}", int(count), details)
        return Cell(f"{count:,.1f}", count, details)

    @staticmethod
    def p(p: float | None) -> "Cell":
        return BLANK if p is None else Cell(p_text(p), f"{p:.4g}")

    @staticmethod
    def estimate(result: Estimate, decimals: int = 2) -> "Cell":
        text = "<1" if decimals == 0 and 0 < result.mean < 0.5 else f"{result.mean:z.{decimals}f}"
        spread = f" ± {result.sd:.2f}" if result.sd is not None and decimals else ""
        details = {"n": result.n, "runs": result.runs, "sd": result.sd}
        details |= {"ci_low": result.low, "ci_high": result.high}
        return Cell(text + spread, result.mean, details)

    @staticmethod
    def accuracy(own: Outcomes | None, decimals: int = 2) -> "Cell":
        return Cell.estimate(estimate(own.right, own.pairs), decimals) if own else BLANK

    @staticmethod
    def difference(points: float, ci: tuple[float, float], **details: Any) -> "Cell":
        details = {"ci_low": ci[0], "ci_high": ci[1], **details}
        return Cell(interval_text(points, ci, 1), points, details)

    def with_details(self, **details: Any) -> "Cell":
        return replace(self, details=self.details | details)

    def with_change(self, comparison: Comparison | None) -> "Cell":
        """Without a comparison, the CSV has these columns all the same."""
        change = comparison and comparison.difference
        figures = (change.mean, *change.ci, change.p_value) if change else [None] * 4
        names = ("change", "change_ci_low", "change_ci_high", "p_value")
        return self.with_details(**dict(zip(names, figures, strict=True)))

    def with_interval(self) -> "Cell":
        """The same cell, printed with its interval."""
        if "ci_low" not in self.details:
            return self
        interval = self.details["ci_low"], self.details["ci_high"]
        return replace(self, text=f"{self.text} {bounds_text(interval, 1)}")


BLANK = Cell("–", None)
Row = Sequence[str | Cell]  # its labels, and then its cells


@dataclass(frozen=True)
class Panel:
    columns: Sequence[str | tuple[str, str]]  # each one's name, or its group and name
    rows: Sequence[Row]
    name: str = ""

    @staticmethod
    def of(records: Sequence[Mapping[str, str | Cell]]) -> "Panel":
        """A row for each record, under the keys that are not blank throughout."""
        names = list(dict.fromkeys(name for record in records for name in record))
        rows = [[record.get(name, BLANK) for name in names] for record in records]
        return Panel(names, rows).without_blanks()

    @property
    def headings(self) -> list[str]:
        return [name if isinstance(name, str) else " ".join(name) for name in self.columns]

    def without_blanks(self) -> "Panel":
        """Without the rows and columns that hold nothing."""
        rows = [row for row in self.rows if any(isinstance(x, Cell) and _is_filled(x) for x in row)]
        kept = [any(map(_is_filled, column)) for column in zip(*rows, strict=True)]
        rows = [list(compress(row, kept)) for row in rows]
        return Panel(list(compress(self.columns, kept)), rows, self.name)


def _is_filled(entry: str | Cell) -> bool:
    return isinstance(entry, str) or entry.value is not None


@dataclass(frozen=True)
class Table:
    name: str  # the files' stem
    caption: str
    panels: Sequence[Panel]  # side by side; none if the input is missing, and then notes say which
    notes: Sequence[str] = ()
    has_subject: bool = True  # False if its cells are there, but not what they are meant to show

    @property
    def printed_panels(self) -> list[Panel]:
        """What Markdown and LaTeX show. The CSV keeps its blanks, so that its columns stay."""
        panels = (panel.without_blanks() for panel in self.panels)
        return [panel for panel in panels if panel.rows]

    @property
    def applies(self) -> bool:
        return self.has_subject and bool(self.printed_panels)

    @property
    def heading(self) -> str:
        number = self.name.removeprefix("table")
        name = f"table {int(number)}" if number.isdecimal() else self.name
        return name.capitalize().replace("_", " ")
