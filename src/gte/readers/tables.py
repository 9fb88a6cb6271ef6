"""Reading named columns from CSV, TSV, JSON Lines, JSON or Parquet, recognised by content."""

import re
from itertools import chain
from pathlib import Path

from gte.core.errors import UserError
from gte.readers.delimited import from_delimited
from gte.readers.raw_table import Columns, RawTable
from gte.readers.structured import from_records, json_records, parquet_records
from gte.readers.text import open_bytes, open_text


def _read(path: Path, columns: Columns, bare_quotes: bool) -> RawTable | None:
    with open_bytes(path) as file:
        if file.read(4) == b"PAR1":
            return from_records(path, parquet_records(path), columns)
    with open_text(path) as text:
        head = []
        for line in text:
            head.append(line)
            if line.strip():
                break
        else:
            return None
        if re.match(r'\s*(\{|\[\s*([{\[\]"]|$))', head[-1]):
            numbered = enumerate(chain(head[-1:], text), len(head))
            return from_records(path, json_records(path, numbered), columns)
        lines = [*head, *text]
        if any(re.match(r'\{\s*"', line) for line in lines[len(head) : len(head) + 3]):
            cause = "this line stands above JSON, and is not JSON."
            raise UserError(cause, "Delete it.", path, len(head))
        return from_delimited(path, lines, columns, bare_quotes)


def read_table(path: Path, columns: Columns, bare_quotes: bool = False) -> RawTable:
    """Read the wanted `columns`. With `bare_quotes`, a TSV's quotes are taken to be text."""
    table = _read(path, columns, bare_quotes)
    if table is None or table.cells.index.empty:
        raise UserError("the file has no rows.", "Check that it was written whole.", path)
    return table
