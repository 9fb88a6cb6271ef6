"""V-SNLI's construction: SNLI's labelled pairs, joined with the images that they caption."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from gte.console import note
from gte.data.folder import split_file, vector_file
from gte.data.images import ImageSurvey, survey_images
from gte.data.pairs import PAIRS, SUMMARY
from gte.data.pictures import write_pictures
from gte.data.snli import SnliFile, read_snli
from gte.data.tokens import tokens_of
from gte.data.vectors import coverage, read_vocabulary
from gte.data.vocabulary import Vocabulary
from gte.errors import UserError, examples
from gte.files import fingerprint, sha256
from gte.params import Section
from gte.paths import Paths
from gte.schema import LABELS, SPLITS


class DataSettings(Section):
    drop_missing_images: bool
    vectors: str | None


@dataclass(frozen=True)
class Joined:
    folder: Path
    files: dict[str, SnliFile]
    images: ImageSurvey
    pairs: dict[str, pd.DataFrame]  # the labelled pairs that have a readable image

    def counts(self, split: str) -> dict[str, int]:
        """Where every row of a split's file went."""
        file, pairs = self.files[split], self.pairs[split]
        flickr = file.labelled["image_id"][~file.visual_genome]
        return {
            "rows": len(file.labelled) + len(file.unlabelled),
            "unlabelled": len(file.unlabelled),
            "labelled": len(file.labelled),
            "visual_genome": int(file.visual_genome.sum()),
            "missing_image": int(flickr.isin(self.images.missing).sum()),
            "unreadable_image": int(flickr.isin(list(self.images.unreadable)).sum()),
            "with_image": len(pairs),
            **{label: int((pairs["label"] == label).sum()) for label in LABELS},
            "images": pairs["image_id"].nunique(),
        }

    def shared_images(self) -> dict[str, int]:
        images = {s: set(pairs["image_id"]) for s, pairs in self.pairs.items() if s != "hard"}
        return {f"{a} and {b}": len(images[a] & images[b]) for a, b in combinations(images, 2)}

    def warnings(self) -> list[str]:
        found = []
        ids = {s: set(self.files[s].pair_ids) for s in ("test", "hard") if s in self.files}
        if len(ids) == 2 and (outside := ids["hard"] - ids["test"]):
            found.append(f"{len(outside):,} hard pairs are not in test; Table 4 assumes none.")
        files = [file.path for file in self.files.values()]
        files += [self.folder / picture.path for picture in self.images.pictures.values()]
        folders = {
            up for place in {file.parent for file in files} for up in (place, *place.parents)
        }
        if links := sorted(f for f in folders if self.folder in f.parents and f.is_symlink()):
            found.append(
                f"DVC does not look into linked folders: {examples(links)}. After a change there, "
                "run `dvc repro --force --single-item prepare` and then `dvc repro`."
            )
        return found

    def image_problems(self) -> list[str]:
        kinds: dict[str, list[Any]] = {
            "missing": self.images.missing,
            "unreadable": list(self.images.unreadable.values()),
        }
        return [
            f"{len(names):,} {'image is' if len(names) == 1 else 'images are'} {kind}: "
            f"{examples(names)}."
            for kind, names in kinds.items()
            if names
        ]

    def words(self, splits: Iterable[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for split in splits:
            for column in ("premise_tokens", "hypothesis_tokens"):
                for sentence in self.pairs[split][column].tolist():
                    counts.update(sentence.split(" "))
        return counts

    def vocabulary(self, vectors: Path) -> tuple[Vocabulary, dict[str, Any]]:
        """The vocabulary and its coverage. Dev and test words only bring pretrained vectors."""
        words = self.words(split for split in self.pairs if split != "hard")  # part of test
        spelled = "".join(self.words({"train"} & self.pairs.keys()))
        characters = "".join(sorted(set(spelled + spelled.lower())))
        wanted = set(words) | set(self.words({"hard"} & self.pairs.keys()))
        vocabulary = read_vocabulary(vectors, wanted, characters)
        return vocabulary, {"file": vectors.name, **coverage(vocabulary, words)}


def _with_tokens(pairs: pd.DataFrame) -> pd.DataFrame:
    def joined(side: str) -> "pd.Series[str]":
        sentences = zip(pairs[side].tolist(), pairs[f"{side}_tree"].tolist(), strict=True)
        tokens = [" ".join(tokens_of(text, tree)) for text, tree in sentences]
        return pd.Series(tokens, index=pairs.index, dtype="str")

    return pairs.assign(premise_tokens=joined("premise"), hypothesis_tokens=joined("hypothesis"))


def join(folder: Path, splits: Iterable[str] = SPLITS) -> Joined:
    files = {split: read_snli(split_file(folder, split), split != "train") for split in splits}
    flickr = {split: file.labelled[~file.visual_genome] for split, file in files.items()}
    images = survey_images(folder, (i for rows in flickr.values() for i in rows["image_id"]))
    pairs = {
        split: _with_tokens(rows[rows["image_id"].isin(list(images.pictures))])
        for split, rows in flickr.items()
    }
    return Joined(folder, files, images, pairs)


def _require_images(joined: Joined, settings: DataSettings, preset: str) -> None:
    if (problems := joined.image_problems()) and not settings.drop_missing_images:
        raise UserError(
            " ".join(problems),
            f"Add or replace them, or set presets.{preset}.data.drop_missing_images to true in "
            "params.yaml to drop and count their pairs.",
            joined.folder,
        )
    for split, pairs in joined.pairs.items():
        if pairs.empty:
            raise UserError(
                "no labelled pair has an image.",
                f"Put the Flickr30K folder inside {joined.folder}.",
                joined.files[split].path,
            )


def prepare(paths: Paths, settings: DataSettings, preset: str) -> dict[str, Any]:
    """Write the pairs, the image list and the vocabulary, and return the summary."""
    vectors = vector_file(paths.source, settings.vectors)
    joined = join(paths.source)
    _require_images(joined, settings, preset)
    for warning in joined.warnings():
        note(f"warning: {warning}")
    vocabulary, covered = joined.vocabulary(vectors)
    pictures = list(joined.images.pictures.values())
    inputs = [*(file.path for file in joined.files.values()), vectors]
    notice = paths.source / "NOTICE.txt"
    summary = {
        "notice": notice.read_text("utf-8", "replace").strip() if notice.is_file() else None,
        "splits": {split: joined.counts(split) for split in SPLITS},
        "images": len(pictures),
        "shared_images": joined.shared_images(),
        "vectors": covered,
        "checksums": {
            **{path.name: sha256(path) for path in inputs},
            "images": fingerprint([(picture.image_id, picture.sha256) for picture in pictures]),
        },
    }
    for split, pairs in joined.pairs.items():
        PAIRS.write_parquet(paths.pairs(split), pairs)
    write_pictures(pictures, paths.pictures)
    vocabulary.save(paths.vocabulary)
    SUMMARY.write_json(paths.summary, summary)
    return summary
