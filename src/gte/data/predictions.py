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
from gte.data.snli import PAIR_ID
from gte.data.tabular import Sheet, plain, read_sheet
from gte.errors import UserError, examples
from gte.schema import LABELS

_PROBABILITY = ("{}", "p_{}", "prob_{}", "probability_{}", "{}_prob", "{}_probability", "{}_score")
COLUMNS = {
    "pair_id": PAIR_ID,
    "id": ("id",),
    "premise": ("premise", "sentence1", "sent1"),
    "hypothesis": ("hypothesis", "sentence2", "sent2"),
    "prediction": ("prediction", "predicted_label", "pred_label", "predicted", "pred", "y_pred"),
    "label": ("label",),
    "gold": ("gold_label", "gold", "correct_label", "true_label", "y_true"),
    "probabilities": ("probabilities", "probs", "logits"),
    **{label: [pattern.format(label) for pattern in _PROBABILITY] for label in LABELS},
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


def _unpacked(sheet: Sheet, order: Sequence[str] | None) -> Sheet:
    """`sheet` with its one column of probabilities, lists or objects, made a column a label."""

    def unpack(cell: str) -> list[str] | None:
        try:
            value = json.loads(cell)
        except ValueError:
            return None
        if isinstance(value, list) and len(value) == len(LABELS):
            if order is None:
                raise UserError("the probabilities are a bare list.", _ORDER_REMEDY, sheet.path)
            value = dict(zip(order, value, strict=True))
        named = {plain(key): str(v) for key, v in value.items()} if isinstance(value, dict) else {}
        return [named[label] for label in LABELS] if named.keys() == set(LABELS) else None

    values = [unpack(cell) for cell in sheet.cells["probabilities"].tolist()]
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


def _could_be_predictions(path: Path, column: str) -> bool:
    if re.search("pred|prob|logit", plain(column)):
        return True
    cells = read_sheet(path, COLUMNS | {"other": (column,)}).cells["other"]
    return bool(cells.str.lower().isin([*_NAMES, "0", "1", "2"]).all())


def _predictions(sheet: Sheet, order: Sequence[str] | None) -> "pd.Series[str]":
    """`label` comes last, because beside a prediction or probabilities it is usually the gold."""
    if "prediction" in sheet.cells:
        return _labels(sheet, "prediction", order)
    if any(label in sheet.cells for label in LABELS):
        return _most_probable(sheet)
    if "probabilities" in sheet.cells:
        return _most_probable(_unpacked(sheet, order))
    if "label" not in sheet.cells:
        sheet.require("prediction")
    # Beside a column of unknown name, `label` may be the gold label, which would score 100.
    known = {plain(alias) for aliases in COLUMNS.values() for alias in aliases} | {""}
    others = [name for name in sheet.names if plain(name) not in known]
    if others := [name for name in others if _could_be_predictions(sheet.path, name)]:
        raise UserError(
            f'either "label" or "{others[0]}" could hold the predictions.',
            'Name the right column "prediction", or name probabilities after their labels.',
            sheet.path,
        )
    return _labels(sheet, "label", order)


def _of_split(sheet: Sheet, split: str) -> Sheet:
    if "split" not in sheet.cells:
        if split.endswith("_foil"):
            note(f"{sheet.path} names no split; its rows are taken to be made with foil images.")
        return sheet
    names = sheet.cells["split"].str.lower().replace(_SPLIT_NAMES)
    for name in (split, split.replace("hard", "test")):  # Hard is a part of test.
        if (names == name).any():
            return replace(sheet, cells=sheet.cells[names == name])
    raise UserError(
        f"no rows of the {split} split.", f"It has: {examples(names.unique(), 8)}.", sheet.path
    )


def read_predictions(path: Path, split: str, order: Sequence[str] | None = None) -> PredictionFile:
    """`order` names the labels that the numbers 0, 1 and 2 stand for."""
    check_version(path)
    sheet = _of_split(read_authors_file(path) or read_sheet(path, COLUMNS), split)
    cells = sheet.cells
    if "pair_id" in cells or not {"premise", "hypothesis"} <= set(cells):
        key = "id" if "pair_id" not in cells and "id" in cells else "pair_id"
        if key not in cells:
            raise UserError(
                f"nothing says which pair a row is; the columns are {examples(sheet.names, 12)}.",
                "Add a pair_id column, or premise and hypothesis.",
                path,
            )
        sheet.refuse(cells[key] == "", key, "the pair id is empty.", "Fill it in.")
        rows = pd.DataFrame({"pair_id": cells[key]})
    else:
        rows = cells[["premise", "hypothesis"]]
    rows = rows.assign(prediction=_predictions(sheet, order), seed=cells.get("seed", ""))
    if "gold" in cells:
        rows["gold"] = _as_labels(cells["gold"], order)
    return PredictionFile(path, rows)
