"""The pairs that a prediction file for one split is held to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gte.data.folder import find_split, split_file
from gte.data.images import image_files, survey_images
from gte.data.snli import read_snli
from gte.errors import UserError
from gte.schema import FOILED_SPLITS, SCORED_SPLITS

_NOT_LETTERS = re.compile(r"-[lr][rsc]b-|[\W_]")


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


def known_pairs(folder: Path) -> dict[str, str]:
    """The hypothesis of every pair that can be tagged, by id, with or without a gold label."""
    present = [split for split in SCORED_SPLITS if find_split(folder, split)]
    files = [read_snli(split_file(folder, split)) for split in present or ["test"]]
    return hypotheses_by_id(*(rows for file in files for rows in (file.labelled, file.unlabelled)))


def hypotheses_by_id(*frames: pd.DataFrame) -> dict[str, str]:
    rows = pd.concat(frames)
    return dict(zip(rows["pair_id"].tolist(), rows["hypothesis"].tolist(), strict=True))


def letters(sentence: str) -> str:
    """Letters and digits only, so that raw, tokenised and lower-cased text are the same."""
    return _NOT_LETTERS.sub("", sentence.casefold())


def refuse_shifted_ids(path: Path, rows: pd.DataFrame, known: Mapping[str, str]) -> None:
    """A row may shorten or edit its hypothesis, but must not hold another pair's."""
    if "hypothesis" not in rows:
        return
    own = {pair: letters(hypothesis) for pair, hypothesis in known.items()}
    shown = rows["hypothesis"].map(letters)
    shifted = shown.isin(list(own.values())) & rows["pair_id"].isin(list(own))
    shifted &= shown != rows["pair_id"].map(own)
    if shifted.any():
        raise UserError(
            f"{shifted.sum():,} rows have one pair's id and another pair's hypothesis.",
            "Restore the ids; one column may have been sorted alone.",
            path,
            rows.index[shifted][0],
        )
