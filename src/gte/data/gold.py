"""The pairs that a prediction file for one split is held to."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gte.data.folder import find_split, split_file
from gte.data.images import image_files, survey_images
from gte.data.snli import read_snli
from gte.errors import UserError
from gte.schema import FOILED_SPLITS, SCORED_SPLITS


@dataclass(frozen=True)
class Gold:
    folder: Path
    split: str
    pairs: pd.DataFrame  # each needs a prediction
    others: pd.DataFrame  # may have one, which is not scored; `why` gives the reason

    def seems_to_have_image(self) -> "pd.Series[bool]":
        """By file names alone, which is quick."""
        return self.pairs["image_id"].isin(list(image_files(self.folder)))


def read_gold(folder: Path, split: str, with_image: bool = False) -> Gold:
    """Every labelled pair; or, `with_image`, those that the pipeline keeps."""
    split = FOILED_SPLITS.get(split, split)
    file = read_snli(split_file(folder, split))
    pairs, others = file.labelled, [file.unlabelled.assign(why="that have no gold label")]
    if split == "hard" and (path := find_split(folder, "test")):
        test = read_snli(path)
        outside = pd.concat([test.labelled, test.unlabelled])
        others.append(outside.assign(why="that lie outside the hard split"))
    if with_image:
        pictures = survey_images(folder, pairs["image_id"][~file.visual_genome]).pictures
        kept = pairs["image_id"].isin(list(pictures)) & ~file.visual_genome
        others.append(pairs[~kept].assign(why="that have no image"))
        pairs = pairs[kept].reset_index(drop=True)
    if pairs.empty:
        cause = f"no labelled pair{' has an image' if with_image else ''}."
        raise UserError(cause, "Check the dataset's folder with `gte check`.", file.path)
    rest = pd.concat(others).drop_duplicates("pair_id", keep="last")
    return Gold(folder, split, pairs, rest[~rest["pair_id"].isin(pairs["pair_id"])])


def known_pairs(folder: Path) -> set[str]:
    """The id of every pair that can be tagged, with or without a gold label."""
    present = [split for split in SCORED_SPLITS if find_split(folder, split)]
    files = [read_snli(split_file(folder, split)) for split in present or ["test"]]
    return {pair for file in files for pair in file.pair_ids}
