"""Reading a prediction file: the pipeline's, the authors' or a user's."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gte.console import note
from gte.data.authors import read_authors_file
from gte.data.labels import POSITIVE, spelling
from gte.data.records import check_version
from gte.data.sheet import Columns, Sheet, plain
from gte.data.snli import HYPOTHESIS, IMAGE, PAIR_ID, PREMISE, image_ids, whole_ids
from gte.data.structured import from_records
from gte.data.tabular import read_sheet
from gte.data.task import Task
from gte.errors import UserError, examples
from gte.schema import LABELS, SPLIT_NAMES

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
_OTHER_COLUMNS = {
    "pair_id": PAIR_ID,
    "id": ("id", "uid", "idx", "test_id"),
    "premise": ("premise", *PREMISE),
    "hypothesis": ("hypothesis", *HYPOTHESIS),
    "prediction": ("prediction", "predicted_label", "pred_label", "predicted", "pred", "y_pred"),
    "label": ("label", "is_duplicate"),
    "gold": ("gold_label", "gold", "correct_label", "true_label", "y_true"),
    "probabilities": ("probabilities", "probs", "scores", "logits"),
    "chance": ("probability", "prob"),  # beside an answer, it may be that answer's confidence
    "list_labels": ("labels",),
    "image": ("image_id", *IMAGE),
    "split": ("split",),
    "seed": ("seed",),
}
_NUMBER = r"(?i)(label_)?\d+([.,]0)?"
_ORDER_REMEDY = (
    "Numbered labels have no standard order. Give yours, from 0 up, as in "
    "--labels entailment,neutral,contradiction."
)


def score_column(label: str) -> str:
    return f"p:{label}"


def _columns(labels: Sequence[str]) -> Columns:
    scores = {score_column(x): [pattern.format(x) for pattern in _PROBABILITY] for x in labels}
    return _OTHER_COLUMNS | scores


COLUMNS = _columns(LABELS)


@dataclass(frozen=True)
class _Coding:
    """A dataset's labels, and those that the numbers from 0 up stand for, if that is known."""

    labels: Sequence[str]
    order: Sequence[str] | None

    def names(self, cells: "pd.Series[str]") -> "pd.Series[str]":
        """Label names, and "" for a cell that is none."""
        initials = {label[0]: label for label in self.labels}
        names = initials if len(initials) == len(self.labels) else {}
        for number, label in enumerate(self.order or ()):
            names |= dict.fromkeys((str(number), f"label_{number}"), label)
        if self.order and len(self.order) == 2:
            names |= dict(zip(("false", "true"), self.order, strict=True))
        names |= {label: label for label in self.labels}
        return cells.map({cell: names.get(spelling(cell), "") for cell in cells.unique()}).astype(
            "str"
        )


@dataclass(frozen=True)
class PredictionFile:
    path: Path
    # By line: seed, prediction, and pair_id or the sentences; perhaps gold, image and scores.
    rows: pd.DataFrame
    # If the predictions were read from `label`: the columns that might hold the real ones.
    rivals: list[str]


def _labels(sheet: Sheet, column: str, coding: _Coding) -> "pd.Series[str]":
    cells, labels = sheet.cells[column], coding.names(sheet.cells[column])
    sheet.refuse(cells == "", column, "the prediction is empty.", "Fill it in.")
    if coding.order is None:
        numbered = cells.str.fullmatch(_NUMBER) & (labels == "")
        sheet.refuse(numbered, column, "prediction {} is a number.", _ORDER_REMEDY)
    cause = f"prediction {{}} is not one of {', '.join(coding.labels)}."
    sheet.refuse(labels == "", column, cause, "Correct it.")
    return labels


def _items(cell: str) -> list[str]:
    """A list as JSON, Python or NumPy prints it."""
    return re.findall(r"""[^\s,\[\]"']+""", cell)


def _unpacked(sheet: Sheet, coding: _Coding) -> Sheet:
    """`sheet` with its one column of probabilities, lists or objects, made a column a label."""

    order, labels = coding.order, [plain(label) for label in coding.labels]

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
        return [named[label] for label in labels] if named.keys() == set(labels) else None

    # A zero-shot pipeline sorts each row's scores, and lists that row's labels beside them.
    cells = sheet.cells.reindex(columns=["probabilities", "list_labels"], fill_value="")
    values = [unpack(cell, _items(own) if own[:1] == "[" else ()) for cell, own in cells.to_numpy()]
    sheet.refuse(
        pd.Series([value is None for value in values]),
        "probabilities",
        "{} is not one number for each label.",
        "Write a JSON object or list, or a column for each label.",
    )
    columns = pd.DataFrame(
        values, sheet.cells.index, list(map(score_column, coding.labels)), dtype="str"
    )
    return replace(sheet, cells=pd.concat([sheet.cells, columns], axis=1))


def _numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    cells = cells.str.replace(",", ".").str.replace("−", "-")
    numbers = pd.to_numeric(cells.str.removesuffix("%").str.strip(), errors="coerce")
    return numbers.astype(float) / np.where(cells.str.endswith("%"), 100, 1)


def _scores(sheet: Sheet, coding: _Coding) -> pd.DataFrame | None:
    """A column of numbers for each label, if the file has them."""
    names = {score_column(label): label for label in coding.labels}
    if "probabilities" in sheet.cells and not set(names) & set(sheet.cells):
        sheet = _unpacked(sheet, coding)
    scores = pd.DataFrame(
        {name: _numbers(sheet.cells[name]) for name in names if name in sheet.cells}
    )
    for name, numbers in scores.items():
        cause = f"the probability of {names[str(name)]}, {{}}, is not a finite number."
        sheet.refuse(~np.isfinite(numbers), str(name), cause, "Correct it.")
    if len(names) == 2 and scores.shape[1] == 1:  # One probability gives the other.
        (name,) = scores.columns
        sheet.refuse(
            ~scores[name].between(0, 1),
            name,
            "{} is not a probability.",
            "Give one from 0 to 1, or a column for each label.",
        )
        scores[next(other for other in names if other != name)] = 1 - scores[name]
    if absent := [label for name, label in names.items() if name not in scores and scores.size]:
        remedy = "Give every label a column, or add one named prediction."
        raise UserError(f"no column for {', '.join(absent)}.", remedy, sheet.path)
    return scores[list(names)] if scores.size else None


def _most_probable(path: Path, scores: pd.DataFrame, labels: Sequence[str]) -> "pd.Series[str]":
    values = scores.to_numpy()
    if tied := int(((values == values.max(1, keepdims=True)).sum(1) > 1).sum()):
        note(f"{path}: {tied:,} rows have a tie; it goes to the first of {examples(labels)}.")
    return pd.Series(np.array(labels)[values.argmax(1)], scores.index, dtype="str")


def _answers(sheet: Sheet, coding: _Coding) -> tuple[pd.DataFrame, bool]:
    """The predictions with any scores, and whether they come from `label`, often the gold label."""
    column = next((name for name in ("prediction", "label", "chance") if name in sheet.cells), None)
    positive = score_column(coding.labels[-1])
    if column and len(coding.labels) == 2 and coding.order and positive not in sheet.cells:
        numbers = _numbers(sheet.cells[column])
        if column == "chance" or (numbers % 1 > 0).mean() > 0.5:  # as in Kaggle's submissions
            renamed = sheet.cells.rename(columns={column: score_column(coding.order[1])})
            return _answers(replace(sheet, cells=renamed), replace(coding, order=None))
    if column == "prediction":
        answers = _labels(sheet, column, coding).to_frame("prediction")
        try:
            answers = pd.concat([answers, _scores(sheet, coding)], axis=1)
        except UserError as error:  # Scores beside a prediction only add the log loss.
            if tuple(coding.labels) != LABELS:
                note(f"{sheet.path} gets no log loss: {error.cause}")
        return answers, False
    if (scores := _scores(sheet, coding)) is not None:
        return scores.assign(prediction=_most_probable(sheet.path, scores, coding.labels)), False
    if column != "label":
        sheet.require("prediction")
    return _labels(sheet, "label", coding).to_frame("prediction"), True


def _rivals(sheet: Sheet, labels: Sequence[str], read: Callable[[Columns], Sheet]) -> list[str]:
    """The columns that were not read. One that looks like predictions makes `label` ambiguous."""
    wanted = _columns(labels)
    known = {plain(alias) for aliases in wanted.values() for alias in aliases}
    unread = [name for name in sheet.names if plain(name) not in known | {"", "indexlevel0"}]
    if not unread:
        return []
    columns = read({**wanted, **{f"?{name}": (name,) for name in unread}}).cells
    numbered = sheet.cells["label"].str.fullmatch(_NUMBER).any()
    for name in unread:
        cells = columns[f"?{name}"]
        names = _Coding(labels, labels if numbered and cells.nunique() > 1 else None).names(cells)
        if "pred" in plain(name) or (names != "").mean() > 0.9:
            cause = f'either "label" or "{name}" could hold the predictions.'
            raise UserError(cause, 'Name the right column "prediction".', sheet.path)
    return unread


def _of_split(sheet: Sheet, split: str) -> Sheet:
    if "split" not in sheet.cells:
        if split.endswith("_foil"):
            note(f"{sheet.path} names no split; its rows are taken to be made with foil images.")
        return sheet
    names = sheet.cells["split"].str.lower().replace(SPLIT_NAMES)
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


def _coding(labels: Sequence[str], order: Sequence[str] | None) -> _Coding:
    if order is not None and sorted(order) != sorted(labels):
        cause = f"--labels names {', '.join(order)}, and the dataset has {', '.join(labels)}."
        raise UserError(cause, "Give the dataset's labels in your order, with commas.")
    # A yes-or-no question has a standard order. Entailment against another label has none.
    is_question = len(labels) == 2 and labels[1] in POSITIVE and "entail" not in labels[1]
    return _Coding(labels, order or (labels if is_question else None))


def _keys(sheet: Sheet, premises: bool) -> pd.DataFrame:
    """The columns that say which pair a row is."""
    rows = sheet.cells.filter(["pair_id", "id", "premise", "hypothesis", "image"])
    if "pair_id" not in rows and not {"hypothesis", *["premise"] * premises} <= set(rows):
        if "id" not in rows:
            raise UserError(
                f"nothing says which pair a row is; the columns are {examples(sheet.names, 12)}.",
                "Add a pair_id column, or premise and hypothesis.",
                sheet.path,
            )
        rows = rows.rename(columns={"id": "pair_id"})
    if "pair_id" in rows:
        column = "pair_id" if "pair_id" in sheet.cells else "id"
        sheet.refuse(rows["pair_id"] == "", column, "the pair id is empty.", "Fill it in.")
        # An apostrophe keeps a spreadsheet from running an id as a formula.
        rows["pair_id"] = whole_ids(rows["pair_id"]).str.replace(r"^'([=+@-])", r"\1", regex=True)
    return rows.assign(image=image_ids(rows["image"])) if "image" in rows else rows


def _predictions(
    read: Callable[[Columns], Sheet], split: str, order: Sequence[str] | None, task: Task
) -> PredictionFile:
    sheet, coding = _of_split(read(_columns(task.labels)), split), _coding(task.labels, order)
    keys, cells = _keys(sheet, task.premises), sheet.cells
    answers, from_label = _answers(sheet, coding)
    rows = pd.concat([keys, answers], axis=1).assign(seed=cells.get("seed", ""))
    if "gold" in cells:
        rows["gold"] = coding.names(cells["gold"])
    elif (
        order
        and "label" in cells
        and not (gold := coding.names(cells["label"])).equals(rows["prediction"])
    ):
        rows["gold"] = gold  # It is the gold label, and so can show a wrong order.
    return PredictionFile(sheet.path, rows, _rivals(sheet, task.labels, read) if from_label else [])


def read_predictions(
    path: Path, split: str, order: Sequence[str] | None = None, task: Task | None = None
) -> PredictionFile:
    """`order` names the labels that the numbers from 0 up stand for."""
    check_version(path)

    def read(columns: Columns) -> Sheet:
        return read_authors_file(path) or read_sheet(path, columns)

    return _predictions(read, split, order, task or Task())


def frame_predictions(
    frame: pd.DataFrame, split: str, order: Sequence[str] | None, task: Task
) -> PredictionFile:
    """As `read_predictions`; a row's line is its place in the frame, from 1."""
    frame = frame.reset_index(drop=frame.index.name is None).rename(columns=str)

    def read(columns: Columns) -> Sheet:
        return from_records(Path("the data frame"), enumerate(frame.to_dict("records"), 1), columns)

    return _predictions(read, split, order, task)
