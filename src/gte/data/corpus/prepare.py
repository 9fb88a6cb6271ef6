"""V-SNLI's construction, for any dataset: labelled pairs, joined with the images that they name."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import PositiveInt

from gte.core.console import note
from gte.core.errors import Faults, UserError, examples
from gte.core.files import fingerprint
from gte.core.params import Section
from gte.core.paths import Paths
from gte.core.schema import SPLITS
from gte.core.stored.image_list import write_pictures
from gte.core.stored.pairs import PAIRS, SUMMARY, count_tokens
from gte.core.stored.task import Task
from gte.core.stored.vocabulary import Vocabulary
from gte.data.corpus.dataset import Dataset
from gte.data.corpus.dataset_yaml import NAME, DatasetYaml, find_dataset_yaml, yaml_line
from gte.data.corpus.describe import describe_overlap
from gte.data.corpus.find_files import find_regions, find_vectors, split_of, unread_tables
from gte.data.corpus.find_images import (
    ImageSurvey,
    first_copies,
    has_pictures,
    pictures_elsewhere,
    survey_images,
)
from gte.data.corpus.overlap import shared_pairs
from gte.data.corpus.pair_file import PairFile, image_names
from gte.data.corpus.region_files import RegionList, survey_regions
from gte.data.corpus.tokens import with_tokens
from gte.data.corpus.vectors import coverage, read_vocabulary
from gte.data.tables.text import checksum

NO_HARD = (
    "The data has no hard split, so the pipeline takes the test pairs that a hypothesis-only LSTM "
    "gets wrong, unless that model is at chance."
)
NO_VECTORS = (
    "No word vectors were found, so every model trains its own from scratch. "
    f"If there are some, name them under vectors in {NAME}."
)


class DataSettings(Section):
    drop_missing_images: bool
    vectors: str | None
    embedding_width: PositiveInt = 100  # if there are no vectors


@dataclass(frozen=True)
class Joined:
    folder: Path
    layout: DatasetYaml
    files: dict[str, PairFile]
    task: Task
    images: ImageSurvey
    regions: RegionList
    pairs: dict[str, pd.DataFrame]  # the labelled pairs that have every input of the task
    notes: list[str]  # how the task departs from V-SNLI's
    unread: list[str]  # files that look like data
    doubts: list[str]  # where the user may have meant something else

    @property
    def without_regions(self) -> list[str]:
        lacking = self.images.pictures.keys() - self.regions.rows.keys()
        return sorted(lacking) if self.regions.files else []

    def counts(self, split: str) -> dict[str, Any]:
        """Where every row of a split's file went."""
        file, pairs = self.files[split], self.pairs[split]
        pictured = file.labelled["image_id"][~file.visual_genome]
        balance = {label: int((pairs["label"] == label).sum()) for label in self.task.labels}
        has_images = self.task.images
        return {
            "rows": len(file.labelled) + len(file.unlabelled),
            "unlabelled": len(file.unlabelled),
            "labelled": len(file.labelled),
            "visual_genome": int(file.visual_genome.sum()) if has_images else 0,
            "missing_image": int(pictured.isin(self.images.missing).sum()),
            "unreadable_image": int(pictured.isin(list(self.images.unreadable)).sum()),
            "missing_regions": int(pictured.isin(self.without_regions).sum()),
            "with_image": len(pairs) if has_images else 0,
            "kept": len(pairs),
            "images": pairs["image_id"].nunique() if has_images else 0,
            "balance": balance,
            **{label: count for label, count in balance.items() if label in Task.labels},
        }

    def shared_images(self) -> dict[str, int]:
        images = {s: set(pairs["image_id"]) for s, pairs in self.pairs.items() if s != "hard"}
        return {
            f"{a} and {b}": len(images[a] & images[b]) if self.task.images else 0
            for a, b in combinations(images, 2)
        }

    def _linked_folders(self) -> list[Path]:
        """Those inside the dataset's folder through which its pairs or pictures are read."""
        places = {(self.folder / picture.path).parent for picture in self.images.pictures.values()}
        if elsewhere := pictures_elsewhere(self.folder):
            places = {place for place in places if not place.is_relative_to(elsewhere)}
        places |= {file.path.parent for file in self.files.values()}
        inner = {up for one in places for up in (one, *one.parents) if self.folder in up.parents}
        return sorted(folder for folder in inner if folder.is_symlink() and folder.is_dir())

    def warnings(self) -> list[str]:
        found, shared, pictures = list(self.doubts), self.shared_images(), self.images.pictures
        # SNLI divides captions, so its own splits share images, but only under the same name.
        is_snli = all(file.is_snli for file in self.files.values())
        has_copies = len({picture.sha256 for picture in pictures.values()}) < len(pictures)
        if any(shared.values()) and (has_copies or not is_snli):
            found.append(
                f"{describe_overlap(shared)} A model can learn those by heart, and then scores too "
                "high. Keep each picture, and its copies, in one split."
            )
        ids = {s: set(self.files[s].pair_ids) for s in ("test", "hard") if s in self.files}
        if len(ids) == 2 and (outside := ids["hard"] - ids["test"]):
            found.append(f"{len(outside):,} hard pairs are not in test; Table 4 assumes none.")
        if links := self._linked_folders():
            found.append(
                f"DVC does not look into linked folders: {examples(links)}. After a change there, "
                "run `dvc repro --force --single-item prepare` and then `dvc repro`."
            )
        if damaged := self.regions.damaged:
            count, some = len(damaged), examples(damaged, 3)
            found.append(f"{count:,} damaged rows of region features are passed over: {some}.")
        if count := self.regions.repeated:
            found.append(f"{count:,} rows of region features repeat another, and are used once.")
        return found

    def image_problems(self) -> list[str]:
        images = self.images
        kinds = {
            "missing": images.missing,
            "unreadable": [
                f"{path} ({images.reasons[i]})" for i, path in images.unreadable.items()
            ],
            "without region features": self.without_regions,
        }
        return [
            f"{len(names):,} {'image is' if len(names) == 1 else 'images are'} {kind}: "
            f"{examples(names)}."
            for kind, names in kinds.items()
            if names
        ]

    def empty_splits(self) -> list[UserError]:
        found = []
        for split, file in self.files.items():
            if file.labelled.empty:
                cause = f"no {split} pair has a gold label."
                found.append(UserError(cause, "Add some.", file.path))
            elif self.pairs[split].empty:
                remedy = (
                    f"Put the pictures inside {self.folder}. Or, in its {NAME}, name their folder "
                    "under pictures, or set images: false."
                )
                found.append(UserError("no labelled pair has an image.", remedy, file.path))
        return found

    def words(self, *splits: str) -> Counter[str]:
        present = (self.pairs[split] for split in splits if split in self.pairs)
        return sum((count_tokens(pairs, self.task.premises) for pairs in present), Counter())

    def vocabulary(self, vectors: Path | None, width: int = 1) -> tuple[Vocabulary, dict[str, Any]]:
        """The vocabulary and its coverage. Dev and test words only bring pretrained vectors."""
        training = self.words("train")
        words = training + self.words("dev", "test")  # Hard is part of test.
        spelled = "".join(training)
        characters = "".join(sorted(set(spelled + spelled.lower())))
        if vectors:
            wanted = {*words, *self.words("hard")}
            vocabulary = read_vocabulary(vectors, wanted, characters, self.layout.encoding)
        else:
            vocabulary = Vocabulary.empty(width, characters)
        return vocabulary, {"file": vectors and vectors.name} | coverage(vocabulary, words)


def _task(dataset: Dataset, files: dict[str, PairFile]) -> tuple[Task, list[str]]:
    file, wanted, notes = next(iter(files.values())), dataset.layout.images, []
    unread = f" (unread: {examples(file.unread)}; see columns in {NAME})" if file.unread else ""
    # SNLI names images whether or not its user has them. Other data that names some wants them.
    images = "caption_id" in file.columns and wanted is not False
    if images and file.is_snli and not (wanted or file.is_snli_ve or has_pictures(dataset.folder)):
        images, unread = False, ""
    if wanted and not images:
        remedy = f"Add one, or name it in {NAME}, as in columns: {{image: NAME}}."
        raise UserError(f"no column of images{unread}.", remedy, file.path)
    if not images:
        notes.append(f"The data has no images{unread}, so only the blind models run.")
    premises = file.offers_premises(dataset.layout)
    if not premises:
        if "premise" not in file.columns:
            why = f"The data has no premises{unread}"
        elif file.is_snli_ve:
            why = "The premises are withheld, as SNLI-VE's task demands"
        else:
            why = "The premises are withheld"
        notes.append(f"{why}, so only the H and H+I models run.")
    if file.is_snli_ve:
        notes.append("SNLI-VE's splits are not V-SNLI's: it trains on most of V-SNLI's test pairs.")
    return Task(dataset.labels(*files.values()), premises, images), notes


def _doubts(dataset: Dataset, files: dict[str, PairFile], unread: list[Path]) -> list[str]:
    """What runs without an error, but changes the study if it is not what the user meant."""
    found, layout, file = [], dataset.layout, next(iter(files.values()))
    lacks_premises = "premise" not in file.columns and not file.is_snli_ve
    if lacks_premises and layout.premises is not False and file.unread_sentences:
        line = yaml_line("columns", {**layout.columns, "premise": file.unread_sentences[0]})
        found.append(
            f"No premise is read, though {examples(file.unread_sentences)} in {file.path.name} "
            f"holds sentences. In {NAME}, set either {line} or premises: false."
        )
    for path in unread:
        if (split := split_of(path, dataset.folder, layout)) in dataset.held_out:
            found.append(
                f"{path.relative_to(dataset.folder)} is not read, and training pairs are held out "
                f"as {split} in its place. To use it, save it as {split}.csv beside the others."
            )
    return found


def with_images(
    folder: Path, files: dict[str, PairFile]
) -> tuple[dict[str, pd.DataFrame], ImageSurvey, RegionList]:
    """The labelled pairs whose image is readable, and has regions if the dataset brings any."""
    pairs = {split: file.labelled[~file.visual_genome] for split, file in files.items()}
    names = {image: name for rows in pairs.values() for image, name in image_names(rows).items()}
    images = survey_images(folder, names)
    regions = survey_regions(folder, find_regions(folder), images.pictures)
    usable = list(regions.rows if regions.files else images.pictures)
    return {s: rows[rows["image_id"].isin(usable)] for s, rows in pairs.items()}, images, regions


def join_files(dataset: Dataset, files: dict[str, PairFile]) -> Joined:
    folder, layout = dataset.folder, dataset.layout
    task, notes = _task(dataset, files)
    notes += dict.fromkeys(assumed for file in files.values() for assumed in file.notes)
    notes += [dataset.notes[split] for split in files if split in dataset.notes]
    paths = unread_tables(folder, layout, dataset.read)
    if unread := [path.relative_to(folder).as_posix() for path in paths]:
        notes.append(
            f"These files were not read: {examples(unread, 30)}. To use a table, name it under "
            f"files in {NAME}."
        )
    kept = {split: file.labelled for split, file in files.items()}
    images, regions = ImageSurvey(), RegionList()
    if task.images:
        kept, images, regions = with_images(folder, files)
        used = {image for rows in kept.values() for image in rows["image_id"].unique()}
        first = first_copies({image: images.pictures[image].sha256 for image in used})
        for split, rows in kept.items():
            kept[split] = rows.assign(image_id=rows["image_id"].map(first).astype("str"))
        if copies := [images.pictures[image].path for image in first if first[image] != image]:
            notes.append(
                f"Images with the same bytes count as one. Copies of another ({len(copies):,} in "
                f"all): {examples(copies, 3)}."
            )
    sides = ["premise", "hypothesis"] if task.premises else ["hypothesis"]
    if n := sum((rows[sides] == "").any(axis=1).sum() for s, rows in kept.items() if s != "hard"):
        notes.append(f"{n:,} pairs have an empty sentence, which models read as a word of its own.")
    blank = {} if task.premises else dict.fromkeys(("premise", "premise_parse", "premise_tree"), "")
    pairs = {split: with_tokens(rows.assign(**blank)) for split, rows in kept.items()}
    doubts = _doubts(dataset, files, paths)
    return Joined(folder, layout, files, task, images, regions, pairs, notes, unread, doubts)


def read_files(dataset: Dataset, splits: Iterable[str], faults: Faults) -> dict[str, PairFile]:
    """The splits that can be read. Only hard may be absent."""
    files = {}
    for split in splits:
        with faults.noted():
            if file := dataset.find(split) if split == "hard" else dataset.split(split):
                files[split] = file
    if files:
        with faults.noted():
            dataset.check_agreement(files)
    return files


def join(folder: Path, splits: Iterable[str] = SPLITS, dataset: Dataset | None = None) -> Joined:
    dataset, faults = dataset or Dataset(folder), Faults()
    files = read_files(dataset, splits, faults)
    faults.stop()
    return join_files(dataset, files)


def _checksums(folder: Path, paths: list[Path]) -> dict[str, str]:
    """By each file's name, or by its path where two share a name."""
    names = Counter(path.name for path in set(paths))
    return {
        path.name if names[path.name] == 1 else path.relative_to(folder).as_posix(): checksum(path)
        for path in paths
    }


def prepare(paths: Paths, settings: DataSettings, preset: str) -> dict[str, Any]:
    """Write the pairs, the task, the image lists and the vocabulary, and return the summary."""
    vectors, dataset = find_vectors(paths.source, settings.vectors), Dataset(paths.source)
    joined = join(paths.source, dataset=dataset)
    if (problems := joined.image_problems()) and not settings.drop_missing_images:
        remedy = (
            f"Add or replace them, or set presets.{preset}.data.drop_missing_images to true in "
            "params.yaml to drop and count their pairs."
        )
        raise UserError(" ".join(problems), remedy, paths.source)
    if empty := joined.empty_splits():
        raise empty[0]
    for warning in joined.warnings():
        note(f"warning: {warning}")
    vocabulary, covered = joined.vocabulary(vectors, settings.embedding_width)
    pictures = list(joined.images.pictures.values())
    inputs, notes = [*dataset.read, find_dataset_yaml(paths.source), vectors], list(joined.notes)
    if "hard" not in joined.pairs:
        notes.append(NO_HARD)
    if not vectors:
        notes.append(NO_VECTORS)
    summary = {
        "notice": dataset.notice,
        "notes": notes,
        "splits": {split: joined.counts(split) for split in joined.pairs},
        "images": len({picture.sha256 for picture in pictures}),
        "shared_images": joined.shared_images(),
        "shared_pairs": shared_pairs(joined.pairs),
        "vectors": covered,
        "region_files": list(joined.regions.files),
        "checksums": {
            **_checksums(paths.source, [path for path in inputs if path]),
            **joined.regions.files,
            "images": fingerprint([(picture.image_id, picture.sha256) for picture in pictures]),
        },
    }
    for split, pairs in joined.pairs.items():
        PAIRS.write_parquet(paths.pairs(split), pairs)
    PAIRS.write_parquet(paths.given_hard, joined.pairs.get("hard", joined.pairs["test"][:0]))
    joined.task.write(paths.task)
    joined.regions.write(paths.region_list)
    write_pictures(pictures, paths.pictures)
    vocabulary.save(paths.vocabulary)
    SUMMARY.write_json(paths.summary, summary)
    return summary
