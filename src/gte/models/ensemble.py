"""An ensemble trains nothing: it averages its members' probabilities, as HIM does."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from gte.core.params import Section


class Settings(Section):
    members: list[str] = Field(min_length=2)


def average(probabilities: Sequence[np.ndarray]) -> np.ndarray:
    return np.mean(probabilities, axis=0)
