"""The prepared pairs of one split, and the summary of how a dataset was built."""

from collections import Counter
from pathlib import Path

import pandas as pd

from gte.artifacts.formats import Format

PAIRS = Format("pairs", 1)
SUMMARY = Format("dataset-summary", 1)


def read_pairs(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """The columns of `gte.corpus.pair_file`, with `premise_tokens` and `hypothesis_tokens`.

    Tokens are joined by single spaces.
    """
    return PAIRS.read_parquet(path, columns)


def count_tokens(pairs: pd.DataFrame, premises: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for column in ("premise_tokens", "hypothesis_tokens")[not premises :]:
        for sentence in pairs[column].tolist():
            counts.update(sentence.split(" "))
    return counts
