"""The wanted columns of a user's table, whatever its format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from gte.core.errors import UserError, examples

Columns = Mapping[str, Sequence[str]]  # our name for a column, and the names it goes by, best first


def _shorten(cell: str) -> str:
    return cell if len(cell) <= 80 else cell[:77] + "..."


@dataclass(frozen=True)
class RawTable:
    """The wanted columns that a file has, as trimmed text, indexed by line number."""

    path: Path
    cells: pd.DataFrame
    names: list[str]  # every column of the file, as spelled there

    def require(self, *columns: str) -> None:
        if absent := [column for column in columns if column not in self.cells]:
            raise UserError(
                f"no column for {', '.join(absent)}; the columns are {examples(self.names, 12)}.",
                "Add or rename it; docs/formats.md lists the names.",
                self.path,
            )

    def refuse(self, bad: "pd.Series[bool]", column: str, cause: str, remedy: str) -> None:
        """Stop at the first row where `bad` holds. `cause` may show the cell as {}."""
        if bad.any():
            first = int(bad.to_numpy().argmax())
            count = f" {int(bad.sum()):,} rows have this fault." if bad.sum() > 1 else ""
            shown = cause.replace("{}", f'"{_shorten(self.cells[column].iloc[first])}"')
            raise UserError(shown + count, remedy, self.path, int(self.cells.index[first]))


@cache
def plain(name: str) -> str:
    """A name without its case, spaces and punctuation: `Pair ID` and `pair_id` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def choose_columns(names: Sequence[str], columns: Columns, path: Path) -> dict[str, int]:
    """The position in `names` of each wanted column that is there."""
    keys = [plain(name) for name in names]
    chosen = {}
    for column, aliases in columns.items():
        key = next((plain(alias) for alias in aliases if plain(alias) in keys), None)
        if key is not None:
            if keys.count(key) > 1:
                name = names[keys.index(key)]
                raise UserError(f'two columns are named "{name}".', "Remove one.", path)
            chosen[column] = keys.index(key)
    return chosen
