"""The two formats in which the paper's authors published predictions. Neither has pair ids."""

from itertools import islice
from pathlib import Path

import pandas as pd

from gte.data.delimited import DELIMITERS, split_rows
from gte.data.sheet import Sheet, plain
from gte.data.text import open_bytes, open_text
from gte.errors import UserError
from gte.schema import LABELS

_RESULT_HEADER = ["correctlabel", "prediction", "sent1", "sent2"]  # four names over five columns
_COLUMNS = ["gold", "prediction", "premise", "hypothesis"]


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


def read_authors_file(path: Path) -> Sheet | None:
    """The rows of a `.predictions` or `.result` file; None if `path` is neither."""
    with open_bytes(path) as file:
        if file.read(4) == b"PAR1":
            return None
    with open_text(path) as text:
        lines = list(islice(text, 10))
        kind = _recognise(next((line for line in lines if line.strip()), ""))
        if kind is None:
            return None
        lines += text
    delimiter, is_result = kind
    rows = split_rows(path, lines, 1, delimiter, quoted=not is_result or delimiter != "\t")
    rows = rows[1:] if is_result else rows
    widths = (4, 5) if is_result else (6, 7)
    for line, cells in rows:
        while not cells[-1]:
            cells.pop()
        if len(cells) not in widths:
            raise UserError(
                f"{len(cells)} cells, where the authors' format has {widths[0]} or {widths[1]}.",
                "Correct the line; if the file is cut short, copy it again.",
                path,
                line,
            )
    if not rows:
        raise UserError("the file has no rows.", "Check that it was written whole.", path)
    # A .predictions row ends with the raw sentences; a .result row has tokens only.
    picked = [cells[:4] if is_result else cells[:2] + cells[-2:] for _, cells in rows]
    frame = pd.DataFrame(picked, [line for line, _ in rows], _COLUMNS, dtype="str")
    return Sheet(path, frame, _COLUMNS)
