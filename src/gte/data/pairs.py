"""The prepared pairs of one split, and the summary of how a dataset was built."""

from pathlib import Path

import pandas as pd

from gte.formats import Format

PAIRS = Format("pairs", 1)
SUMMARY = Format("dataset-summary", 1)


def read_pairs(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """The columns of `gte.data.snli`, with `premise_tokens` and `hypothesis_tokens`.

    Tokens are joined by single spaces.
    """
    return PAIRS.read_parquet(path, columns)
