"""The texts of a dataset's pairs, by which the rows of other files are checked."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from gte.core.errors import UserError
from gte.core.schema import SCORED_SPLITS
from gte.data.corpus.dataset import Dataset

_BRACKET, _NOT_LETTERS = re.compile(r"-[lr][rsc]b-"), re.compile(r"[\W_]+")
_OTHER_BYTES = bytes(byte for byte in range(128) if not chr(byte).isalnum())


def known_pairs(folder: Path) -> dict[str, str]:
    """The hypothesis of every pair that can be tagged, by id, with or without a gold label."""
    dataset = Dataset(folder)
    files = [file for split in SCORED_SPLITS if (file := dataset.find(split))]
    return hypotheses_by_id(*(file.rows for file in files or [dataset.split("test")]))


def hypotheses_by_id(*frames: pd.DataFrame) -> dict[str, str]:
    rows = pd.concat(frames)
    return dict(zip(rows["pair_id"].tolist(), rows["hypothesis"].tolist(), strict=True))


def letters(sentence: str) -> str:
    """Letters and digits only, so that raw, tokenised and lower-cased text are the same."""
    text = _BRACKET.sub("", unicodedata.normalize("NFC", sentence).casefold())
    if text.isascii():  # several times faster
        return text.encode().translate(None, _OTHER_BYTES).decode()
    return _NOT_LETTERS.sub("", text)


def shifted(
    ids: "pd.Series[str]", hypotheses: "pd.Series[str]", known: Mapping[str, str]
) -> "pd.Series[bool]":
    """The rows that have one pair's id and another pair's hypothesis."""
    own, shown = {pair: letters(text) for pair, text in known.items()}, hypotheses.map(letters)
    return shown.isin(list(own.values())) & ids.isin(list(own)) & (shown != ids.map(own))


def refuse_shifted_ids(path: Path, rows: pd.DataFrame, known: Mapping[str, str]) -> None:
    """A row may shorten or edit its hypothesis, but must not hold another pair's."""
    if "hypothesis" not in rows:
        return
    if (wrong := shifted(rows["pair_id"], rows["hypothesis"], known)).any():
        cause = f"{wrong.sum():,} rows have one pair's id and another pair's hypothesis."
        remedy = "Restore the ids; one column may have been sorted alone."
        raise UserError(cause, remedy, path, rows.index[wrong][0])
