"""Reading one file of sentence pairs, SNLI's or any other, into SNLI's columns."""

import hashlib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from gte.core.errors import Faults, UserError
from gte.core.schema import LABELS
from gte.data.column_names import SNLI_VE_IMAGE
from gte.data.corpus.dataset_yaml import NAME, DatasetYaml, yaml_line
from gte.data.corpus.guess_columns import IMAGE_ENDING, sentence_columns
from gte.data.corpus.known_names import COLUMNS, ID_ENDINGS
from gte.data.corpus.labels import NONE, QUORA, read_labels, stored_names
from gte.data.corpus.pair_table import Names, keep_column, read_pair_table
from gte.data.corpus.tokens import TOO_LONG, is_too_long
from gte.data.tables.raw_table import RawTable, is_number, plain

_NAME_IT = "in the folder's dataset.yaml, as in columns: {{{}: NAME}}."
_Refusal = tuple["pd.Series[bool]", str, str, str]  # the arguments of `RawTable.refuse`


@dataclass(frozen=True)
class PairFile:
    path: Path
    labelled: pd.DataFrame  # the keys of COLUMNS, and image_id
    unlabelled: pd.DataFrame  # rows on which the annotators reached no majority
    columns: dict[str, str]  # the file's name for each that it has
    unread: list[str]  # its other columns
    lines: dict[str, int]  # where each label first stands
    meanings: dict[str, str]  # of labels as the file writes them
    notes: list[str]  # what was assumed, and what was left out
    unread_sentences: list[str]  # those of `unread` that hold some
    filtered: list[str]  # the columns of `keep` that it has

    @property
    def pair_ids(self) -> list[str]:
        return [*self.labelled["pair_id"], *self.unlabelled["pair_id"]]

    @property
    def labels(self) -> list[str]:
        return list(self.labelled["label"].unique())

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat([self.labelled, self.unlabelled], ignore_index=True)

    @property
    def is_snli(self) -> bool:
        return _is_snli(self.columns)

    @property
    def is_snli_ve(self) -> bool:
        names = {plain(name) for name in (*self.unread, *self.columns.values())}
        return any(plain(name) in names for name in SNLI_VE_IMAGE)

    def offers_premises(self, layout: DatasetYaml) -> bool:
        """SNLI-VE's files hold premises, and its task forbids them."""
        allowed = not self.is_snli_ve if layout.premises is None else layout.premises
        return allowed and "premise" in self.columns

    @property
    def visual_genome(self) -> "pd.Series[bool]":
        """Which labelled pairs have a Visual Genome caption, and so no Flickr30K image."""
        return self.labelled["caption_id"].str.startswith("vg_") & self.is_snli

    def holding(self, rows: pd.DataFrame) -> "PairFile":
        labelled = rows[rows["label"] != NONE].reset_index(drop=True)
        unlabelled = rows[rows["label"] == NONE].reset_index(drop=True)
        return replace(self, labelled=labelled, unlabelled=unlabelled)


def _is_snli(columns: dict[str, str]) -> bool:
    image, label = (plain(columns.get(key, "")) for key in ("caption_id", "label"))
    return image == "captionid" and label == "goldlabel"


def image_ids(names: "pd.Series[str]") -> "pd.Series[str]":
    """Paths without their endings. SNLI's 123.jpg#1 is the second caption of image 123."""
    ids = names.str.replace(rf"{IMAGE_ENDING}|\.0$", "", regex=True)
    ids = ids.str.replace(r"#\d+$", "", regex=True)
    ids = ids.str.replace("\\", "/").str.replace(r"^(\./)+", "", regex=True)
    return ids.map(lambda name: unicodedata.normalize("NFC", name)).astype("str")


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


def text_ids(sentences: "pd.Series[str]") -> "pd.Series[str]":
    """What stands for the image in data that has none."""
    return "text-" + _digests(sentences)


def numbered(ids: "pd.Series[str]") -> "pd.Series[str]":
    """`ids`, with ~2, ~3 and so on after each repeat."""
    count = ids.groupby(ids).cumcount() + 1
    return ids.where(count == 1, ids + "~" + count.astype("str"))


def content_ids(rows: pd.DataFrame) -> "pd.Series[str]":
    """Ids that survive sorting a file, and that no spreadsheet takes for numbers."""
    return numbered("p" + _digests(rows["premise"], rows["hypothesis"], rows["image_id"]))


def _refusals(
    table: RawTable, names: Names, layout: DatasetYaml, needs_images: bool
) -> Iterator[_Refusal]:
    """What no sentence, and no image's name, may be."""
    is_quora = plain(names["hypothesis"]) == "question2"
    allow_empty = is_quora if layout.allow_empty is None else layout.allow_empty
    for column in (side for side in ("premise", "hypothesis") if side in names):
        cells, name = table.cells[column], names[column]
        if not allow_empty:
            cause = f"column {name} is empty." if is_number(name) else f"{name} is empty."
            remedy = f"Fill it in, or set allow_empty: true in the folder's {NAME}."
            yield cells == "", column, cause, remedy
        remedy = "Shorten it, or look for an unclosed quotation mark."
        yield is_too_long(cells), column, TOO_LONG, remedy
    if "caption_id" in names:
        cells, name = table.cells["caption_id"], names["caption_id"]
        blind = f"set images: false in the folder's {NAME}"
        if needs_images:
            remedy = f"Fill it in, or {blind} to use the text alone."
            yield cells == "", "caption_id", f"{name} is empty.", remedy
        cause = f"{name} holds a structure, not a file's name."
        remedy = f"Save the pictures as files and name those, or {blind}."
        yield cells.str.startswith('{"'), "caption_id", cause, remedy


def _own_ids(table: RawTable, names: Names, unique: bool) -> "pd.Series[str]":
    ids = whole_ids(table.cells["pair_id"])
    table.refuse(ids == "", "pair_id", f"{names['pair_id']} is empty.", "Fill it in.")
    repeats = ids.duplicated(keep=False)
    for column in (one for one in ID_ENDINGS if one in names and repeats.any()):
        longer = ids.mask(repeats, ids + "~" + table.cells[column])
        if longer.is_unique:
            table.notes.append(
                f"{repeats.sum():,} rows of {table.path.name} share their id with another, so "
                f"their {names[column]} is added to it, as in {longer[repeats].iloc[0]}."
            )
            if column == "language":
                line = yaml_line("keep", {names[column]: table.cells[column].iloc[0]})
                table.notes.append(f"For one language, put in {NAME} a line such as {line}.")
            return longer
    if unique:
        remedy = f"Give each pair its own id, or name another column {_NAME_IT.format('pair_id')}"
        table.refuse(ids.duplicated(), "pair_id", "pair id {} is repeated.", remedy)
    return ids


def _meanings(table: RawTable, name: str, layout: DatasetYaml) -> dict[str, str]:
    """What the labels in the column of this name mean."""
    meanings = layout.labels or stored_names(table, name)
    return QUORA | meanings if plain(name) == "isduplicate" else meanings


def _groups(rows: pd.DataFrame, table: RawTable, names: Names) -> "pd.Series[str]":
    """What keeps pairs together in splits and in resampling: their image, or else their premise."""
    if "caption_id" in names:
        return image_ids(rows["caption_id"])
    groups = text_ids(rows["premise" if "premise" in names else "hypothesis"])
    if {"pair_id", "language"} <= names.keys() and table.cells["language"].nunique() > 1:
        # A translation is no independent pair. Ids may start anew in each split.
        keys = [table.cells[column] for column in ("pair_id", "split") if column in names]
        return groups.groupby(keys).transform("first")
    return groups


def read_pair_file(path: Path, layout: DatasetYaml | None = None, split: str = "dev") -> PairFile:
    """Read and check the file of a split, of `all` splits, or of pairs to `predict`."""
    layout, faults = layout or DatasetYaml(), Faults()
    # Predictions join by pair id, so only a file that may hold other splits may repeat one.
    pooled, needs_labels = split in ("train", "all", "predict"), split not in ("test", "predict")
    table, names = read_pair_table(path, layout, pooled, needs_labels)
    used = {name for key, name in names.items() if key not in ID_ENDINGS}
    for optional in ("pair_id", "premise", "caption_id"):
        if optional in names and (table.cells[optional] == "").all():
            del names[optional]
    if layout.images is False and not _is_snli(names):
        names.pop("caption_id", None)
    kept = [*COLUMNS, "split"] if "split" in names else list(COLUMNS)
    rows = table.cells.filter(list(dict.fromkeys([*names, "premise_tree", "hypothesis_tree"])))
    rows = rows.reindex(columns=kept, fill_value="").astype("str").assign(label=NONE)

    for refusal in _refusals(table, names, layout, needs_images=split != "predict"):
        with faults.noted():
            table.refuse(*refusal)
    meanings = {}
    if needs_labels and (table.cells["label"] == "").all():
        remedy = f"Fill it in, or name the column of labels {_NAME_IT.format('label')}"
        faults.add(UserError(f"{names['label']} is empty in every row.", remedy, path))
    elif "label" in names and split != "predict":
        meanings = _meanings(table, names["label"], layout)
        with faults.noted():
            rows["label"] = read_labels(table, meanings, LABELS if _is_snli(names) else ())
    if "pair_id" in names:
        with faults.noted():
            rows["pair_id"] = _own_ids(table, names, unique=not pooled)
    faults.stop()

    rows["image_id"] = _groups(rows, table, names)
    if "pair_id" not in names:
        rows["pair_id"] = content_ids(rows)
    unread = [name for name in table.names if name and name not in used]
    sentences = [table.names[place] for place in sentence_columns(table.sample)]
    firsts = rows["label"].drop_duplicates()
    return PairFile(
        path,
        rows,
        rows,
        columns={key: name for key, name in names.items() if key in kept},
        unread=unread,
        lines=dict(zip(firsts.tolist(), firsts.index.tolist(), strict=True)),
        meanings=meanings,
        notes=table.notes,
        unread_sentences=[name for name in sentences if name in unread],
        filtered=[name for name in layout.keep if keep_column(name) in names],
    ).holding(rows)


def read_unlabelled(path: Path, layout: DatasetYaml) -> PairFile:
    """Every row is `unlabelled`, in the file's order. Images may be left unnamed."""
    return read_pair_file(path, layout, "predict")
