"""The authors' predictions and tags as a study, for the same tables as the pipeline's own."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gte.audit.study import Study
from gte.audit.study_models import audit_foils
from gte.core.console import note
from gte.core.errors import UserError
from gte.core.files import sha256
from gte.core.params import Section
from gte.core.schema import FOILED_SPLITS, LABELS, SCORED_SPLITS, Grounding
from gte.data.corpus.dataset import Dataset
from gte.data.corpus.find_files import find_tags
from gte.data.corpus.pair_file import PairFile
from gte.data.examples import Examples
from gte.data.folder import as_examples
from gte.data.tables.text import checksum
from gte.report.accuracy_tables import PAPER_PAIRINGS
from gte.report.provenance import analysis_hash, code_version, tag_checksums
from gte.scoring.outcomes import Outcomes
from gte.scoring.selection import Selection
from gte.scoring.tagging.tag_sets import TagSets
from gte.scoring.tagging.tags import FILE_KINDS, Tags, read_tags

SNLI_TRAINING_ROWS = 550_152


class Runs(Section):
    arch: str
    grounding: Grounding
    runs: dict[str, list[str]]  # each split's files


class Sources(Section):
    data: Path
    predictions: Path
    models: dict[str, Runs]


def read_snli(folder: Path) -> dict[str, PairFile]:
    """The scored splits, and the training split if it is whole. A part would miscount Table 1."""
    dataset = Dataset(folder)
    files = {split: dataset.split(split) for split in SCORED_SPLITS}
    if (train := dataset.find("train")) and len(train.pair_ids) == SNLI_TRAINING_ROWS:
        return {"train": train, **files}
    note(
        f"{folder} lacks SNLI's whole training file, so Table 1 has no training row. "
        "`gte download snli` fetches it."
    )
    return files


def _tags(folder: Path, kind: str, known: set[str]) -> Tags:
    if (path := find_tags(folder, kind)) is None:
        raise UserError(f"no file of {kind} tags.", "`gte download tags` fetches them.", folder)
    return read_tags(path, FILE_KINDS[kind], known)


def load_published(sources: Sources, files: Mapping[str, PairFile]) -> Study:
    """`files` holds SNLI's splits."""
    pairs = {split: file.labelled[~file.visual_genome] for split, file in files.items()}

    def outcomes(split: str, names: list[str]) -> Outcomes:
        base = FOILED_SPLITS.get(split, split)
        unlabelled = files[base].unlabelled.assign(why="unlabelled")
        rows, selection = as_examples(pairs[base], LABELS), Selection(sources.data, base)
        examples = Examples(
            sources.data, rows, rows.__getitem__, are_pairs=True, split=base, others=unlabelled
        )
        answers = {name: selection.read(sources.predictions / name, examples) for name in names}
        runs = list(map(selection.answered(examples, answers).outcomes, names))
        numbers = tuple(str(number) for number in range(1, len(runs) + 1))
        return Outcomes(runs[0].pairs, np.concatenate([run.predicted for run in runs]), numbers)

    known, models = set(files["test"].pair_ids), sources.models
    twins = {m: PAPER_PAIRINGS[m] for m in models if PAPER_PAIRINGS.get(m) in models}
    visual = [model for model, entry in models.items() if entry.grounding.reads_image]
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
        twins=twins,
        missing_twins={model: PAPER_PAIRINGS.get(model) for model in visual if model not in twins},
        unlike_twin=tuple(m for m, twin in twins.items() if models[m].arch != models[twin].arch),
        hard_from=tuple(m for m, entry in models.items() if entry.grounding is Grounding.H),
        premise_free=tuple(m for m, entry in models.items() if not entry.grounding.reads_premise),
        left_out={} if "v_bimpm_hi" in models else {"v_bimpm_hi": "no predictions were published"},
        trained_on=frozenset(pairs["train"]["image_id"]) if "train" in pairs else None,
        tags=TagSets(
            auto=_tags(sources.data, "auto", known),
            manual=_tags(sources.data, "manual", known),
            hurt=None,
        ),
    )
    return replace(study, audits=audit_foils(study))


def describe_published(
    sources: Sources, files: Mapping[str, PairFile], study: Study
) -> dict[str, Any]:
    names = [n for entry in sources.models.values() for runs in entry.runs.values() for n in runs]
    return {
        "dataset": study.name,
        "preset": "published",
        **code_version(".."),
        "hashes": {"analysis": analysis_hash(), "models": {}},
        "checksums": {
            **{file.path.name: checksum(file.path) for file in files.values()},
            **{name: sha256(sources.predictions / name) for name in names},
        },
        "tag_checksums": tag_checksums(study.tags),
    }
