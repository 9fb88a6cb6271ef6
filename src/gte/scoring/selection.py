"""Anyone's files of answers, joined with their examples and marked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from gte.core.console import note
from gte.core.errors import UserError
from gte.core.errors import examples as listed
from gte.data.answer_file import OUR_READING, AnswerFile, Predictions, read_answer_file
from gte.data.answers import as_answers, quoted
from gte.data.benchmark.layout import Layout, take_columns
from gte.data.benchmark.reader import read_cells
from gte.data.column_names import OWN_IMAGE
from gte.data.conditions import REORDERED
from gte.data.corpus.labels import spelling
from gte.data.examples import Examples, counted, each_example
from gte.data.join import as_shown, join
from gte.data.sampling import Sampling
from gte.data.sources import Source
from gte.scoring.marking import TOLERANCE, Answered, mark_reply
from gte.scoring.outcomes import Outcomes
from gte.scoring.replies import declines

_NAME_THE_DATA = "Name the dataset's folder, or the benchmark's file, with --data."
_FAILED_CALL = re.compile(r"(?i)\W*($|failed\b|error\b)")


def _with_own_marks(
    rows: pd.DataFrame, marks: "pd.Series[float]", file: AnswerFile
) -> pd.DataFrame:
    """A harness's marks in place of ours. A reply that it could judge is an answer."""
    said = f"{file.path}: the marks are its own, from {file.marks_from}: {marks.mean():.2%}."
    if has_replies := rows["reply"].fillna("").any():
        differing = ((rows["mark"] - marks).abs() > 1e-6).sum()
        said += (
            f" Our reading of the replies gives {rows['mark'].mean():.2%}, and differs on "
            f"{differing:,} of {len(rows):,}; --marks {OUR_READING} takes that."
        )
    note(said)
    predictions = []
    for reply, ours, mark in zip(rows["reply"], rows["prediction"], marks, strict=True):
        is_failure = has_replies and not mark and (_FAILED_CALL.match(reply) or declines(reply))
        predictions.append(ours or ("" if is_failure else f"(marked {mark:g})"))
    return rows.assign(prediction=predictions, mark=marks)


def _in_every_condition(examples: Examples, answers: pd.DataFrame) -> "pd.Series[str]":
    """The ids that every file answers, without any question that lacks one of its rotations."""
    ids, counts = examples.rows["pair_id"], answers.groupby("pair_id")["condition"].nunique()
    is_answered = ids.map(counts) == answers["condition"].nunique()
    return ids[is_answered.groupby(examples.question_keys).transform("all")]


@dataclass(frozen=True)
class Selection:
    """Which examples to score, and how to read their answers."""

    data: Path | None  # None if the files of answers hold the gold too
    split: str = "test"
    with_image: bool = False
    partial: bool = False
    labels: Sequence[str] | None = None  # what the numbers from 0 up stand for
    seed: str | None = None
    columns: str | None = None
    images: Path | str | None = None
    marks: str | None = None  # a column, or OUR_READING; by default a harness's own, if it has any
    tolerance: float = TOLERANCE

    @cached_property
    def layout(self) -> Layout:
        return Layout.parse(self.columns, None if self.images is None else Path(self.images))

    def source(self, data: Path, sampling: Sampling = Sampling()) -> Source:
        layout = self.layout
        if self.data:  # The results' `answer` may be the prediction, and the data's the gold.
            own = {key: name for key, name in layout.columns.items() if key != "prediction"}
            layout = replace(layout, columns=own)
        return Source(data, self.split, self.with_image, self.partial, layout, sampling)

    def examples(self, *files: Predictions) -> Examples:
        """The data's; or else those of the first of `files`, or of one that names its pictures."""
        if self.data:
            return self.source(self.data).examples()
        paths = [Path(file) for file in files if not isinstance(file, pd.DataFrame)]
        if len(paths) < len(files):
            raise UserError("a data frame needs its dataset.", "Pass that as data.")
        tables = {path: read_cells(path, self.layout) for path in paths}
        path = next((path for path in paths if OWN_IMAGE in tables[path].cells), paths[0])
        if not take_columns(tables[path], self.layout).answers:
            remedy = f"{_NAME_THE_DATA} Or name their column with --columns answer=COLUMN."
            raise UserError("the file holds no gold answers.", remedy, path)
        examples = self.source(path).examples()
        if not examples.are_pairs and (examples.rows["image_id"] == "").all():
            note(
                "No picture is named, so the intervals take each question to have its own. If some "
                "share one, name the benchmark's file with --data."
            )
        return examples

    def read(self, source: Predictions, examples: Examples, split: str | None = None) -> AnswerFile:
        labels = self.labels
        order = examples.numbering if labels is None else [spelling(str(x)) for x in labels]
        file = read_answer_file(
            source, examples, split or self.split, order, self.layout, self.marks, self.partial
        )
        if file.unread_columns is not None and not self.data:
            raise UserError("the file holds only one column of labels.", _NAME_THE_DATA, file.path)
        seeds = file.rows["seed"].unique().tolist()
        if self.seed is None:
            return file
        if seeds == [""]:
            note(f"{file.path} names no seed; using its only run.")
            return file
        if self.seed not in seeds:
            raise UserError(f"no run of seed {self.seed}.", f"It has: {listed(seeds)}.", file.path)
        return replace(file, rows=file.rows[file.rows["seed"] == self.seed])

    def _marked(
        self, file: AnswerFile, examples: Examples, is_reordered: bool, by_own_marks: bool
    ) -> pd.DataFrame:
        given = file.rows
        if self.partial and not self.data and "pair_id" in given:  # The first file may be short.
            is_known = given["pair_id"].isin(examples.ids_by_position)
            if is_known.any() and not is_known.all():
                given, count = given[is_known], (~is_known).sum()
                note(f"{file.path}: leaving out {count:,} rows not in {examples.source}.")
        joined = join(file.path, given, examples, self.partial, is_reordered)
        rows, shown = as_answers(joined), as_shown(examples, joined)
        if "reply" in joined:
            marked = [
                ("", 0.0) if failure else mark_reply(reply, example, self.tolerance)
                for reply, failure, example in zip(
                    rows["reply"], rows["failure"], each_example(shown), strict=True
                )
            ]
            rows["prediction"], rows["mark"] = map(list, zip(*marked, strict=True))
            rows["failure"] = ""  # What a workbook cut off is just unparsed.
        else:
            rows["mark"] = (rows["prediction"] == shown["label"].to_numpy()).astype(float)
        if file.unread_columns and rows["mark"].all():
            raise UserError(
                '"label" holds the gold labels, so the predictions may be in '
                f"{listed(file.unread_columns)}.",
                'Name their column "prediction", or name probabilities after their labels.',
                file.path,
            )
        if by_own_marks:
            rows = _with_own_marks(rows, joined["mark"], file)
        if len(unread := rows[rows["prediction"] == ""]):
            note(f"{file.path}: {len(unread):,} replies name no answer: {quoted(unread)}.")
        return rows

    def answered(self, examples: Examples, files: Mapping[str, AnswerFile]) -> Answered:
        """Each file is a condition. All are marked in one way, and cover the same examples."""
        unmarked = [file.path for file in files.values() if not file.marks_from]
        if 0 < len(unmarked) < len(files):
            note(f"{listed(unmarked)} has no marks of its own, so all the replies are read here.")
        parts = [
            self._marked(file, examples, name == REORDERED, not unmarked).assign(condition=name)
            for name, file in files.items()
        ]
        answers = pd.concat(parts, ignore_index=True)
        common = _in_every_condition(examples, answers)
        if common.empty:
            raise UserError("the files have no example in common.", "Predict the same in each.")
        if answers["pair_id"].nunique() > len(common):
            kept = counted(len(common), examples.noun)
            note(f"Using the {kept} that every file predicts in full.")
        is_unmoved = (answers["condition"] == REORDERED) & ~answers["options"].astype(bool)
        answers = answers[answers["pair_id"].isin(common) & ~is_unmoved]
        marks_from = None if unmarked else next(iter(files.values())).marks_from
        return Answered(examples, answers, marks_from)

    def side_by_side(self, *sources: Predictions, examples: Examples | None = None) -> Answered:
        """Their conditions are a and b."""
        examples = examples or self.examples(*sources)
        files = (self.read(source, examples) for source in sources)
        return self.answered(examples, dict(zip("ab", files, strict=False)))

    def outcomes(self, *sources: Predictions) -> list[Outcomes]:
        answered = self.side_by_side(*sources)
        return list(map(answered.outcomes, answered.by_condition))
