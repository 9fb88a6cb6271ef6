"""Prediction files named on the command line, joined with their split."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from gte.scoring.outcomes import Outcomes
from gte.scoring.selection import Selection


def selection_of(arguments: Namespace) -> Selection:
    return Selection(**{field.name: getattr(arguments, field.name) for field in fields(Selection)})


def load_outcomes(arguments: Namespace, *paths: Path) -> list[Outcomes]:
    """Each file's outcomes, all on the same pairs."""
    return selection_of(arguments).outcomes(*paths)
