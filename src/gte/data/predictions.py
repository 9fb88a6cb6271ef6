"""Reading a prediction file: the pipeline's, the authors' or a user's."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gte.console import note
from gte.data.authors import read_authors_file
from gte.data.records import check_version
from gte.data.sheet import Sheet, plain
from gte.data.snli import PAIR_ID
from gte.data.tabular import read_sheet
from gte.errors import UserError, examples
from gte.schema import LABELS

_PROBABILITY = (
    "{}",
    "p_{}",
    "prob_{}",
    "probability_{}",
    "{}_prob",
    "{}_probability",
    "{}_score",
    "score_{}",
)
COLUMNS = {
    "pair_id": PAIR_ID,
    "id": ("id",),
    "premise": ("premise", "sentence1", "sent1"),
    "hypothesis": ("hypothesis", "sentence2", "sent2"),
    "prediction": ("prediction", "predicted_label", "pred_label", "predicted", "pred", "y_pred"),
    "label": ("label",),
    "gold": ("gold_label", "gold", "correct_label", "true_label", "y_true"),
    "probabilities": ("probabilities", "probs", "scores", "logits"),
    **{label: [pattern.format(label) for pattern in _PROBABILITY] for label in LABELS},
    "list_labels": ("labels",),
    "split": ("split",),
    "seed": ("seed",),
}
_NAMES = {spelling: label for label in LABELS for spelling in (label, label[0])}
_SPLIT_NAMES = {"validation": "dev", "val": "dev", "test_hard": "hard"}
_ORDER_REMEDY = (
    "Numbered labels have no standard order. Give yours, from 0 up, as in "
    "--labels entailment,neutral,contradiction."
)


@dataclass(frozen=True)
class PredictionFile:
    path: Path
    # By line: seed, prediction, and pair_id or both premise and hypothesis; perhaps gold.
    rows: pd.DataFrame
    # If the predictions were read from `label`: the columns that might hold the real ones.
    rivals: list[str]


def _as_labels(cells: "pd.Series[str]", order: Sequence[str] | None) -> "pd.Series[str]":
    """Label names, and "" for a cell that is none."""
    names = _NAMES | {
        spelling.format(number): label
        for number, label in enumerate(order or ())
        for spelling in ("{}", "{}.0", "{},0", "label_{}")
    }
    return cells.str.lower().map(names).fillna("").astype("str")


def _labels(sheet: Sheet, column: str, order: Sequence[str] | None) -> "pd.Series[str]":
    cells = sheet.cells[column]
    sheet.refuse(cells == "", column, "the prediction is empty.", "Fill it in.")
    if order is None:
        numbered = cells.str.fullmatch(r"(?i)(label_)?\d+([.,]0)?")
        sheet.refuse(numbered, column, "prediction {} is a number.", _ORDER_REMEDY)
    labels = _as_labels(cells, order)
    cause = f"prediction {{}} is not one of {', '.join(LABELS)}."
    sheet.refuse(labels == "", column, cause, "Correct it.")
    return labels


def _items(cell: str) -> list[str]:
    """A list as JSON, Python or NumPy prints it."""
    return re.findall(r"""[^\s,\[\]"']+""", cell)


def _unpacked(sheet: Sheet, order: Sequence[str] | None) -> Sheet:
    """`sheet` with its one column of probabilities, lists or objects, made a column a label."""

    def unpack(cell: str, own_order: Sequence[str]) -> list[str] | None:
        try:
            if not cell.startswith("["):
                value = json.loads(cell.replace("'", '"'))
            elif own_order or order:
                value = dict(zip(own_order or order or (), _items(cell), strict=True))
            else:
                raise UserError("the probabilities are a bare list.", _ORDER_REMEDY, sheet.path)
        except ValueError:
            return None
        named = {plain(key): str(v) for key, v in value.items()} if isinstance(value, dict) else {}
        return [named[label] for label in LABELS] if named.keys() == set(LABELS) else None

    # A zero-shot pipeline sorts each row's scores, and lists that row's labels beside them.
    cells = sheet.cells.reindex(columns=["probabilities", "list_labels"], fill_value="")
    values = [unpack(cell, _items(own) if own[:1] == "[" else ()) for cell, own in cells.to_numpy()]
    sheet.refuse(
        pd.Series([value is None for value in values]),
        "probabilities",
        "{} is not one number for each label.",
        "Write a JSON object or list, or a column for each label.",
    )
    columns = pd.DataFrame(values, sheet.cells.index, list(LABELS), dtype="str")
    return replace(sheet, cells=sheet.cells.assign(**{label: columns[label] for label in LABELS}))


def _most_probable(sheet: Sheet) -> "pd.Series[str]":
    sheet.require(*LABELS)
    columns: list[np.ndarray] = []
    for label in LABELS:
        cells = sheet.cells[label].str.replace(",", ".").str.replace("−", "-")
        numbers = pd.to_numeric(cells.str.removesuffix("%").str.strip(), errors="coerce")
        numbers = numbers.astype(float) / np.where(cells.str.endswith("%"), 100, 1)
        cause = f"the probability of {label}, {{}}, is not a finite number."
        sheet.refuse(numbers.isna() | (numbers.abs() == np.inf), label, cause, "Correct it.")
        columns.append(numbers.to_numpy())
    scores = np.stack(columns, axis=1)
    if tied := int(((scores == scores.max(1, keepdims=True)).sum(1) > 1).sum()):
        note(f"{sheet.path}: {tied:,} rows have a tie; it goes to the first of {examples(LABELS)}.")
    return pd.Series(np.array(LABELS)[scores.argmax(1)], sheet.cells.index, dtype="str")


def _answers(sheet: Sheet, order: Sequence[str] | None) -> tuple["pd.Series[str]", bool]:
    """The predictions, and whether they come from `label`, which is as often the gold label."""
    if "prediction" in sheet.cells:
        return _labels(sheet, "prediction", order), False
    if any(label in sheet.cells for label in LABELS):
        return _most_probable(sheet), False
    if "probabilities" in sheet.cells:
        return _most_probable(_unpacked(sheet, order)), False
    if "label" not in sheet.cells:
        sheet.require("prediction")
    return _labels(sheet, "label", order), True


def _rivals(sheet: Sheet) -> list[str]:
    """The columns that were not read. One that looks like predictions makes `label` ambiguous."""
    known = {plain(alias) for aliases in COLUMNS.values() for alias in aliases}
    unread = [name for name in sheet.names if plain(name) not in known | {"", "indexlevel0"}]
    if not unread:
        return []
    columns = read_sheet(sheet.path, COLUMNS | {f"?{name}": (name,) for name in unread}).cells
    numbered = not sheet.cells["label"].str.lower().isin(list(_NAMES)).all()
    for name in unread:
        cells = columns[f"?{name}"]
        labels = _as_labels(cells, LABELS if numbered and cells.nunique() > 1 else None)
        if "pred" in plain(name) or (labels != "").mean() > 0.9:
            cause = f'either "label" or "{name}" could hold the predictions.'
            raise UserError(cause, 'Name the right column "prediction".', sheet.path)
    return unread


def _of_split(sheet: Sheet, split: str) -> Sheet:
    if "split" not in sheet.cells:
        if split.endswith("_foil"):
            note(f"{sheet.path} names no split; its rows are taken to be made with foil images.")
        return sheet
    names = sheet.cells["split"].str.lower().replace(_SPLIT_NAMES)
    whole, part = split.replace("hard", "test"), split.replace("test", "hard")
    keep = names == (split if (names == split).any() else whole)
    if split == whole and keep.any():  # A file may list each pair once, as either hard or test.
        keys = (["pair_id"], ["premise", "hypothesis"], ["id"])
        key = next((key for key in keys if set(key) <= set(sheet.cells)), [])
        pairs = sheet.cells.filter([*key, "seed"])
        if not pairs[keep | (names == part)].duplicated().any():
            keep |= names == part
    if keep.any():
        return replace(sheet, cells=sheet.cells[keep])
    raise UserError(
        f"no rows of the {split} split.", f"It has: {examples(names.unique(), 8)}.", sheet.path
    )


def read_predictions(path: Path, split: str, order: Sequence[str] | None = None) -> PredictionFile:
    """`order` names the labels that the numbers 0, 1 and 2 stand for."""
    check_version(path)
    sheet = _of_split(read_authors_file(path) or read_sheet(path, COLUMNS), split)
    cells = sheet.cells
    rows = cells.filter(["pair_id", "id", "premise", "hypothesis"])
    if "pair_id" not in rows and not {"premise", "hypothesis"} <= set(rows):
        if "id" not in rows:
            raise UserError(
                f"nothing says which pair a row is; the columns are {examples(sheet.names, 12)}.",
                "Add a pair_id column, or premise and hypothesis.",
                path,
            )
        rows = rows.rename(columns={"id": "pair_id"})
    if "pair_id" in rows:
        sheet.refuse(
            rows["pair_id"] == "",
            "pair_id" if "pair_id" in cells else "id",
            "the pair id is empty.",
            "Fill it in.",
        )
    answers, from_label = _answers(sheet, order)
    rows = rows.assign(prediction=answers, seed=cells.get("seed", ""))
    if "gold" in cells:
        rows["gold"] = _as_labels(cells["gold"], order)
    elif (
        order
        and "label" in cells
        and not (labels := _as_labels(cells["label"], order)).equals(answers)
    ):
        rows["gold"] = labels  # It is the gold label, and so can show a wrong order.
    return PredictionFile(path, rows, _rivals(sheet) if from_label else [])
