"""The authors' predictions and tags as a study, for the same tables as the pipeline's own."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gte.analysis.alignment import align
from gte.analysis.outcomes import Outcomes
from gte.analysis.provenance import code_version, tag_checksums
from gte.analysis.rivals import blind_twins
from gte.analysis.study import Study
from gte.analysis.study_audit import audit_foils
from gte.analysis.tag_sets import TagSets
from gte.data.gold import Gold
from gte.data.predictions import read_predictions
from gte.data.snli import read_snli
from gte.data.tags import AUTOMATIC, MANUAL, read_tags
from gte.data.text import checksum
from gte.files import sha256
from gte.params import Section
from gte.schema import FOILED_SPLITS, LABELS, SPLITS, Grounding


class Files(Section):
    train: str | None
    dev: str
    test: str
    hard: str
    auto_tags: str
    manual_tags: str


class Runs(Section):
    arch: str
    grounding: Grounding
    runs: dict[str, list[str]]  # each split's files


class Sources(Section):
    data: Path
    files: Files
    predictions: Path
    models: dict[str, Runs]

    def split_files(self) -> dict[str, Path]:
        return {split: self.data / name for split in SPLITS if (name := getattr(self.files, split))}


def load_published(sources: Sources) -> Study:
    files = {s: read_snli(path, s != "train") for s, path in sources.split_files().items()}
    pairs = {split: file.labelled[~file.visual_genome] for split, file in files.items()}

    def outcomes(split: str, names: list[str]) -> Outcomes:
        base = FOILED_SPLITS.get(split, split)
        gold = Gold(
            sources.data, base, pairs[base], files[base].unlabelled.assign(why="unlabelled")
        )
        runs = [align(read_predictions(sources.predictions / name, base), gold) for name in names]
        numbers = tuple(str(number) for number in range(1, len(runs) + 1))
        return Outcomes(runs[0].pairs, np.concatenate([run.predicted for run in runs]), numbers)

    known = set(files["test"].pair_ids)
    study = Study(
        name="published",
        source="Data: the predictions and tags that Vu et al. 2018 published for V-SNLI, with "
        "SNLI's gold labels. No model of this project is involved.",
        about=[],
        counts={
            split: {label: int((rows["label"] == label).sum()) for label in LABELS}
            for split, rows in pairs.items()
        },
        pairs={split: pairs[split] for split in ("test", "hard")},
        outcomes={
            model: {split: outcomes(split, names) for split, names in entry.runs.items()}
            for model, entry in sources.models.items()
        },
        twins=blind_twins(sources.model_dump()["models"]),
        tags=TagSets(
            auto=read_tags(sources.data / sources.files.auto_tags, AUTOMATIC, known),
            manual=read_tags(sources.data / sources.files.manual_tags, MANUAL, known),
            hurt=None,
        ),
    )
    return replace(study, audits=audit_foils(study))


def describe_published(sources: Sources, study: Study) -> dict[str, Any]:
    names = [n for entry in sources.models.values() for runs in entry.runs.values() for n in runs]
    return {
        "dataset": study.name,
        "preset": "published",
        **code_version("../src", "../stages", "dvc.yaml"),
        "checksums": {
            **{path.name: checksum(path) for path in sources.split_files().values()},
            **{name: sha256(sources.predictions / name) for name in names},
        },
        "tag_checksums": tag_checksums(study.tags),
    }
