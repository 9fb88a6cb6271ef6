"""The comparison with the print, as a page and as a CSV of every cell."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, fields
from itertools import groupby
from pathlib import Path

from gte.audit.study import Study
from gte.core.files import write_text
from gte.report.escape import markdown
from gte.report.published.printed import DIFFERS, EQUAL, NOT_RECOMPUTED, Check
from gte.report.render import as_markdown, csv_text, markdown_grid, paragraphs
from gte.report.table import BLANK, Cell, Panel, Row, Table
from gte.report.tag_tables import covered
from gte.scoring.tagging.tagger import tag_pairs
from gte.scoring.tagging.tags import AUTOMATIC, title_of_tag
from gte.scoring.tagging.wordnet import WordNet


def _place(table: int) -> str:
    return f"Table {table}" if table else "Text"


def _grid(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return markdown_grid([header, *(list(map(str, row)) for row in rows)], [True] * len(header))


def tally(checks: Sequence[Check]) -> str:
    counts = Counter(check.status for check in checks if not check.repeats)
    return (
        f"Of {counts.total()} printed figures, {counts[EQUAL]} are equal to the recomputed ones, "
        f"{counts[DIFFERS]} differ, and {counts[NOT_RECOMPUTED]} cannot be recomputed."
    )


def _cell_by_cell(checks: Sequence[Check], status: str) -> list[str]:
    """The cells of one status, under their cause."""
    found = [check for check in checks if check.status == status]
    parts = []
    for why in dict.fromkeys(check.why for check in found):
        rows = [
            (_place(c.table), c.panel, c.row, c.column, c.printed, c.recomputed or "–")
            for c in found
            if c.why == why
        ]
        header = ("Place", "Panel", "Row", "Column", "Printed", "Recomputed")
        parts += [markdown(why), _grid(header, rows)]
    return parts


def tagger_table(study: Study, wordnet: Path | None) -> Table:
    """How far the automatic tagger agrees with the authors' file of tags."""
    theirs = study.tags.auto
    pairs = covered(theirs, study.pairs["test"])
    ours, ids = tag_pairs(pairs, WordNet(wordnet) if wordnet else None), pairs["pair_id"].tolist()
    rows: list[Row] = []
    for tag in AUTOMATIC:
        a, b = theirs.having(tag, ids), ours.having(tag, ids)
        f1 = f"{2 * (a & b).sum() / max(1, a.sum() + b.sum()):.3f}"
        cells = [*(Cell.count(int(mask.sum())) for mask in (a, b, a & b)), Cell.words(f1)]
        rows.append([title_of_tag(tag), *([BLANK] * 4 if tag in ours.not_computed else cells)])
    return Table(
        "tagger",
        f"This project's tagger against the authors' file, on its {len(ids):,} test pairs.",
        [Panel(["Tag", "Authors", "Tagger", "Both", "F1"], rows)],
        [
            'The authors\' Negation leaves "no" untagged, and appears to match inside words such '
            'as "snorkel". The tagger matches whole words.',
            *ours.why_not_computed(),
        ],
    )


def write_comparison(checks: Sequence[Check], tagger: Table, folder: Path) -> None:
    statuses = (EQUAL, DIFFERS, NOT_RECOMPUTED)
    distinct = [check for check in checks if not check.repeats]
    by_table = groupby(distinct, lambda check: check.table)
    counts = [(_place(table), Counter(check.status for check in own)) for table, own in by_table]
    parts = [
        "# The paper against its authors' files",
        f"{tally(checks)} Printed figures are those of Vu et al. 2018. A figure is equal when the "
        "recomputed one rounds to it and has the same arrow. Table 3 prints no figures. "
        f"The appendix prints {len(checks) - len(distinct)} figures again, and each counts once. "
        "[comparison.csv](comparison.csv) lists every cell.",
        _grid(
            ("Place", *map(str.capitalize, statuses)),
            [(place, *(count[status] for status in statuses)) for place, count in counts],
        ),
        "## Figures that differ",
        *_cell_by_cell(distinct, DIFFERS),
        "## Figures that cannot be recomputed",
        *_cell_by_cell(distinct, NOT_RECOMPUTED),
        "## The automatic tags",
        as_markdown(tagger).rstrip(),
    ]
    write_text(folder / "comparison.md", paragraphs(parts))
    rows = ([_place(c.table), *astuple(c)[1:]] for c in checks)
    write_text(folder / "comparison.csv", csv_text([[f.name for f in fields(Check)], *rows]))
