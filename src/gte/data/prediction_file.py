"""Predictions that are labels or probabilities: the pipeline's, the authors' or a user's."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gte.core.console import note
from gte.core.errors import UserError, examples
from gte.core.schema import LABELS
from gte.data import column_names as known
from gte.data.answers import score_column
from gte.data.corpus.known_names import ENTAILMENT, NOT_ENTAILMENT
from gte.data.corpus.labels import POSITIVE, spelling
from gte.data.tables.raw_table import Columns, RawTable, plain, plain_names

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
_COLUMNS = {
    "prediction": known.PREDICTION,
    "label": ("label", "is_duplicate"),
    "gold": known.SURELY_GOLD[:-1],  # A user's `target` may be anything.
    "probabilities": ("probabilities", "probs", "scores", "logits"),
    "chance": ("probability", "prob"),  # beside an answer, it may be that answer's confidence
    "list_labels": ("labels",),
}
_NUMBER = r"(?i)(label_)?\d+([.,]0)?"
_ORDER_REMEDY = (
    "Numbered labels have no standard order. Give yours, from 0 up, as in "
    "--labels entailment,neutral,contradiction."
)


def label_columns(labels: Sequence[str]) -> Columns:
    scores = {score_column(x): [pattern.format(x) for pattern in _PROBABILITY] for x in labels}
    return _COLUMNS | scores


@dataclass(frozen=True)
class Coding:
    """A dataset's labels, and those that the numbers from 0 up stand for, if that is known."""

    labels: Sequence[str]
    order: Sequence[str] | None

    @classmethod
    def of(cls, labels: Sequence[str], order: Sequence[str] | None) -> "Coding":
        if order is not None and sorted(order) != sorted(labels):
            cause = f"--labels names {', '.join(order)}, and the dataset has {', '.join(labels)}."
            raise UserError(cause, "Give the dataset's labels in your order, with commas.")
        # A yes-or-no question has a standard order. Entailment against another label has none.
        is_question = len(labels) == 2 and labels[1] in POSITIVE and "entail" not in labels[1]
        return cls(labels, order or (labels if is_question else None))

    def names(self, cells: "pd.Series[str]") -> "pd.Series[str]":
        """Label names, and "" for a cell that is none."""
        initials = {label[0]: label for label in self.labels}
        names = initials if len(initials) == len(self.labels) else {}
        for number, label in enumerate(self.order or ()):
            names |= dict.fromkeys((str(number), f"label_{number}"), label)
        if self.order and len(self.order) == 2:
            names |= dict(zip(("false", "true"), self.order, strict=True))
        names |= {label: label for label in self.labels}
        name_of = {cell: names.get(spelling(cell), "") for cell in cells.unique()}
        return cells.map(name_of).astype("str")


def _labels(table: RawTable, column: str, coding: Coding) -> "pd.Series[str]":
    cells, labels = table.cells[column], coding.names(table.cells[column])
    table.refuse(cells == "", column, "the prediction is empty.", "Fill it in.")
    if coding.order is None:
        numbered = cells.str.fullmatch(_NUMBER) & (labels == "")
        table.refuse(numbered, column, "prediction {} is a number.", _ORDER_REMEDY)
    cause = f"prediction {{}} is not one of {', '.join(coding.labels)}."
    remedy = "Write one of those in its place, or check --data. Free text goes under response."
    table.refuse(labels == "", column, cause, remedy)
    return labels


def _items(cell: str) -> list[str]:
    """A list as JSON, Python or NumPy prints it."""
    return re.findall(r"""[^\s,\[\]"']+""", cell)


def _by_label(cell: str, order: Sequence[str]) -> dict[str, str]:
    """A JSON object, or a list in that order, under plain names. Empty if it is neither."""
    try:
        if cell.startswith("["):
            return dict(zip(map(plain, order), _items(cell), strict=True))
        return {plain(key): str(x) for key, x in json.loads(cell.replace("'", '"')).items()}
    except (ValueError, AttributeError):
        return {}


def _unpacked(table: RawTable, coding: Coding) -> RawTable:
    """`table` with its one column of probabilities, lists or objects, made a column a label."""
    cells, rows = table.cells.reindex(columns=["probabilities", "list_labels"], fill_value=""), []
    for cell, own in cells.to_numpy():
        # A zero-shot pipeline sorts each row's scores, and lists that row's labels beside them.
        order = (_items(own) if own.startswith("[") else ()) or coding.order or ()
        if cell.startswith("[") and not order:
            raise UserError("the probabilities are a bare list.", _ORDER_REMEDY, table.path)
        rows.append(_by_label(cell, order))
    columns = {plain(label): score_column(label) for label in coding.labels}
    is_faulty = pd.Series([row.keys() != columns.keys() for row in rows])
    remedy = "Write a JSON object or list, or a column for each label."
    table.refuse(is_faulty, "probabilities", "{} is not one number for each label.", remedy)
    scores = pd.DataFrame(rows, table.cells.index, dtype="str").rename(columns=columns)
    return replace(table, cells=pd.concat([table.cells, scores], axis=1))


def _numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    cells = cells.str.replace(",", ".").str.replace("−", "-")
    numbers = pd.to_numeric(cells.str.removesuffix("%").str.strip(), errors="coerce")
    return numbers.astype(float) / np.where(cells.str.endswith("%"), 100, 1)


def _scores(table: RawTable, coding: Coding) -> pd.DataFrame | None:
    """A column of numbers for each label, if the file has them."""
    names = {score_column(label): label for label in coding.labels}
    if "probabilities" in table.cells and not set(names) & set(table.cells):
        table = _unpacked(table, coding)
    scores = {name: _numbers(table.cells[name]) for name in names if name in table.cells}
    if not scores:
        return None
    for name, numbers in scores.items():
        cause = f"the probability of {names[name]}, {{}}, is not a finite number."
        remedy = "Write a number, or predict that pair again."
        table.refuse(~numbers.between(-np.inf, np.inf, "neither"), name, cause, remedy)
    if len(names) == 2 and len(scores) == 1:  # One probability gives the other.
        ((name, numbers),) = scores.items()
        remedy = "Give one from 0 to 1, or a column for each label."
        table.refuse(~numbers.between(0, 1), name, "{} is not a probability.", remedy)
        scores = dict.fromkeys(names, 1 - numbers) | scores
    if absent := [label for name, label in names.items() if name not in scores]:
        remedy = "Give every label a column, or add one named prediction."
        raise UserError(f"no column for {', '.join(absent)}.", remedy, table.path)
    return pd.DataFrame(scores)


def _most_probable(path: Path, scores: pd.DataFrame, labels: Sequence[str]) -> "pd.Series[str]":
    values = scores.to_numpy()
    if tied := int(((values == values.max(1, keepdims=True)).sum(1) > 1).sum()):
        note(f"{path}: {tied:,} rows have a tie; it goes to the first of {examples(labels)}.")
    return pd.Series(np.array(labels)[values.argmax(1)], scores.index, dtype="str")


def _answers(table: RawTable, coding: Coding) -> tuple[pd.DataFrame, bool]:
    """The predictions with any scores, and whether they come from `label`, often the gold label."""
    column = next((name for name in ("prediction", "label", "chance") if name in table.cells), None)
    positive = score_column(coding.labels[-1])
    if column and len(coding.labels) == 2 and coding.order and positive not in table.cells:
        numbers = _numbers(table.cells[column])
        if column == "chance" or (numbers % 1 > 0).mean() > 0.5:  # as in Kaggle's submissions
            renamed = table.cells.rename(columns={column: score_column(coding.order[1])})
            return _answers(replace(table, cells=renamed), replace(coding, order=None))
    if column == "prediction":
        answers = _labels(table, column, coding).to_frame("prediction")
        try:
            answers = pd.concat([answers, _scores(table, coding)], axis=1)
        except UserError as error:  # Scores beside a prediction only add the log loss.
            if tuple(coding.labels) != LABELS:
                note(f"{table.path} gets no log loss: {error.cause}")
        return answers, False
    if (scores := _scores(table, coding)) is not None:
        return scores.assign(prediction=_most_probable(table.path, scores, coding.labels)), False
    if column != "label":
        table.require("prediction")
    return _labels(table, "label", coding).to_frame("prediction"), True


def _other_columns(
    table: RawTable, labels: Sequence[str], wanted: Columns, read: Callable[[Columns], RawTable]
) -> list[str]:
    """The columns that were not read. One that looks like predictions makes `label` ambiguous."""
    usual = plain_names(wanted) | {"", "indexlevel0"}
    unread = [name for name in table.names if plain(name) not in usual]
    if not unread:
        return []
    columns = read({**wanted, **{f"?{name}": (name,) for name in unread}}).cells
    numbered = table.cells["label"].str.fullmatch(_NUMBER).any()
    for name in unread:
        cells = columns[f"?{name}"]
        names = Coding(labels, labels if numbered and cells.nunique() > 1 else None).names(cells)
        if "pred" in plain(name) or (names != "").mean() > 0.9:
            cause = f'either "label" or "{name}" could hold the predictions.'
            raise UserError(cause, 'Name the right column "prediction".', table.path)
    return unread


def two_way_labels(labels: Sequence[str]) -> dict[str, str]:
    """What NLI's three labels come to in a task that only asks for entailment or not."""
    yes = [label for label in labels if label in ENTAILMENT]
    no = [label for label in labels if label in NOT_ENTAILMENT]
    if len(labels) != 2 or not yes or not no:
        return {}
    return {"entailment": yes[0], "neutral": no[0], "contradiction": no[0]}


def _is_three_way(table: RawTable, labels: Sequence[str], order: Sequence[str] | None) -> bool:
    if sorted(order or ()) == sorted(LABELS) or all(score_column(x) in table.cells for x in LABELS):
        return True
    foreign = "|".join(label for label in LABELS if label not in labels)
    others = ["label", "probabilities", "list_labels"]
    answers = table.cells.filter(["prediction"] if "prediction" in table.cells else others)
    pattern = rf"(?i)(?<![\w-])(?:{foreign})\b"
    return any(cells.str.contains(pattern).any() for _, cells in answers.items())


def _collapsed(answers: pd.DataFrame, two_way: dict[str, str]) -> pd.DataFrame:
    """As HANS scores it: the most probable of the three labels is found first."""
    found = answers["prediction"].map(two_way).to_frame()
    for label, merged in two_way.items():
        if score_column(label) in answers:
            column = score_column(merged)
            found[column] = found.get(column, 0) + answers[score_column(label)]
    return found


def label_answers(
    table: RawTable,
    wanted: Columns,
    read: Callable[[Columns], RawTable],
    labels: Sequence[str],
    order: Sequence[str] | None,
) -> tuple[pd.DataFrame, list[str] | None]:
    """By line, the prediction, and perhaps the gold label and each label's score.

    If the predictions were read from `label`, this also gives the columns that were not read.
    """
    two_way = two_way_labels(labels)
    if two_way and _is_three_way(table, labels, order):
        coding = Coding.of(LABELS, order if len(order or ()) == len(LABELS) else None)
        rows, from_label = _answers(table, coding)
        rows = _collapsed(rows, two_way)
        note(f"{table.path}: neutral and contradiction both count as {two_way['neutral']}.")
    else:
        coding, two_way = Coding.of(labels, order), {}
        rows, from_label = _answers(table, coding)
    if "gold" in table.cells:
        # In a file of three-way answers, a gold number could follow either coding.
        gold_coding = Coding(labels, None) if two_way else coding
        rows["gold"] = gold_coding.names(table.cells["gold"])
    elif order and "label" in table.cells and not two_way:
        gold = coding.names(table.cells["label"])
        if not gold.equals(rows["prediction"]):
            rows["gold"] = gold  # It is the gold label, and so can show a wrong order.
    return rows, _other_columns(table, coding.labels, wanted, read) if from_label else None
