"""A study from the predictions that `gte export` wrote, and the dataset's own gold labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from gte.audit.dataset.evidence import DatasetAudit, audit_dataset
from gte.audit.study import Study, build_study
from gte.audit.study_models import audit_study
from gte.core.errors import UserError
from gte.core.files import fingerprint
from gte.core.paths import Paths
from gte.core.schema import SCORED_SPLITS, SPLITS
from gte.core.stored.formats import Format
from gte.core.stored.pairs import SUMMARY
from gte.core.stored.plan import read_plan
from gte.core.stored.records import PREDICTIONS
from gte.core.stored.task import Task
from gte.data.corpus.dataset import Dataset
from gte.data.corpus.pair_file import PairFile, image_ids
from gte.data.tables.text import checksum
from gte.report.provenance import describe_run
from gte.report.recipe import describe_mixture
from gte.scoring.tagging.tag_sets import TagSets

# `processors` by model, each store's latest in `networks`, the ids of `training_images`, and each
# split's hash of `gold` and its `copies`, which release 0.3 did not record.
FORMAT = Format("export", 1)
NO_TRAINING_FILE = (
    'The section "Does this dataset need its images?" is left out, because it reads the training '
    "file that these models learned from, which was not there."
)


@dataclass(frozen=True)
class Exported(Paths):
    """A run's files, under the names that they have in build/."""

    folder: Path

    @property
    def build(self) -> Path:
        return self.folder / self.dataset

    @property
    def origin(self) -> Path:
        return self.build / "export.json"


def gold_hash(pairs: pd.DataFrame) -> str:
    return fingerprint(sorted(pairs[["pair_id", "image_id", "label"]].to_numpy().tolist()))


def renamed_copies(pairs: pd.DataFrame) -> dict[str, str]:
    """The id of each picture that does not go by its own name, as when it is a copy of another."""
    names = pairs["caption_id"]
    renamed = pairs[(names != "") & (pairs["image_id"] != image_ids(names))]
    return dict(zip(renamed["caption_id"], renamed["image_id"], strict=True))


def has_pairs(folder: Path) -> bool:
    dataset = Dataset(folder)
    return any(dataset.paths(split) for split in ("all", *SPLITS))


def _as_prepared(file: PairFile, task: Task, origin: Mapping[str, Any], split: str) -> pd.DataFrame:
    rows = file.labelled[~file.visual_genome] if task.images else file.labelled
    copies = rows["caption_id"].map(origin.get("copies", {}).get(split, {}))
    rows = rows.assign(image_id=copies.astype("str").fillna(rows["image_id"]))
    return rows if task.premises else rows.assign(premise="", premise_parse="", premise_tree="")


def _scored_pairs(
    paths: Exported, dataset: Dataset, task: Task, origin: Mapping[str, Any]
) -> dict[str, pd.DataFrame]:
    """Those that were predicted, so no picture is needed to tell which they are."""
    model = next(iter(read_plan(paths.plan("study"))["models"]))
    predicted = PREDICTIONS.read_parquet(paths.predictions(model), ["split", "pair_id"])
    pairs = {}
    for split in SCORED_SPLITS:
        file = dataset.find(split) or dataset.split("test" if split == "hard" else split)
        rows = _as_prepared(file, task, origin, split)
        ids = predicted["pair_id"][predicted["split"] == split]
        pairs[split] = rows[rows["pair_id"].isin(ids)].reset_index(drop=True)
        if gold_hash(pairs[split]) != origin["gold"][split]:
            raise UserError(
                f"its {split} pairs, or their labels, are not those that {paths.build} predicts.",
                "Name the folder of the data that the models were run on.",
                file.path,
            )
    return pairs


def _audit_data(
    paths: Exported,
    dataset: Dataset,
    task: Task,
    pairs: Mapping[str, pd.DataFrame],
    origin: Mapping[str, Any],
) -> DatasetAudit | None:
    """The one part of a report that reads the training sentences."""
    if not task.images:
        return None
    file, recorded = dataset.find("train"), SUMMARY.read_json(paths.summary)["checksums"]
    if file is None or checksum(file.path) not in recorded.values():
        return None
    rows = _as_prepared(file, task, origin, "train")
    train = rows[rows["image_id"].isin(origin["training_images"])].reset_index(drop=True)
    return audit_dataset({"train": train, **pairs}, task)


def load_exported(
    paths: Exported, data: Path, wordnet: object
) -> tuple[Study, DatasetAudit | None]:
    origin = FORMAT.read_json(paths.origin)
    dataset, task = Dataset(data), Task.read(paths.task)
    pairs = _scored_pairs(paths, dataset, task, origin)
    tags = TagSets.gather(data, pd.concat([pairs["test"], pairs["hard"]]), wordnet)
    study = build_study(paths, pairs, origin["training_images"], tags)
    study = replace(study, audits=audit_study(study, paths))
    if mixture := describe_mixture(describe_exported(paths, study)):
        source = f"{study.source} Some models were made otherwise; see the leaderboard's notes."
        study = replace(study, source=source, caveats=[*study.caveats, *mixture])
    return study, _audit_data(paths, dataset, task, pairs, origin)


def describe_exported(paths: Exported, study: Study) -> dict[str, Any]:
    origin = FORMAT.read_json(paths.origin)
    processor = "; ".join(sorted(set(origin["processors"].values())))
    machine = {"processor": processor, "networks": origin["networks"]}
    return describe_run(paths, study, machine, root="..")
