"""Every figure that the paper prints, against the recomputed one. Print never fills a gap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gte.audit.study import Study
from gte.core.params import Params, Section, parse
from gte.core.schema import LABELS
from gte.report.table import Cell, Table
from gte.report.tag_tables import covered

EQUAL, DIFFERS, NOT_RECOMPUTED = "equal", "differs", "cannot be recomputed"
UNEXPLAINED = "No cause is on record."
Place = tuple[int, str, str, str]  # table, panel, row and column


class Block(Section):
    """Printed cells, under the names of our table's rows and columns."""

    table: int
    panel: str = ""
    columns: list[str]
    rows: dict[str, str]  # the cells, with spaces between
    detail: str | None = None  # They print this detail of our cell, and not its value.
    input_unpublished: bool = False


class Reason(Section):
    tables: list[int]  # 0 is the running text
    panel: str | None = None
    rows: list[str] | None = None
    columns: list[str] | None = None
    status: str
    why: str


class Printed(Section):
    blocks: list[Block]
    repeats: dict[int, int]  # each table of the appendix, and the one that it extends
    text: dict[str, str]
    reasons: list[Reason]

    @classmethod
    def read(cls, path: Path) -> "Printed":
        return parse(cls, Params.read(path).values, path.name)


@dataclass(frozen=True)
class Check:
    table: int
    panel: str
    row: str
    column: str
    printed: str
    recomputed: str
    status: str
    why: str
    repeats: str  # the earlier table that prints the same figure in the same cell, if any


def _number(printed: str) -> tuple[float, int]:
    digits = printed.lstrip("↑↓").replace(",", "")
    return float(digits), len(digits.partition(".")[2])


def _judge(printed: str, value: float | None, arrow: str) -> tuple[str, str, str]:
    """The recomputed value as text, the status, and the cause if arithmetic alone gives it."""
    if value is None:
        return "", NOT_RECOMPUTED, ""
    text = f"{arrow}{value:,}" if isinstance(value, int) else f"{arrow}{value:.2f}"
    if printed == "<1":
        return text, EQUAL if 0 < value < 1 else DIFFERS, ""
    number, places = _number(printed)
    if printed[: len(printed) - len(printed.lstrip("↑↓"))] != arrow:
        return text, DIFFERS, ""
    if abs(value - number) <= 0.5 * 10**-places + 1e-9:
        return text, EQUAL, ""
    if places and math.trunc(value * 10**places) == round(number * 10**places):
        return text, DIFFERS, f"The print truncates {value:.4f} instead of rounding it."
    return text, DIFFERS, ""


def _cells(table: Table) -> dict[tuple[str, str, str], Cell]:
    return {
        (panel.name, " / ".join(label for label in row if isinstance(label, str)), heading): cell
        for panel in table.panels
        for row in panel.rows
        for heading, cell in zip(panel.headings, row, strict=True)
        if isinstance(cell, Cell)
    }


def _in_text(study: Study, tables: Sequence[Table]) -> dict[str, float]:
    hurt = _cells(tables[7]).get(("", "Overall", "Hurt"))
    figures = {"Pairs that the image hurt": int(hurt.value or 0)} if hurt else {}
    if "train" in study.counts:
        totals = {x: sum(study.counts[s][x] for s in ("train", "dev", "test")) for x in LABELS}
        figures["Pairs in V-SNLI"] = sum(totals.values())
        figures |= {f"Pairs in V-SNLI: {label}": total for label, total in totals.items()}
    for split, pairs in study.pairs.items():
        if study.tags.manual:
            labels = covered(study.tags.manual, pairs)["label"]
            figures[f"Annotated {split} pairs"] = len(labels)
            figures |= {f"Annotated {split} pairs: {x}": int((labels == x).sum()) for x in LABELS}
    return dict(figures)


def _by_own_cells(printed: Printed, block: Block, row: str, column: str, ours: Table) -> str:
    """What the paper's neighbouring cells imply for a cell that has no published input."""

    def cell(row: str, column: str) -> float:
        plain = (b for b in printed.blocks if b.table == block.table and not b.detail)
        own = next(b for b in plain if column in b.columns)
        return _number(own.rows[row].split()[own.columns.index(column)])[0]

    if block.detail == "change":
        implied = cell(row, column) - cell(row, column.replace("Foil", "Original"))
    elif block.input_unpublished and row == "Overall":
        weights = {r: int(_cells(ours)["", r, "Hurt"].value or 0) for r in block.rows if r != row}
        counts = (round(cell(r, column) * size / 100) for r, size in weights.items())
        implied = 100 * sum(counts) / sum(weights.values())
    else:
        return ""
    return f" The paper's own cells give {implied:.2f}."


def _reason(printed: Printed, place: Place, status: str) -> str:
    table, panel, row, column = place
    for reason in printed.reasons:
        if (
            table in reason.tables
            and reason.status == status
            and reason.panel in (None, panel)
            and row in (reason.rows or [row])
            and column in (reason.columns or [column])
        ):
            return reason.why
    return UNEXPLAINED


def check_print(printed: Printed, study: Study, tables: Sequence[Table]) -> Iterator[Check]:
    texts: dict[Place, str] = {}

    def checked(
        place: Place, text: str, value: float | None, arrow: str = "", implied: str = ""
    ) -> Check:
        recomputed, status, why = _judge(text, value, arrow)
        if status != EQUAL:
            why = (why or _reason(printed, place, status)) + implied
        texts[place], earlier = text, printed.repeats.get(place[0])
        repeats = f"Table {earlier}" if earlier and texts.get((earlier, *place[1:])) == text else ""
        return Check(*place, text, recomputed, status, why, repeats)

    for block in printed.blocks:
        table = tables[block.table - 1]
        ours = _cells(table)
        for row, line in block.rows.items():
            for column, text in zip(block.columns, line.split(), strict=True):
                cell = ours[block.panel, row, column]
                value = cell.details.get(block.detail) if block.detail else cell.value
                if block.input_unpublished or not isinstance(value, int | float):
                    value = None
                place = block.table, block.panel, row, f"{column} {block.detail or ''}".strip()
                implied = _by_own_cells(printed, block, row, column, table)
                yield checked(place, text, value, cell.details.get("arrow", ""), implied)
    figures = _in_text(study, tables)
    for name, text in printed.text.items():
        yield checked((0, "", name, ""), text, figures.get(name))
