"""Reading one file of sentence pairs, SNLI's or any other, into SNLI's columns."""

import hashlib
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from gte.core.errors import Faults, UserError, examples
from gte.core.schema import LABELS
from gte.corpus.authors_files import read_authors_pairs
from gte.corpus.dataset_yaml import NAME, DatasetYaml
from gte.corpus.labels import NONE, QUORA, read_labels, stored_names
from gte.corpus.tokens import TOO_LONG, is_too_long
from gte.io.images import ENDINGS
from gte.readers.raw_table import Columns, RawTable, choose_columns, plain
from gte.readers.tables import read_table

PAIR_ID = ("pair_id",)  # which is also pairID
PREMISE = ("sentence1", "premise", "question1", "sent1", "text1", "text_a", "sentence_a")
HYPOTHESIS = ("sentence2", "hypothesis", "question2", "sent2", "text2", "text_b", "sentence_b")
_SNLI_VE = ("Flickr30K_ID", "Flikr30kID")
IMAGE = (
    *_SNLI_VE,
    *(
        f"{noun}{of}"
        for noun in ("image", "img", "picture", "photo")
        for of in ("", "_path", "_file", "_filename", "_name", "_id")
    ),
    "filename",
)
COLUMNS = {
    "pair_id": (*PAIR_ID, "id", "uid", "idx"),
    "label": ("gold_label", "label", "is_duplicate", "gold", "class", "relation", "target"),
    "premise": PREMISE,
    "hypothesis": HYPOTHESIS,
    "caption_id": ("captionID", *IMAGE),  # the image, as the file names it
    "premise_parse": ("sentence1_parse",),
    "hypothesis_parse": ("sentence2_parse",),
    "premise_tree": ("sentence1_binary_parse",),
    "hypothesis_tree": ("sentence2_binary_parse",),
}
_Labels = Literal["needed", "optional", "unread"]
_IMAGE_ENDING = rf"(?i)(\.({'|'.join(ending[1:] for ending in ENDINGS)})(#.*)?|\.0)$"


@dataclass(frozen=True)
class PairFile:
    path: Path
    labelled: pd.DataFrame  # the keys of COLUMNS, and image_id
    unlabelled: pd.DataFrame  # rows on which the annotators reached no majority
    columns: dict[str, str] = field(default_factory=dict)  # the file's name for each that it has
    unread: list[str] = field(default_factory=list)  # its other columns
    lines: dict[str, int] = field(default_factory=dict)  # where each label first stands
    meanings: dict[str, str] = field(default_factory=dict)  # of labels as the file writes them

    @property
    def pair_ids(self) -> list[str]:
        return [*self.labelled["pair_id"], *self.unlabelled["pair_id"]]

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat([self.labelled, self.unlabelled], ignore_index=True)

    @property
    def is_snli(self) -> bool:
        return _is_snli(self.columns)

    @property
    def is_snli_ve(self) -> bool:
        return bool({*map(plain, _SNLI_VE)} & {*map(plain, (*self.unread, *self.columns.values()))})

    @property
    def visual_genome(self) -> "pd.Series[bool]":
        """Which labelled pairs have a Visual Genome caption, and so no Flickr30K image."""
        return self.labelled["caption_id"].str.startswith("vg_") & self.is_snli

    def holding(self, rows: pd.DataFrame) -> "PairFile":
        has_label = (rows["label"] != NONE).to_numpy()
        labelled, unlabelled = (
            rows[keep].reset_index(drop=True) for keep in (has_label, ~has_label)
        )
        return replace(self, labelled=labelled, unlabelled=unlabelled)


def _is_snli(columns: dict[str, str]) -> bool:
    return [plain(columns.get(key, "")) for key in ("caption_id", "label")] == [
        "captionid",
        "goldlabel",
    ]


def image_ids(names: "pd.Series[str]") -> "pd.Series[str]":
    """Paths without their endings. SNLI's 123.jpg#1 is the second caption of image 123."""
    ids = names.str.replace(_IMAGE_ENDING, "", regex=True).str.replace(r"#\d+$", "", regex=True)
    ids = ids.str.replace("\\", "/").str.replace(r"^(\./)+", "", regex=True)
    return ids.map({name: unicodedata.normalize("NFC", name) for name in ids.unique()}).astype(
        "str"
    )


def whole_ids(ids: "pd.Series[str]") -> "pd.Series[str]":
    """pandas writes a column of whole numbers as 1.0, 2.0 once it has had a gap."""
    return ids.str.removesuffix(".0") if ids.str.fullmatch(r"\d+\.0").all() else ids


def image_names(pairs: pd.DataFrame) -> dict[str, str]:
    """Each image's id, and its name as the table writes it."""
    return dict(zip(pairs["image_id"].tolist(), pairs["caption_id"].tolist(), strict=True))


def _digests(*columns: "pd.Series[str]") -> "pd.Series[str]":
    texts = map("\x1f".join, zip(*(column.tolist() for column in columns), strict=True))
    found = [hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts]
    return pd.Series(found, columns[0].index, dtype="str")


def numbered(ids: "pd.Series[str]") -> "pd.Series[str]":
    """`ids`, with ~2, ~3 and so on after each repeat."""
    count = ids.groupby(ids).cumcount() + 1
    return ids.where(count == 1, ids + "~" + count.astype("str"))


def content_ids(rows: pd.DataFrame) -> "pd.Series[str]":
    """Ids that survive sorting a file, and that no spreadsheet takes for numbers."""
    return numbered("p" + _digests(rows["premise"], rows["hypothesis"], rows["image_id"]))


def _wanted(layout: DatasetYaml, by_split: bool) -> Columns:
    own = {"caption_id" if key == "image" else key: (name,) for key, name in layout.columns.items()}
    taken = {plain(name) for name in layout.columns.values()}
    usual = COLUMNS | ({"split": ("split",)} if by_split else {})
    return {
        k: own.get(k) or [n for n in names if plain(n) not in taken] for k, names in usual.items()
    }


def _require(table: RawTable, layout: DatasetYaml, needed: list[str]) -> None:
    named = (key for key in layout.columns if key not in ("split", "label"))
    keys = dict.fromkeys([*needed, *named])
    if absent := [k for k in keys if ("caption_id" if k == "image" else k) not in table.cells]:
        raise UserError(
            f"no column for {', '.join(absent)}; the columns are {examples(table.names, 12)}.",
            f"Rename it, or name it in a {NAME} in the dataset's folder, as in "
            f"columns: {{{absent[0]}: ...}}.",
            table.path,
        )


def _check_text(table: RawTable, names: dict[str, str], allow_empty: bool, faults: Faults) -> None:
    for column in ("pair_id", "premise", "hypothesis", "caption_id"):
        if column not in names:
            continue
        cells, is_sentence = table.cells[column], column in ("premise", "hypothesis")
        if not (is_sentence and allow_empty):
            other = f", or set allow_empty: true in the folder's {NAME}" * is_sentence
            with faults.noted():
                cause = f"{names[column]} is empty."
                table.refuse(cells == "", column, cause, f"Fill it in{other}.")
        with faults.noted():
            if is_sentence:
                table.refuse(
                    is_too_long(cells),
                    column,
                    TOO_LONG,
                    "Shorten it, or look for an unclosed quotation mark.",
                )
            elif column == "caption_id":
                cause = f"{names[column]} holds a structure, not a file's name."
                remedy = "Save the pictures as files, and name those."
                table.refuse(cells.str.startswith('{"'), column, cause, remedy)


def _read(
    path: Path, unique_ids: bool, layout: DatasetYaml, labels: _Labels, by_split: bool
) -> PairFile:
    wanted = _wanted(layout, by_split)
    has_bare_quotes = "snli" in path.name.lower() and ".txt" in path.suffixes
    table = read_authors_pairs(path) or read_table(path, wanted, has_bare_quotes)
    needed = ["hypothesis", *["label"] * (labels == "needed")]
    _require(table, layout, needed + ["split"] * (by_split and "split" in layout.columns))
    places = choose_columns(table.names, wanted, path)
    names = {key: table.names[place] for key, place in places.items()}
    for optional in ("pair_id", "premise", "caption_id"):
        if optional in names and (table.cells[optional] == "").all():
            del names[optional]
    if layout.images is False and not _is_snli(names):
        names.pop("caption_id", None)
    rows = table.cells.filter(list(dict.fromkeys([*names, "premise_tree", "hypothesis_tree"])))
    rows = rows.reindex(columns=[*COLUMNS, *["split"] * ("split" in names)], fill_value="").astype(
        "str"
    )

    rows["pair_id"], meanings = whole_ids(rows["pair_id"]), {}
    faults, is_quora = Faults(), plain(names.get("hypothesis", "")) == "question2"
    _check_text(
        table, names, is_quora if layout.allow_empty is None else layout.allow_empty, faults
    )
    if "label" in names and labels != "unread":
        with faults.noted():
            meanings = layout.labels or stored_names(table, names["label"])
            meanings = (QUORA if plain(names["label"]) == "isduplicate" else {}) | meanings
            rows["label"] = read_labels(table, meanings, LABELS if _is_snli(names) else ())
    else:
        rows["label"] = NONE
    if unique_ids and "pair_id" in names:
        with faults.noted():
            repeated = rows["pair_id"].duplicated() & (rows["pair_id"] != "")
            table.refuse(
                repeated, "pair_id", "pair id {} is repeated.", "Give each pair its own id."
            )
    faults.stop()

    if "caption_id" in names:
        rows["image_id"] = image_ids(rows["caption_id"])
    else:  # Pairs that share a premise then stay together, in splits and in resampling.
        rows["image_id"] = "text-" + _digests(
            rows["premise" if "premise" in names else "hypothesis"]
        )
    if "pair_id" not in names:
        rows["pair_id"] = content_ids(rows)
    unread = [
        name for place, name in enumerate(table.names) if name and place not in places.values()
    ]
    firsts = rows["label"].drop_duplicates()
    lines = dict(zip(firsts.tolist(), firsts.index.tolist(), strict=True))
    return PairFile(path, rows, rows, names, unread, lines, meanings).holding(rows)


def read_pair_file(
    path: Path,
    unique_ids: bool = True,
    layout: DatasetYaml | None = None,
    needs_labels: bool = True,
    by_split: bool = False,
) -> PairFile:
    """Read and check a file. Predictions join by pair id, so only training may repeat one.

    With `by_split`, the rows keep the file's `split` column if it has one.
    """
    return _read(
        path,
        unique_ids,
        layout or DatasetYaml(),
        "needed" if needs_labels else "optional",
        by_split,
    )


def read_unlabelled(path: Path, layout: DatasetYaml) -> tuple[pd.DataFrame, dict[str, str]]:
    """Every row in the file's order, whatever its label; and the columns that the file has."""
    file = _read(path, False, layout, "unread", False)
    return file.unlabelled, file.columns
