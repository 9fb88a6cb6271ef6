"""The chosen model's metrics and the data of DVC's plots, at paths that no setting changes."""

from pathlib import Path

import pandas as pd

from gte.analysis.study import read_outcomes, scored_pairs, scores
from gte.files import write_json, write_text
from gte.paths import Paths
from gte.schema import LABELS


def write_headline(model: str, paths: Paths, folder: Path) -> None:
    found = scores(read_outcomes(paths.predictions(model), scored_pairs(paths)))
    write_json(folder / "metrics.json", {"model": model, "dataset": paths.dataset, **found})
    bars = [(split, score["overall"]) for split, score in found.items()]
    bars += [(f"hard: {label}", found["hard"][label]) for label in LABELS]
    accuracy = pd.DataFrame(bars, columns=["pairs", "accuracy"]).dropna()
    write_text(folder / "accuracy.csv", accuracy.to_csv(index=False, float_format="%.2f"))
    history = pd.read_csv(paths.history(model))
    first = history[history["seed"] == history["seed"].iloc[0]]
    write_text(folder / "training.csv", first.to_csv(index=False))
