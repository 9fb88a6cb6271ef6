"""Telling from a file's first lines whether it holds pairs, word vectors or region features."""

import re
from collections.abc import Iterable
from pathlib import Path

from gte.corpus.pair_file import HYPOTHESIS
from gte.readers.raw_table import plain
from gte.readers.text import first_text

_NUMBER = r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?"
_REGION_ROW = re.compile(r"^[^\t\n]+(\t\d+){3}\t(b')?[\w+/]{16}", re.MULTILINE)
_AUTHORS_ROW = re.compile(r"^(entailment|neutral|contradiction)\W.*\.jpg", re.MULTILINE)


def starts_with_vector(path: Path, least_width: int) -> bool:
    row = rf"\s*(\d+ \d+\s+)?\S+([ \t]+{_NUMBER}){{{least_width}}}(\s|$)"
    return bool(re.match(row, first_text(path), re.IGNORECASE))


def holds_regions(path: Path) -> bool:
    return bool(_REGION_ROW.search(first_text(path)))


def may_hold_pairs(path: Path, own_names: Iterable[str]) -> bool:
    start = first_text(path)
    cells = set(map(plain, re.split(r'[\t,;|"\n]', start)))
    named = cells & set(map(plain, (*HYPOTHESIS, *own_names)))
    return bool(named or start.startswith("PAR1") or _AUTHORS_ROW.search(start))
