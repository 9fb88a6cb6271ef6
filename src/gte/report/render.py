"""A table as Markdown, LaTeX, CSV and plain text."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, zip_longest
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from gte.core.files import replacing, write_text
from gte.report import escape
from gte.report.table import Cell, Panel, Row, Table

_LONG_TEXT = 30  # characters, past which a LaTeX column wraps
_WIDE = 6  # columns, past which a LaTeX table is set small
_LABEL, _VALUE, _STATISTIC = range(3)  # the kinds of a CSV's columns, in their order


def _side_by_side(panels: Sequence[Panel]) -> tuple[list[Sequence[str]], list[bool]]:
    """The rows as text, with the header first; and which columns are set flush left."""

    def is_words(entry: str | Cell) -> bool:
        return isinstance(entry, str) or (isinstance(entry.value, str) and entry.text[:1].isalpha())

    columns = [own for panel in panels for own in zip(panel.headings, *panel.rows, strict=True)]
    rows = zip_longest(*(map(str, column) for column in columns), fillvalue="")
    return list(rows), [any(map(is_words, column[1:])) for column in columns]


def paragraphs(parts: Iterable[str]) -> str:
    """A Markdown page of those parts that are not empty."""
    return "\n\n".join(filter(None, parts)) + "\n"


def markdown_grid(rows: Sequence[Sequence[str]], flush_left: Sequence[bool]) -> str:
    """The first row is the header."""
    lines = [list(map(escape.markdown, row)) for row in rows]
    lines.insert(1, [":--" if left else "--:" for left in flush_left])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_markdown(table: Table, source: str = "") -> str:
    parts = [f"**{table.heading}.** {escape.markdown(table.caption)}"]
    if panels := table.printed_panels:
        parts.append(markdown_grid(*_side_by_side(panels)))
    return paragraphs([*parts, *map(escape.markdown, (*table.notes, source))])


def as_plain_text(table: Table) -> str:
    """For a terminal. The table must have something to print."""
    rows, flush_left = _side_by_side(table.printed_panels)
    columns = []
    for cells, left in zip(zip(*rows, strict=True), flush_left, strict=True):
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if left else cell.rjust(width) for cell in cells])
    return "\n".join([table.caption, *map("  ".join, zip(*columns, strict=True)), *table.notes])


def _latex_cell(text: str) -> str:
    """A hyphen that begins a number is a minus sign."""
    return re.sub(r"(^|[ (]|\{\[\})-(?=\d)", r"\1$-$", escape.latex(text))


def _tabular(panels: Sequence[Panel]) -> list[str]:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    columns = [("", c) if isinstance(c, str) else c for panel in panels for c in panel.columns]
    (_, *body), flush_left = _side_by_side(panels)
    wraps = [max(map(len, column)) > _LONG_TEXT for column in zip(*body, strict=True)]
    wrapped = f"p{{{0.72 / max(1, sum(wraps)):.2f}\\linewidth}}"
    kinds = zip(wraps, flush_left, strict=True)
    layout = [wrapped if wrap else "l" if left else "r" for wrap, left in kinds]
    if len(panels) > 1:
        layout.insert(len(panels[0].columns), r"@{\qquad}")
    lines = [f"\\begin{{tabular}}{{{''.join(layout)}}}", r"\toprule"]
    if any(group for group, _ in columns):
        spans = ((group, len(list(run))) for group, run in groupby(g for g, _ in columns))
        lines.append(line(f"\\multicolumn{{{n}}}{{c}}{{{escape.latex(g)}}}" for g, n in spans))
    lines += [line(escape.latex(name) for _, name in columns), r"\midrule"]
    lines += [line(map(_latex_cell, row)) for row in body]
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def as_latex(table: Table, source: str) -> str:
    """A float that needs no package. It uses booktabs' rules and graphicx's scaling if loaded."""
    lines = [r"\begin{table}[htbp]", r"\centering\small"]
    if panels := table.printed_panels:
        lines += [rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")]
        if sum(len(panel.columns) for panel in panels) > _WIDE:
            lines.append(r"\footnotesize\setlength{\tabcolsep}{3pt}")
        lines += [r"\sbox0{%", *_tabular(panels), "}"]
        lines.append(
            r"\ifdefined\resizebox\resizebox{\ifdim\wd0>\linewidth\linewidth\else\wd0\fi}{!}"
            r"{\usebox0}\else\usebox0\fi"
        )
    notes = " ".join(escape.latex(note) for note in (*table.notes, source))
    lines += [
        f"\\caption{{{escape.latex(table.caption)}}}",
        f"\\label{{tab:{table.name}}}",
        f"\\smallskip\\parbox{{\\linewidth}}{{\\footnotesize {notes}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _csv_value(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.4g}" if key.startswith("p_") else f"{round(value, 2) + 0:.2f}"
    return "" if value is None else str(value)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """No cell runs as a formula in a spreadsheet, and lines end in a line feed."""
    lines: list[str] = []
    # The writer must not know how lines end, or it leaves carriage returns bare.
    writer = csv.writer(SimpleNamespace(write=lines.append))
    writer.writerows([escape.spreadsheet(str(cell)) for cell in row] for row in rows)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def _record(panel: Panel, row: Row) -> dict[tuple[int, str], str]:
    """The CSV's cells, by the kind and the name of their column."""
    record = {(_LABEL, "Panel"): panel.name} if panel.name else {}
    for heading, entry in zip(panel.headings, row, strict=True):
        if isinstance(entry, str):
            record[_LABEL, "Tag" if heading == panel.name else heading] = entry
            continue
        record[_VALUE, heading] = _csv_value("", entry.value)
        for key, value in entry.details.items():
            record[_STATISTIC, f"{heading} {key}"] = _csv_value(key, value)
    return record


def as_csv(table: Table) -> str:
    """The paper's columns, then each one's statistics. Panels stand one above the other."""
    if not table.panels:
        return csv_text([line] for line in ("missing", *table.notes))
    records = [_record(panel, row) for panel in table.panels for row in panel.rows]
    columns = sorted(dict.fromkeys(chain(*records)), key=lambda column: column[0])
    rows = ([record.get(column, "") for column in columns] for record in records)
    return csv_text([[name for _, name in columns], *rows])


def write_tables(tables: Iterable[Table], source: str, folder: Path) -> None:
    with replacing(folder) as partial:
        for table in tables:
            write_text(partial / f"{table.name}.md", as_markdown(table, source))
            write_text(partial / f"{table.name}.tex", as_latex(table, source))
            write_text(partial / f"{table.name}.csv", as_csv(table))
