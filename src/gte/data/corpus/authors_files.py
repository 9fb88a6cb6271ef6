"""The formats in which the paper's authors published V-SNLI and their predictions."""

import csv
import re
from pathlib import Path

import pandas as pd

from gte.core.errors import UserError
from gte.core.schema import LABELS
from gte.data.tables.delimited import DELIMITERS, split_rows
from gte.data.tables.raw_table import MOST_ROWS, RawTable, plain
from gte.data.tables.tables import is_text
from gte.data.tables.text import first_text, open_text

_RESULT_HEADER = ["correctlabel", "prediction", "sent1", "sent2"]  # four names over five columns
_COLUMNS = ["gold", "prediction", "premise", "hypothesis"]
_LINES_TRIED = 10
_PAIRS = ["label", "premise_tree", "hypothesis_tree", "caption_id", "premise", "hypothesis"]
_PAIR_NAMES = ["label", "tokens1", "tokens2", "image", "premise", "hypothesis", "pair_id"]
_CUT = "Correct the line; if the file is cut short, copy it again."


def _recognise(line: str) -> tuple[str, bool] | None:
    """The delimiter, and whether the line is a `.result` file's header."""
    for delimiter in DELIMITERS:
        cells = [plain(cell) for cell in line.split(delimiter)]
        if [cell for cell in cells if cell] == _RESULT_HEADER:
            return delimiter, True
        if len(cells) >= 6 and set(cells[:2]) <= set(LABELS) and cells[2] not in LABELS:
            # A user's header can start with two label names too, but holds no sentences.
            return (delimiter, False) if " " in line.split(delimiter)[2].strip() else None
    return None


def read_authors_file(path: Path) -> RawTable | None:
    """The rows of a `.predictions` or `.result` file; None if `path` is neither."""
    kind = _recognise(first_text(path).lstrip().partition("\n")[0]) if is_text(path) else None
    if kind is None:
        return None
    with open_text(path, most_lines=MOST_ROWS) as text:
        lines = list(text)
    delimiter, is_result = kind
    rows = list(split_rows(path, lines, 1, delimiter, quoted=not is_result or delimiter != "\t"))
    rows = rows[1:] if is_result else rows
    widths = (4, 5) if is_result else (6, 7)
    for line, cells in rows:
        while not cells[-1]:
            cells.pop()
        if len(cells) not in widths:
            cause = f"{len(cells)} cells, where the authors' format has {widths[0]} or {widths[1]}."
            raise UserError(cause, _CUT, path, line)
    if not rows:
        raise UserError("the file has no rows.", "Check that it was written whole.", path)
    # A .predictions row ends with the raw sentences; a .result row has tokens only.
    picked = [cells[:4] if is_result else cells[:2] + cells[-2:] for _, cells in rows]
    frame = pd.DataFrame(picked, [line for line, _ in rows], _COLUMNS, dtype="str")
    if all(len(cells) == 7 for _, cells in rows):
        frame["image"] = [cells[4] for _, cells in rows]
    return RawTable(path, frame, _COLUMNS)


def _holds_pair(line: str, delimiter: str) -> bool:
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
    named = len(cells) >= 6 and re.fullmatch(r"(?i)\S+\.(jpe?g|png)", cells[3])
    return bool(named) and cells[0].lower() in (*LABELS, "-") and cells[1].lower() not in LABELS


def read_authors_pairs(path: Path, encoding: str | None = None) -> RawTable | None:
    """The rows of V-SNLI's TSV, which has no header; None if `path` is another kind of file."""
    if not is_text(path):
        return None
    head = first_text(path, encoding)
    above: list[str] = []
    for line in head.split("\n")[:_LINES_TRIED]:
        if delimiter := next((one for one in DELIMITERS if _holds_pair(line, one)), None):
            break
        if plain(line):
            above.append(line)
    else:
        return None
    if any(len(line.split(delimiter)) >= 6 and any(line.split(delimiter)[5:]) for line in above):
        return None  # It has a header, which says better what the columns are.
    with open_text(path, encoding, MOST_ROWS) as text:
        rows = list(split_rows(path, list(text), 1, delimiter, quoted=True))[len(above) :]
    width = 7 if any(any(cells[6:]) for _, cells in rows[:1]) else 6
    for number, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise UserError(f"{len(cells)} cells, not {width}.", _CUT, path, number)
    picked, columns = [cells[:width] for _, cells in rows], [*_PAIRS, "pair_id"][:width]
    frame = pd.DataFrame(picked, [number for number, _ in rows], columns, dtype="str")
    return RawTable(path, frame, _PAIR_NAMES[:width])
