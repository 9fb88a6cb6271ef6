"""Gold labels: from a file's spellings to names, and the order of a dataset's names."""

import difflib
import json
import re
import unicodedata
from collections.abc import Collection, Mapping

import pandas as pd

from gte.core.console import note
from gte.core.errors import UserError, examples
from gte.core.schema import LABELS
from gte.data.corpus.dataset_yaml import NAME
from gte.data.tables.raw_table import RawTable
from gte.data.tables.tables import is_parquet
from gte.data.tables.text import open_bytes

NONE = "-"  # as SNLI marks a pair without a gold label
MOST_LABELS = 20
QUORA = {"0": "not_duplicate", "1": "duplicate", "false": "not_duplicate", "true": "duplicate"}
HUGGING_FACE_SNLI = {"0": "entailment", "1": "neutral", "2": "contradiction"}
POSITIVE = ("1", "true", "yes", "duplicate", "paraphrase", "equivalent", "entailment", "entails")
_SHORT = ({label[0]: label for label in LABELS}, {"y": "yes", "n": "no"})
_RESERVED = ("overall", "n", "split", "seed", "pair_id", "image_id", "prediction", "total", "f1")
_GAPS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "--")
_MAP_IT = f"Correct it, or say what it means in the folder's {NAME}, as in labels: {{{{}}: LABEL}}"


def spelling(cell: str) -> str:
    """In lower case with _ between words, and without the decimals that spreadsheets add."""
    text = unicodedata.normalize("NFC", cell).strip().lower().replace("−", "-")
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", text))


def stored_names(table: RawTable, label_column: str) -> dict[str, str]:
    """What a Parquet file from Hugging Face says that its numbered labels mean."""
    path = table.path
    if not is_parquet(path):
        return {}
    import pyarrow.parquet as pq  # It loads slowly.

    with open_bytes(path) as file:
        metadata = pq.read_schema(file).metadata or {}
    try:
        names = json.loads(metadata[b"huggingface"])["info"]["features"][label_column]["names"]
        return {str(number): str(name) for number, name in enumerate(names)}
    except (KeyError, TypeError, ValueError):
        pass
    named_so = "-of-" in path.name or any(path.parent.glob("*validation*.parquet"))
    numbered_so = set(table.cells["label"]) - {"-1"} == HUGGING_FACE_SNLI.keys()
    if named_so and numbered_so and sorted(table.names) == ["hypothesis", "label", "premise"]:
        note(
            f"{path} is laid out as Hugging Face's SNLI, so 0 is read as entailment, 1 as neutral "
            f"and 2 as contradiction. For another order, set labels in {NAME}."
        )
        return HUGGING_FACE_SNLI
    return {}


def _slips(counts: "pd.Series[int]") -> list[str]:
    """Labels that look like a mistyping: rare beside a like one, or near one of NLI's."""

    def is_slip(label: str) -> bool:
        rare = counts[label] <= max(1, counts.sum() / 50)
        if rare and set(LABELS) <= set(counts.index):
            return True
        others = [str(other) for other, n in counts.items() if n >= 10 * counts[label]]
        others += [other for other in LABELS if rare or other in counts.index]
        near = difflib.get_close_matches(label, others, len(others) or 1, 0.8)
        return any(not re.fullmatch(f"(not?|non|un)_?{re.escape(one)}", label) for one in near)

    return [label for label in map(str, counts.index) if label not in LABELS and is_slip(label)]


def read_labels(
    table: RawTable, meanings: Mapping[str, str], only: Collection[str] = ()
) -> "pd.Series[str]":
    """Each row's label, or NONE. Without `only`, the labels are those that the file uses."""
    given = {spelling(key): spelling(value) for key, value in meanings.items()}
    given = {key: NONE if value in ("", "null", "~") else value for key, value in given.items()}
    cells = table.cells["label"]
    spelled = {cell: spelling(cell) for cell in cells.unique()}
    used = set(spelled.values()) - {NONE, "-1", ""}
    names = {"-1": NONE} | next((short for short in _SHORT if used <= short.keys()), {}) | given
    labels = cells.map({cell: names.get(s, s) for cell, s in spelled.items()}).astype("str")
    if (labels == "").all():
        return labels.replace("", NONE)
    without = f'write "{NONE}" for a pair without a gold label.'
    table.refuse(labels == "", "label", "the label is empty.", f"Fill it in, or {without}")
    chosen = cells.map(spelled).isin(list(given))

    def refuse_unless_given(bad: "pd.Series[bool]", cause: str) -> None:
        table.refuse(bad & ~chosen, "label", cause, f"{_MAP_IT}, or {without}")

    refuse_unless_given(labels.isin(_GAPS), "label {} marks a gap.")
    counts = labels[labels != NONE].value_counts()
    if not only and set(counts.index) <= {"0", "1"}:
        cause = "label {} could be a class, or mean that there is no gold label."
        refuse_unless_given(cells.map(spelled) == "-1", cause)
    elif not only and not set(counts.index) >= set(LABELS):
        table.refuse(
            labels.str.fullmatch(r"(label_)?[-+]?\d+([.,]\d+)?") & ~chosen,
            "label",
            "label {} is a number, and numbered labels have no standard order.",
            f"Say what each means in a {NAME} in the dataset's folder, as in "
            "labels: {0: entailment, 1: neutral, 2: contradiction}.",
        )
    if len(counts) > MOST_LABELS and not only:
        raise UserError(
            f"{len(counts):,} different labels, over the limit of {MOST_LABELS}: "
            f"{examples(counts.index, 3)}.",
            f"Name the column of labels in the folder's {NAME}, as in columns: {{label: NAME}}.",
            table.path,
        )
    slips = [] if only else _slips(counts)
    valid = list(only) or [label for label in counts.index if label not in slips]
    cause = f"label {{}} is not one of {', '.join(valid or LABELS)}."
    refuse_unless_given(~labels.isin([*valid, NONE]), cause)
    table.refuse(labels.isin(_RESERVED), "label", "{} cannot name a label.", f"{_MAP_IT}.")
    return labels


def in_order(labels: Collection[str], positive: str | None = None) -> tuple[str, ...]:
    """The paper's order for its labels. Of two labels, the positive one comes second."""
    if len(labels) == 2:
        wanted = (spelling(positive),) if positive else POSITIVE
        return tuple(sorted(labels, key=lambda label: (label in wanted, label)))
    return (*(label for label in LABELS if label in labels), *sorted(set(labels) - set(LABELS)))
