"""From a model's answers to their marks, and from the table of answers to `Outcomes`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from gte.data.answers import score_column
from gte.data.benchmark.options import letter_in
from gte.data.examples import Example, Examples, each_example
from gte.scoring.open_answers import mark_open, read_open
from gte.scoring.outcomes import UNPARSED, Outcomes, in_seed_order
from gte.scoring.replies import declines, read_reply

TOLERANCE = 5.0  # percent by which a number may miss an open answer, as ChartQA allows
_WRONG_IN_A_ROTATION = "(Wrong with its options rotated)"


def mark_reply(
    reply: str, example: Example, tolerance: float, words: Mapping[str, str] | None = None
) -> tuple[str, float]:
    """The answer that the reply names, or "" if it names none; and its mark."""
    if example.choices:
        label = read_reply(reply, example, words) or ""
        return label, float(label == example.label)
    answer = read_open(reply) or ""
    mark = mark_open(answer, example.accepted, tolerance / 100) if answer else 0.0
    return "" if not mark and declines(reply) else answer, mark


@dataclass(frozen=True)
class Answered:
    """Examples with their marked answers: all that statistics and reports are made from."""

    examples: Examples
    answers: pd.DataFrame
    marks_from: str | None = None  # the harness's column, if the marks are not our own
    _outcomes: dict[str, Outcomes] = field(default_factory=dict, init=False)  # those worked out

    @cached_property
    def by_condition(self) -> dict[str, pd.DataFrame]:
        return {str(name): rows for name, rows in self.answers.groupby("condition", sort=False)}

    @cached_property
    def has_replies(self) -> bool:
        return not self.examples.are_pairs or bool(self.answers["reply"].notna().any())

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return (*self.examples.labels, *[UNPARSED] * self.has_replies)

    @cached_property
    def _predictions(self) -> pd.Index:
        """The labels, where UNPARSED is spelled "", and then every open answer."""
        labels = [*self.examples.labels, *[""] * self.has_replies]
        given = dict.fromkeys([*labels, *self.answers["prediction"].unique()])
        return pd.Index([*given, _WRONG_IN_A_ROTATION])

    def prediction(self, code: int) -> str:
        return str(self._predictions[code]) or UNPARSED

    def replies(self, condition: str, outcomes: Outcomes) -> list[str]:
        """The first run's, for each example of `outcomes`."""
        answers = self.by_condition[condition]
        first = answers[answers["seed"] == outcomes.seeds[0]].set_index("pair_id")
        return first["reply"].reindex(outcomes.pairs["pair_id"]).fillna("").tolist()

    def _under_first_letters(self, answers: pd.DataFrame) -> pd.DataFrame:
        if not answers["options"].astype(bool).any():
            return answers
        example_of = {example.pair_id: example for example in each_example(self.examples.rows)}
        shown = answers[["pair_id", "options", "prediction"]].itertuples(index=False)
        letters = [
            letter_in(own, own._replace(options=options), answer)
            if answer in (own := example_of[pair_id]).choices
            else answer
            for pair_id, options, answer in shown
        ]
        return answers.assign(prediction=letters)

    def outcomes(self, condition: str) -> Outcomes:
        if condition not in self._outcomes:
            answers = self._under_first_letters(self.by_condition[condition])
            self._outcomes[condition] = self._as_outcomes(answers)
        return self._outcomes[condition]

    def _as_outcomes(self, answers: pd.DataFrame) -> Outcomes:
        """The rotations of a question count as one, which is right only if all of them are."""
        is_answered = self.examples.rows["pair_id"].isin(answers["pair_id"])
        rows, question = self.examples.rows[is_answered], self.examples.question_keys[is_answered]
        by_seed = {seed: run.set_index("pair_id") for seed, run in answers.groupby("seed")}
        seeds = in_seed_order(by_seed)
        runs = [by_seed[seed].reindex(rows["pair_id"]) for seed in seeds]
        predicted = np.stack(
            [self._predictions.get_indexer(pd.Index(run["prediction"])) for run in runs]
        )
        marks = np.stack([run["mark"].to_numpy(float) for run in runs])

        lowest = pd.DataFrame(marks.T).groupby(question.to_numpy()).transform("min").to_numpy().T
        predicted[lowest < marks] = len(self._predictions) - 1

        # Without a picture to go by, pairs that have one premise are not independent either.
        sentences = rows["premise"].where(rows["premise"] != "", rows["hypothesis"])
        unknown = "?" + (sentences if self.examples.are_pairs else question)
        rows = rows.assign(image_id=rows["image_id"].where(rows["image_id"] != "", unknown))
        rows = rows.assign(group_size=rows["group"].map(self.examples.group_sizes))
        if (runs[0]["shown"] != "").any():
            rows = rows.assign(shown=runs[0]["shown"].to_numpy())
        is_whole = bool(np.isin(lowest, (0, 1)).all())
        marks, probabilities = lowest == 1 if is_whole else lowest, self._probabilities(runs)
        every = Outcomes(rows, predicted, tuple(seeds), self.labels, probabilities, marks)
        return every.where(~question.duplicated().to_numpy())

    def _probabilities(self, runs: list[pd.DataFrame]) -> np.ndarray | None:
        """None unless the scores are probabilities, up to rounding."""
        columns = list(map(score_column, self.labels))
        scores = np.stack([run.reindex(columns=columns).fillna(0).to_numpy(float) for run in runs])
        return None if (scores < 0).any() or (abs(scores.sum(2) - 1) > 0.02).any() else scores
