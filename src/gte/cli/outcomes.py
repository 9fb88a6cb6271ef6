"""Prediction files named on the command line, joined with their split."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from gte.analysis.alignment import align
from gte.analysis.outcomes import Outcomes
from gte.console import note
from gte.data.gold import read_gold
from gte.data.predictions import PredictionFile, read_predictions
from gte.errors import UserError, examples


def _of_seed(file: PredictionFile, seed: str | None) -> PredictionFile:
    seeds = file.rows["seed"].unique().tolist()
    if seed is None:
        return file
    if seeds == [""]:
        note(f"{file.path} names no seed; using its only run.")
        return file
    if seed not in seeds:
        raise UserError(f"no run of seed {seed}.", f"It has: {examples(seeds)}.", file.path)
    return replace(file, rows=file.rows[file.rows["seed"] == seed])


def load_outcomes(arguments: Namespace, *paths: Path) -> list[Outcomes]:
    """Each file's outcomes, all on the same pairs."""
    gold = read_gold(arguments.data, arguments.split, arguments.with_image)
    files = (read_predictions(path, arguments.split, arguments.labels) for path in paths)
    found = [align(_of_seed(file, arguments.seed), gold, arguments.partial) for file in files]
    common = set.intersection(*(set(one.pairs["pair_id"]) for one in found))
    if not common:
        raise UserError("the files have no pair in common.", "Predict the same pairs in both.")
    if any(len(one) > len(common) for one in found):
        note(f"Using the {len(common):,} pairs that both files predict.")
    return [one.where(one.pairs["pair_id"].isin(common).to_numpy()) for one in found]
