"""Notes on what a table lacks, and on what its intervals cover."""

from collections import defaultdict
from collections.abc import Iterable

from gte.audit.study import Study
from gte.report.table import title_of
from gte.scoring.comparison import NOISE_GAINS_ON_HARD
from gte.scoring.seeds import scope_of
from gte.scoring.stand_ins import Concentration

INTERVALS = "Brackets hold 95% intervals."


def left_out(study: Study, models: Iterable[str]) -> list[str]:
    """Of the models that were asked for and did not run."""
    titles_of: dict[str, dict[str, None]] = {}
    for model in models:
        if why := study.left_out.get(model):
            titles_of.setdefault(why, {})[title_of(model)] = None
    return [f"Left out, because {why}: {', '.join(titles)}." for why, titles in titles_of.items()]


def twin_notes(study: Study) -> list[str]:
    """Where a gain is missing, or is not the image's alone."""
    notes = []
    for model, twin in study.missing_twins.items():
        why = f"{title_of(twin)} did not run" if twin else "no model differs by the image alone"
        notes.append(f"Missing: the blind twin of {title_of(model)}, because {why}.")
    if study.unlike_twin:
        notes.append(
            "These are paired, as in the paper, with another architecture, so their difference is "
            f"not the image's alone: {', '.join(map(title_of, study.unlike_twin))}."
        )
    return notes


def hard_notes(study: Study, models: Iterable[str]) -> list[str]:
    """For a table that sets a hypothesis-only model's accuracy on hard beside others'."""
    shown = any(model in study.hard_from and study.get(model, "hard") for model in models)
    return [NOISE_GAINS_ON_HARD] if shown else []


def describe_stand_ins(cases: Iterable[tuple[str, str | None, str, Concentration]]) -> list[str]:
    """From swaps, splits, models and their stand-ins. Models are named where those differ."""
    titles: dict[tuple[str, str | None], dict[Concentration, list[str]]] = defaultdict(dict)
    for swap, split, model, stand_ins in cases:
        titles[swap, split].setdefault(stand_ins, []).append(title_of(model))
    notes = []
    for (swap, split), kinds in titles.items():
        for stand_ins, models in kinds.items():
            whose = f" for {', '.join(models)}" if len(kinds) > 1 else ""
            notes.append(f"{swap}{whose}: {stand_ins.describe(split)}.")
    return notes


def scope_note(study: Study, models: Iterable[str], split: str = "test") -> str:
    """Whether the results of these models are about checkpoints or architectures."""
    return scope_of(*study.runs(models, split))
