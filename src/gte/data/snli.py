"""Reading one of SNLI's official files."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gte.data.tabular import read_sheet
from gte.schema import LABELS

PAIR_ID = ("pair_id",)  # which is also pairID
COLUMNS = {
    "pair_id": PAIR_ID,
    "label": ("gold_label",),
    "premise": ("sentence1",),
    "hypothesis": ("sentence2",),
    "caption_id": ("captionID",),
    "premise_parse": ("sentence1_parse",),
    "hypothesis_parse": ("sentence2_parse",),
    "premise_tree": ("sentence1_binary_parse",),
    "hypothesis_tree": ("sentence2_binary_parse",),
}
_NO_LABEL = ("-", "-1")


@dataclass(frozen=True)
class SnliFile:
    path: Path
    labelled: pd.DataFrame  # the keys of COLUMNS, and image_id
    unlabelled: pd.DataFrame  # rows on which the annotators reached no majority

    @property
    def pair_ids(self) -> list[str]:
        return [*self.labelled["pair_id"], *self.unlabelled["pair_id"]]

    @property
    def visual_genome(self) -> "pd.Series[bool]":
        """Which labelled pairs have a Visual Genome caption, and so no Flickr30K image."""
        return self.labelled["caption_id"].str.startswith("vg_")


def read_snli(path: Path, unique_ids: bool = True) -> SnliFile:
    """Read and check a file. Predictions join by pair id, so only training may repeat one."""
    sheet = read_sheet(path, COLUMNS, bare_quotes=True)
    needed = ("pair_id", "label", "premise", "hypothesis", "caption_id")
    sheet.require(*needed)
    rows = sheet.cells.reindex(columns=list(COLUMNS), fill_value="")
    for column in needed:
        name = COLUMNS[column][0]
        sheet.refuse(rows[column] == "", column, f"{name} is empty.", "Fill it in.")
    rows["label"] = rows["label"].str.lower()
    sheet.refuse(
        ~rows["label"].isin([*LABELS, *_NO_LABEL]),
        "label",
        f"label {{}} is not one of {', '.join(LABELS)}.",
        'Correct it, or write "-" for a pair without a gold label.',
    )
    if unique_ids:
        repeated = rows["pair_id"].duplicated()
        sheet.refuse(repeated, "pair_id", "pair id {} is repeated.", "Give each pair its own id.")
    # 2677109430.jpg#1 is the second caption of image 2677109430.
    rows["image_id"] = rows["caption_id"].str.replace(
        r"(?i)(\.(jpe?g|png))?(#.*)?$", "", regex=True
    )
    has_label = rows["label"].isin(LABELS)
    return SnliFile(
        path, rows[has_label].reset_index(drop=True), rows[~has_label].reset_index(drop=True)
    )
