"""Putting the examples to a model under every condition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from gte.audit.answering.ask import Answer, Ask, counts_no_pictures, drops_pictures
from gte.audit.answering.cache import CachedAnswers
from gte.audit.prompts import fill, words_for
from gte.core.console import note
from gte.core.errors import UserError
from gte.data.answers import CUT_OFF, REJECTED, as_answers, quoted, score_column
from gte.data.conditions import REORDERED, ROTATED, Conditions, rotations, with_options_rotated
from gte.data.examples import Example, each_example, with_tuples
from gte.data.swaps import BLANK, NO_IMAGE
from gte.scoring.marking import mark_reply

_TRIAL = 20  # replies, of which one must name an answer before the rest are paid for
PICTURES_DROPPED = UserError(
    "the server counts no more prompt tokens with a picture than without one, and the replies do "
    "not depend on it. So it drops the pictures before the model sees them.",
    "Serve a model that takes images, with its vision part loaded. Then name a new --cache.",
)


def cut_off_error(answers: pd.DataFrame, cut: pd.DataFrame) -> UserError:
    cause = f"{len(cut):,} of {len(answers):,} replies were cut off: {cut['reason'].iloc[0]}"
    remedy = "Raise --max-tokens. Only the replies that were cut off are asked for again."
    return UserError(cause.rstrip(".") + ".", remedy)


@dataclass
class Asker:
    cache: CachedAnswers
    template: str | None  # A matching model has none.
    files: Mapping[str, Path]  # by checksum
    tolerance: float
    may_drop_pictures: bool = False  # The server counts no tokens for them.

    def _ask(self, example: Example, pictures: Sequence[str]) -> Ask:
        images = tuple(self.files[picture] for picture in pictures)
        if self.template is None:
            return Ask("", example.choices, example.options or (example.hypothesis,), images)
        words = tuple(words_for(example, self.template))
        return Ask(fill(self.template, example), words, (), images)

    def _read(self, example: Example, answer: Answer) -> dict[str, Any]:
        """Cells for the table of answers."""
        reply = (answer.text or "").encode(errors="replace").decode()
        words = words_for(example, self.template or "")
        if answer.failure:
            return {"reply": reply, "failure": answer.failure, "reason": answer.reason}
        if answer.scores is None:
            prediction, mark = mark_reply(reply, example, self.tolerance, words)
            return {"reply": reply, "prediction": prediction, "mark": mark}
        if len(answer.scores) == 1:  # Thresholds will read it.
            return {"match": answer.scores[0]}
        labels = list(words.values())
        best = labels[int(np.argmax(answer.scores))]
        is_forced = self.template is not None and bool(np.exp(answer.scores).sum() < 0.5)
        chances = dict(zip(map(score_column, labels), softmax(answer.scores), strict=True))
        mark = float(best == example.label)
        return {"prediction": best, "mark": mark, "is_forced": is_forced, **chances}

    def answers(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With the further columns `reason`, for a failure, and `match`, for a single score."""
        examples = each_example(rows)
        asks = list(map(self._ask, examples, rows["shown_pictures"]))
        answers = self.cache.answers(asks)
        if drops_pictures(asks, answers):
            raise PICTURES_DROPPED
        self.may_drop_pictures |= counts_no_pictures(asks, answers)
        blank = {"reply": "", "prediction": "", "mark": 0.0, "failure": "", "is_forced": False}
        read = [blank | cells for cells in map(self._read, examples, answers)]
        cells = pd.DataFrame(read, rows.index).join(rows[["pair_id", "condition", "shown"]])
        shown = zip(rows["options"], rows["condition"], strict=True)
        moved = (own if name.startswith((REORDERED, ROTATED)) else () for own, name in shown)
        cells = with_tuples(cells, options=moved)
        return as_answers(cells).join(cells.reindex(columns=["reason", "match"]))

    def _try_out(self, rows: pd.DataFrame) -> None:
        """It takes whole pictures, so that none is encoded twice."""
        pictured = rows["shown"][~rows["shown"].isin([NO_IMAGE, BLANK])].sort_values()
        trial = self.answers(rows[rows["shown"].isin(pictured[:_TRIAL])])
        trial = trial[trial["failure"] != REJECTED]  # Those are named and left out later.
        if trial.empty or (trial["prediction"] != "").any():
            return
        if len(cut := trial[trial["failure"] == CUT_OFF]):
            raise cut_off_error(trial, cut)
        raise UserError(
            f"none of the first {len(trial)} replies names an answer: {quoted(trial)}.",
            "Check --model, or ask for the answer alone with --prompt. If the server was at fault, "
            f"name a new --cache, since {self.cache.file.parent} keeps these replies.",
        )

    def under_every_condition(self, planned: Conditions) -> pd.DataFrame:
        """A question that is right with no picture is asked again in each rotation, until wrong."""
        named = [rows.assign(condition=name) for name, rows in planned.items()]
        rows = pd.concat(named, ignore_index=True)
        blind = rows[rows["condition"] == NO_IMAGE]
        places = rotations(blind)
        missing = self.cache.missing([*map(self._ask, each_example(rows), rows["shown_pictures"])])
        sizes = ", ".join(f"{name} {len(own):,}" for name, own in planned.items())
        said = f"{missing:,} predictions to make, for {len(rows):,} answers ({sizes})."
        if more := sum(count - 1 for count in places.values()):
            said += f" At most {more:,} more follow, with no picture and rotated options."
        note(said)
        if self.template is not None:
            self._try_out(rows)
        parts = [self.answers(rows)]
        last = parts[0].loc[blind.index]
        for shift in range(1, max(places.values(), default=0)):
            right = last["pair_id"][last["mark"] == 1]
            shifts = {pair_id: shift for pair_id in right if shift < places.get(pair_id, 0)}
            if not shifts:
                break
            rotated = with_options_rotated(blind, shifts).assign(condition=f"{ROTATED}-{shift}")
            parts.append(last := self.answers(rotated))
        return pd.concat(parts, ignore_index=True)
