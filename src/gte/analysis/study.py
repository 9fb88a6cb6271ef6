"""Everything that a report is computed from, whoever made the predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from gte.analysis.outcomes import Outcomes, codes, in_seed_order
from gte.analysis.tag_sets import TagSets
from gte.data.describe import describe_overlap, describe_split, describe_vectors
from gte.data.pairs import SUMMARY, read_pairs
from gte.data.records import PREDICTIONS
from gte.errors import UserError
from gte.params import Params
from gte.paths import Paths
from gte.schema import FOILED_SPLITS, SCORED_SPLITS, Grounding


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

    def get(self, model: str, split: str) -> Outcomes | None:
        return self.outcomes.get(model, {}).get(split)

    def metrics(self) -> dict[str, dict[str, Any]]:
        return {model: scores(splits) for model, splits in self.outcomes.items()}


def scores(splits: Mapping[str, Outcomes]) -> dict[str, Any]:
    return {split: outcomes.score() for split, outcomes in splits.items()}


def blind_twins(models: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """The blind model of the same architecture that reads the same text, or else the LSTM's."""
    name_of: dict[tuple[str, str], str] = {}
    for name, entry in models.items():
        name_of.setdefault((entry["arch"], entry["grounding"]), name)
    twins = {}
    for name, entry in models.items():
        grounding = Grounding(entry["grounding"])
        blind = Grounding.NONE if grounding.reads_premise else Grounding.H
        twin = name_of.get((entry["arch"], blind), name_of.get(("lstm", blind)))
        if grounding.reads_image and twin:
            twins[name] = twin
    return twins


def scored_pairs(paths: Paths) -> dict[str, pd.DataFrame]:
    return {split: read_pairs(paths.pairs(split)) for split in SCORED_SPLITS}


def read_outcomes(file: Path, pairs: Mapping[str, pd.DataFrame]) -> dict[str, Outcomes]:
    """A model's outcomes on each split, from the pipeline's own records."""
    records = PREDICTIONS.read_parquet(file, ["split", "seed", "pair_id", "prediction"])
    outcomes = {}
    for split, rows in records.groupby("split", sort=False):
        gold = pairs[FOILED_SPLITS.get(str(split), str(split))]
        seeds = in_seed_order(rows["seed"].unique())
        coded = rows.assign(code=codes(rows["prediction"]), seed=rows["seed"].astype(str))
        table = coded.pivot(index="seed", columns="pair_id", values="code")
        if set(table.columns) != set(gold["pair_id"]) or table.isna().any(axis=None):
            raise UserError(f"these are not {split}'s pairs.", "Run `dvc repro`.", file)
        predicted = table.loc[seeds, gold["pair_id"].tolist()].to_numpy(dtype=int)
        outcomes[str(split)] = Outcomes(gold, predicted, tuple(seeds))
    return outcomes


def _source(params: Params, summary: dict[str, Any]) -> str:
    def setting(*keys: str) -> Any:
        return params.get("presets", params.preset, *keys)

    train, test = (summary["splits"][split]["with_image"] for split in ("train", "test"))
    seeds = len(setting("seeds"))
    local = (
        f" with the weights of {Path(file).name}"
        if (file := setting("features", "weights"))
        else ""
    )
    return (
        f"Data: {params.paths.dataset} ({train:,} training and {test:,} test pairs). "
        f"Preset {params.preset}, {seeds} seed{'s' * (seeds > 1)}, "
        f"backbone {setting('features', 'network')}{local}. {summary['notice'] or ''}"
    ).strip()


def load_study(params: Params) -> Study:
    paths = params.paths
    summary, pairs, models = (
        SUMMARY.read_json(paths.summary),
        scored_pairs(paths),
        params.get("models"),
    )
    regions = params.get("presets", params.preset, "regions")
    return Study(
        name=paths.dataset,
        source=_source(params, summary),
        about=[
            *(describe_split(split, counts) for split, counts in summary["splits"].items()),
            describe_overlap(summary["shared_images"]),
            describe_vectors(summary["vectors"]),
            f"Regions are {regions['boxes']} boxes on {regions['network']}.",
        ],
        counts=summary["splits"],
        pairs={split: pairs[split] for split in ("test", "hard")},
        outcomes={name: read_outcomes(paths.predictions(name), pairs) for name in models},
        twins=blind_twins(models),
        tags=TagSets.read(paths.tags),
        histories={name: pd.read_csv(paths.history(name)) for name in models},
    )
