"""The table of answers, in which every model and every file of predictions ends."""

from typing import Any

import pandas as pd

from gte.core.errors import examples

CUT_OFF, REJECTED = "cut_off", "rejected"

# A row is an example, named by its pair_id, under one condition and in one run. These are its
# other columns, with their defaults. It also has each label's probability, if the model gives that.
_COLUMNS: dict[str, Any] = {
    "condition": "",
    "seed": "",  # names the run
    "shown": "",  # the image_id of what it saw, no_image or blank; "" if unknown
    "reply": None,  # in the model's own words; None if it gave a label or probabilities
    "prediction": "",  # a label, or an open answer; "" if the reply names none
    "mark": float("nan"),  # from 0 to 1
    "options": (),  # if they were shown in another order, which `prediction` follows
    "failure": "",  # CUT_OFF or REJECTED
    "is_forced": False,  # The model gave all of the choices under half of its probability.
}


def score_column(label: str) -> str:
    return f"p:{label}"


def quoted(answers: pd.DataFrame) -> str:
    """A few of their replies, fit for a terminal."""
    return examples(dict.fromkeys(repr(str(reply)[:80]) for reply in answers["reply"]), 3)


def as_answers(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of the table that `rows` has, and the defaults of the rest."""
    lacking = {name: [cell] * len(rows) for name, cell in _COLUMNS.items() if name not in rows}
    scores = [name for name in rows if str(name).startswith(score_column(""))]
    return rows.assign(**lacking)[["pair_id", *_COLUMNS, *scores]]
