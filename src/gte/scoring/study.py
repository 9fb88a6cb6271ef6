"""Everything that a report is computed from, whoever made the predictions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gte.artifacts.pairs import SUMMARY, read_pairs
from gte.artifacts.records import PREDICTIONS
from gte.artifacts.task import Task
from gte.artifacts.training_summary import TrainingSummary
from gte.core.errors import UserError
from gte.core.params import Params
from gte.core.paths import Paths
from gte.core.roster import obstacle
from gte.core.schema import FOILED_SPLITS, LABELS, SCORED_SPLITS, Grounding
from gte.core.switches import needed
from gte.corpus.describe import (
    describe_overlap,
    describe_shared_pairs,
    describe_split,
    describe_vectors,
    kept,
)
from gte.scoring.outcomes import Outcomes, codes, in_seed_order
from gte.scoring.twins import blind_twins
from gte.tagging.tag_sets import TagSets

_SEEN_BEFORE = (
    "SigLIP was trained on images and texts from the web, which may include these photographs "
    "and their captions."
)


@dataclass(frozen=True)
class Study:
    name: str
    source: str  # says which data made the results, under every table and plot
    about: list[str]  # how the dataset was built
    counts: dict[str, dict[str, int]]  # by split and label
    pairs: dict[str, pd.DataFrame]  # test and hard
    outcomes: dict[str, dict[str, Outcomes]]  # by model and split
    twins: dict[str, str]  # each visual model's blind twin
    tags: TagSets
    histories: dict[str, pd.DataFrame] = field(default_factory=dict)
    labels: tuple[str, ...] = LABELS
    left_out: dict[str, str] = field(
        default_factory=dict
    )  # models that the data cannot run, and why
    audits: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # how the data departs from V-SNLI
    hard_from: tuple[str, ...] = ()  # the models whose errors are the hard split
    premise_free: tuple[str, ...] = ()  # the models that read no premise
    caveats: list[str] = field(default_factory=list)  # about the models
    costs: dict[str, TrainingSummary] = field(default_factory=dict)

    def get(self, model: str, split: str) -> Outcomes | None:
        return self.outcomes.get(model, {}).get(split)

    def twin_on(self, model: str, split: str) -> Outcomes | None:
        """None on a hard split made of that twin's errors, where any other model would beat it."""
        twin = self.twins.get(model, "")
        return None if split == "hard" and twin in self.hard_from else self.get(twin, split)

    def metrics(self) -> dict[str, dict[str, Any]]:
        return {model: scores(splits) for model, splits in self.outcomes.items()}


def scores(splits: Mapping[str, Outcomes]) -> dict[str, Any]:
    return {split: outcomes.score() for split, outcomes in splits.items()}


def scored_pairs(paths: Paths) -> dict[str, pd.DataFrame]:
    return {split: read_pairs(paths.pairs(split)) for split in SCORED_SPLITS}


def outcomes_of(
    rows: pd.DataFrame, gold: pd.DataFrame, labels: tuple[str, ...], file: Path
) -> Outcomes:
    """One split's records, in the order of its pairs."""
    by_seed = {str(seed): run.set_index("pair_id") for seed, run in rows.groupby("seed")}
    if any(
        sorted(run.index.tolist()) != sorted(gold["pair_id"].tolist()) for run in by_seed.values()
    ):
        raise UserError("these are not the dataset's pairs.", "Run `dvc repro`.", file)
    seeds = in_seed_order(by_seed)
    runs = [by_seed[seed].reindex(gold["pair_id"]) for seed in seeds]
    predicted = np.stack([codes(run["prediction"], labels) for run in runs])
    if "image_id" in rows:
        gold = gold.assign(shown=runs[0]["image_id"].to_numpy())
    chances = (
        np.stack([run[list(labels)].to_numpy() for run in runs]) if labels[0] in rows else None
    )
    return Outcomes(gold, predicted, tuple(seeds), labels, chances)


def read_outcomes(
    file: Path, pairs: Mapping[str, pd.DataFrame], labels: tuple[str, ...] = LABELS
) -> dict[str, Outcomes]:
    """A model's outcomes on each split, from the pipeline's own records."""
    return {
        str(split): outcomes_of(
            rows, pairs[FOILED_SPLITS.get(str(split), str(split))], labels, file
        )
        for split, rows in PREDICTIONS.read_parquet(file).groupby("split", sort=False)
    }


def _source(params: Params, summary: dict[str, Any], runs: set[int]) -> str:
    def setting(*keys: str) -> Any:
        return params.get("presets", params.preset, *keys)

    train, test = (kept(summary["splits"][split]) for split in ("train", "test"))
    seeds = len(setting("seeds"))
    local = (
        f" with the weights of {Path(file).name}"
        if (file := setting("features", "weights"))
        else ""
    )
    backbone = f"backbone {setting('features', 'network')}{local}"
    if not (summary["images"] and needed(params, "vector", "grid")):
        backbone = "no images"
    if needed(params, "siglip/text"):
        backbone += ", and frozen SigLIP for the models named after it"
    others = " or ".join(map(str, sorted(runs - {seeds})))
    counted = f"{seeds} seed{'s' * (seeds > 1)}" + f" ({others} for some models)" * bool(others)
    derived = " Hard is the test pairs that lstm_h gets wrong." * ("hard" not in summary["splits"])
    return (
        f"Data: {params.paths.dataset} ({train:,} training and {test:,} test pairs). "
        f"Preset {params.preset}, {counted}, {backbone}.{derived} "
        f"{summary['notice'] or ''}"
    ).strip()


def _about(params: Params, summary: dict[str, Any]) -> list[str]:
    lines = [describe_split(split, counts) for split, counts in summary["splits"].items()]
    lines += [describe_shared_pairs(summary["shared_pairs"])] if "shared_pairs" in summary else []
    lines.append(describe_vectors(summary["vectors"]))
    if summary["images"]:
        regions, given = (
            params.get("presets", params.preset, "regions"),
            summary.get("region_files"),
        )
        made = (
            f"from {', '.join(given)}"
            if given
            else f"{regions['boxes']} boxes on {regions['network']}"
        )
        lines.append(describe_overlap(summary["shared_images"]))
        lines += [f"Regions are {made}." for _ in needed(params, "regions")]
    return lines


def load_study(params: Params, audited: bool = False) -> Study:
    """With `audited`, it holds the report's audit.json."""
    paths, task = params.paths, Task.read(params.paths.task)
    summary, pairs = SUMMARY.read_json(paths.summary), scored_pairs(paths)
    obstacles = {name: obstacle(params, name, task) for name in params.get("models")}
    models = {name: params.get("models", name) for name, why in obstacles.items() if not why}
    counts = {split: found.get("balance", found) for split, found in summary["splits"].items()}
    outcomes = {name: read_outcomes(paths.predictions(name), pairs, task.labels) for name in models}
    twins = blind_twins(params.get("models"))
    return Study(
        name=paths.dataset,
        source=_source(params, summary, {len(by["test"].seeds) for by in outcomes.values()}),
        about=_about(params, summary),
        counts=counts
        | {"hard": {x: int((pairs["hard"]["label"] == x).sum()) for x in task.labels}},
        pairs={split: pairs[split] for split in ("test", "hard")},
        outcomes=outcomes,
        twins={name: twin for name, twin in twins.items() if {name, twin} <= models.keys()},
        costs={name: cost for name in models if (cost := TrainingSummary.read(paths.cost(name)))},
        tags=TagSets.read(paths.tags),
        histories={name: pd.read_csv(paths.history(name)) for name in models},
        labels=task.labels,
        left_out={name: why for name, why in obstacles.items() if why},
        audits=json.loads((paths.reports / "audit.json").read_bytes()) if audited else {},
        notes=summary.get("notes", []),
        premise_free=tuple(
            n for n, e in models.items() if not Grounding(e["grounding"]).reads_premise
        ),
        caveats=[_SEEN_BEFORE for _ in needed(params, "siglip/text")],
        hard_from=()
        if "hard" in counts
        else tuple(
            n for n, e in models.items() if (e["arch"], e["grounding"]) == ("lstm", Grounding.H)
        ),
    )
