"""From rows of cells, as in a CSV file or a sheet, to a table: its header, and what lies below."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gte.core.errors import UserError, examples
from gte.data.tables.raw_table import Columns, is_number, no_rows, plain, plain_names

Row = tuple[int, list[str]]  # a line number and the cells there

ROWS_ABOVE_HEADER = 30


@dataclass(frozen=True)
class Grid:
    names: list[str]
    rows: dict[int, list[str]]  # by line, with a cell for each name
    notes: list[str]


class NoHeader(UserError):
    def __init__(self, path: Path, columns: Columns) -> None:
        names = examples(list(columns)[:4])
        remedy = f"Start with a row of column names, such as {names}; docs/formats.md has the rest."
        super().__init__("no header row with a known column.", remedy, path, 1)


def known_names(cells: Sequence[str], names: set[str]) -> tuple[int, int]:
    """How many of `cells` are among the plain `names`: words, and numbers, which say less."""
    found = names & {plain(cell) for cell in cells}
    numbers = sum(map(is_number, found))
    return len(found) - numbers, numbers


def find_header(rows: Sequence[Row], columns: Columns) -> tuple[tuple[int, int], int]:
    """The most known names that one of the first rows shows, and that row's place."""
    names = plain_names(columns)
    counts = [known_names(cells, names) for _, cells in rows[:ROWS_ABOVE_HEADER]] or [(0, 0)]
    return max(counts), counts.index(max(counts))


def below_title(rows: Sequence[Row]) -> list[Row]:
    """`rows` from the first that fills more than one cell."""
    for place, (_, cells) in enumerate(rows[:ROWS_ABOVE_HEADER]):
        if sum(map(bool, cells)) > 1:
            return list(rows[place:])
    return list(rows)


def as_grid(path: Path, rows: list[Row], has_header: bool, skipped: int) -> Grid:
    """A header is the first of `rows`. Without one, the columns are named 1, 2 and so on.

    `skipped` counts the lines above `rows`: mostly a title, but sorting can put pairs there.
    """
    notes = []
    if skipped:
        what = "1 line is" if skipped == 1 else f"{skipped} lines are"
        notes.append(f"The table in {path.name} starts on line {rows[0][0]}; {what} skipped.")
    if has_header:
        (_, header), *rows = rows
    else:
        header = [str(number) for number in range(1, len(rows[0][1]) + 1)]
    width = max(position for position, name in enumerate(header, 1) if name)
    names, kept = header[:width], {}
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise UserError(
                f"{len(cells)} cells in a table of {len(header)} columns.",
                "Put quotation marks around a cell that holds the separator.",
                path,
                line,
            )
        if len(cells) != width:  # Editors drop empty last cells.
            cells = (cells + [""] * width)[:width]
        if cells != names:  # Files that were joined repeat their header.
            kept[line] = cells
    if not kept:
        raise no_rows(path)
    return Grid(names, kept, notes)
