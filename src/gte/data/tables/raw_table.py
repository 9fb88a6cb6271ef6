"""The wanted columns of a user's table, whatever its format."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from gte.core.errors import UserError, examples

# Our name for a column, and the names it goes by, best first. An int is a position, from 1.
Columns = Mapping[str, Sequence[str | int]]

MOST_ROWS = 5_000_000  # SNLI has 570,000.
SAMPLE_ROWS = 50


def no_rows(path: Path) -> UserError:
    return UserError("the file has no rows.", "Check that it was written whole.", path)


def as_whole(cell: Any) -> Any:
    """Sheets and pandas make floats of whole numbers."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def cell_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    elif cell is None or (isinstance(cell, float) and math.isnan(cell)):  # pandas' empty cell
        cell = ""
    # JSON can escape half a character, which no encoding can hold.
    return str(cell).encode(errors="replace").decode().strip()


@dataclass(frozen=True)
class RawTable:
    """The wanted columns that a file has, as trimmed text, indexed by line number."""

    path: Path
    cells: pd.DataFrame
    names: list[str]  # every column of the file, as spelled there
    sample: list[list[str]] = field(default_factory=list)  # the first rows, under `names`
    notes: list[str] = field(default_factory=list)  # on what else the file holds

    def require(self, *columns: str) -> None:
        if absent := [column for column in columns if column not in self.cells]:
            raise UserError(
                f"no column for {', '.join(absent)}; the columns are {examples(self.names, 12)}.",
                "Add or rename it; docs/formats.md lists the names.",
                self.path,
            )

    def refuse(self, bad: "pd.Series[bool]", column: str, cause: str, remedy: str) -> None:
        """Stop at the first row where `bad` holds. Either text may show the cell as {}."""
        if bad.any():
            first = int(bad.to_numpy().argmax())
            text = self.cells[column].iloc[first]
            cell = f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'
            count = f" {int(bad.sum()):,} rows have this fault." if bad.sum() > 1 else ""
            raise UserError(
                cause.replace("{}", cell) + count,
                remedy.replace("{}", cell),
                self.path,
                int(self.cells.index[first]),
            )


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its case, spaces and punctuation: `Pair ID` and `pair_id` are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name).casefold())


def is_number(name: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,6}", name))


def plain_names(columns: Columns) -> set[str]:
    return {plain(one) for aliases in columns.values() for one in aliases if isinstance(one, str)}


def choose_columns(names: Sequence[str], columns: Columns, path: Path) -> dict[str, int]:
    """The place in `names` of each wanted column that is there."""
    keys = [plain(name) for name in names]
    chosen: dict[str, int] = {}
    for column, aliases in columns.items():
        for alias in aliases:
            if isinstance(alias, int):
                places = [alias - 1] if 1 <= alias <= len(names) else []
            else:
                places = [place for place, key in enumerate(keys) if key == plain(alias)]
            if len(places) > 1:
                raise UserError(f'two columns are named "{names[places[0]]}".', "Remove one.", path)
            if places:
                chosen[column] = places[0]
                break
    return chosen
