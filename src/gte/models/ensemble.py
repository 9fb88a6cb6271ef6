"""An ensemble trains nothing: its answer is the mean of its members' probabilities, as in HIM."""

from pydantic import Field

from gte.core.params import Section


class Settings(Section):
    members: list[str] = Field(min_length=2)
