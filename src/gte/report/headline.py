"""The chosen model's metrics and the data of DVC's plots, at paths that no setting changes."""

from pathlib import Path

import pandas as pd

from gte.audit.study import read_outcomes, scored_pairs, scores
from gte.core.files import write_json, write_text
from gte.core.paths import Paths
from gte.core.stored.task import Task


def write_headline(model: str, paths: Paths, folder: Path, left_out: str | None = None) -> None:
    """`left_out` says why the data could not train the model."""
    labels, by_split = Task.read(paths.task).labels, {}
    if not left_out:
        by_split = scores(read_outcomes(paths.predictions(model), scored_pairs(paths), labels))
    result = {"left_out": left_out} if left_out else by_split
    write_json(folder / "metrics.json", {"model": model, "dataset": paths.dataset, **result})
    bars = [(split, score["overall"]) for split, score in by_split.items()]
    bars += [(f"hard: {label}", by_split["hard"][label]) for label in labels if "hard" in by_split]
    accuracy = pd.DataFrame(bars, columns=["pairs", "accuracy"]).dropna()
    write_text(folder / "accuracy.csv", accuracy.to_csv(index=False, float_format="%.2f"))
    history = pd.read_csv(paths.history(model))
    first = history[history["seed"].isin(history["seed"][:1])]
    write_text(folder / "training.csv", first.to_csv(index=False))
