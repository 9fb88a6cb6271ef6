"""One split of a dataset's folder, as examples."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gte.core.console import note
from gte.core.errors import UserError, examples
from gte.core.files import fingerprint
from gte.core.paths import Paths
from gte.core.stored.pairs import read_pairs
from gte.core.unpack import unpacked
from gte.data.benchmark.reader import Layout
from gte.data.corpus.dataset import Dataset
from gte.data.corpus.find_files import no_file
from gte.data.corpus.find_images import first_copies, picture_checksums, survey_images
from gte.data.corpus.labels import spelling
from gte.data.corpus.pair_file import PairFile, image_names, whole_ids
from gte.data.corpus.prepare import with_images
from gte.data.examples import Example, Examples, with_tuples
from gte.data.sampling import Sampling
from gte.data.tables.tables import read_table

# The keys of --columns, and what dataset.yaml calls them.
_YAML_KEYS = {
    "id": "pair_id",
    "question": "hypothesis",
    "hint": "premise",
    "answer": "label",
    "image": "image",
}


def as_examples(pairs: pd.DataFrame, labels: tuple[str, ...]) -> pd.DataFrame:
    """`pairs` with every column of the table of examples. They keep their own, such as parses."""
    cells = Example._field_defaults | {"choices": labels}
    lacking: dict[str, Any] = {
        name: [cell] * len(pairs) for name, cell in cells.items() if name not in pairs
    }
    return pairs.reset_index(drop=True).assign(**lacking)


def _hard(dataset: Dataset) -> PairFile:
    """The dataset's own; or else the one that the pipeline made, if this is run in its project."""
    if file := dataset.find("hard"):
        return file
    made = Paths(dataset.folder.parent, dataset.folder.absolute().name).pairs("hard")
    if made.is_file() and (test := dataset.find("test")):
        keys = ["pair_id", "hypothesis", "label"]
        hard = read_pairs(made, keys)
        if len(rows := test.labelled.merge(hard, on=keys)) == len(hard):
            note(f"{dataset.folder} has no hard split; using the one in {made}.")
            return test.holding(rows)
    error = no_file(dataset.folder, "hard")
    remedy = f"{error.remedy} Or run this in the project where `dvc repro` made one."
    raise UserError(error.cause, remedy, dataset.folder)


def _column(dataset: Dataset, file: PairFile, pairs: pd.DataFrame, name: str) -> "pd.Series[str]":
    """The file's rows are joined to the pairs by their ids, or else by their content."""
    content = [key for key in ("premise", "hypothesis", "caption_id") if key in file.columns]
    keys = ["pair_id"] if "pair_id" in file.columns else content
    wanted = {key: (file.columns[key],) for key in keys} | {"value": (name,)}
    table = read_table(file.path, wanted, file.is_snli, dataset.layout.encoding)
    if "value" not in table.cells:
        remedy = f"The columns are: {examples(table.names, 20)}."
        raise UserError(f'no column "{name}".', remedy, file.path)
    cells = table.cells
    if "pair_id" in cells:
        cells = cells.assign(pair_id=whole_ids(cells["pair_id"]))
    joined = pairs[keys].merge(cells.drop_duplicates(), how="left")
    if len(joined) > len(pairs) or joined["value"].isna().any():
        cause = f"some pairs have no single row here to take {name} from."
        raise UserError(cause, "Keep the split in one file, with an id for each pair.", file.path)
    return joined["value"]


def _picture_files(
    root: Path, rows: pd.DataFrame, checksums: Iterable[str], folder: Path
) -> dict[str, Path]:
    wanted = rows[rows["pictures"].str[0].isin(list(checksums))]
    readable = survey_images(root, image_names(wanted)).pictures.values()
    return {one.sha256: (root / one.path).absolute() for one in unpacked(root, readable, folder)}


def _with_pictures(root: Path, rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """Copies of a picture take the first of their names. Also gives that for each name."""
    names = image_names(rows)
    picture_of = {name: name for name in names}
    try:
        picture_of |= picture_checksums(root, names)
    except UserError as error:  # Scoring needs no pictures, so it goes on without them.
        note(f"{root}: {error.cause} So pictures are known by their names alone.")
    image_ids = first_copies(picture_of)
    first = rows["image_id"].map(image_ids)
    written = rows["caption_id"].where(first == rows["image_id"], first.map(names))
    rows = rows.assign(image_id=first, caption_id=written)
    return with_tuples(rows, pictures=[(picture_of[name],) for name in first]), image_ids


def read_folder(
    folder: Path, split: str, with_image: bool, layout: Layout, sampling: Sampling
) -> Examples:
    """Every labelled pair; or, `with_image`, those that the pipeline keeps."""
    dataset, root = Dataset(folder), layout.images or folder
    named = {_YAML_KEYS[key]: name for key, name in layout.columns.items() if key in _YAML_KEYS}
    dataset.layout = dataset.layout.model_copy(update={"columns": dataset.layout.columns | named})
    file = _hard(dataset) if split == "hard" else dataset.split(split)
    if file.labelled["pair_id"].duplicated().any():
        cause = "its pair ids repeat, so predictions cannot be joined to it."
        raise UserError(cause, "Give each pair its own id.", file.path)
    for assumed in file.notes:
        note(assumed)

    def with_groups(rows: pd.DataFrame) -> pd.DataFrame:
        """Pairs that are left out get theirs too, so that a group is known to lack them."""
        if "group" not in layout.columns:
            return rows
        return rows.assign(group=_column(dataset, file, rows, layout.columns["group"]).to_numpy())

    pairs, others, names_images = file.labelled, [], "caption_id" in file.columns
    if (table := dataset.beside(split)) is not None:
        others.append(table.assign(why="that belong to other splits"))
    others.append(with_groups(file.unlabelled).assign(why="that have no gold label"))
    if split == "hard" and (test := dataset.find("test")):
        others.append(test.rows.assign(why="that lie outside the hard split"))
    if with_image and names_images:
        pairs = with_images(root, {split: file})[0][split]
        others.append(with_groups(file.labelled.drop(pairs.index)).assign(why="that have no image"))
    if pairs.empty:
        cause = f"no labelled pair{' has an image' if with_image else ''}."
        raise UserError(cause, "Check the dataset's folder with `gte check`.", file.path)
    unscored = pd.concat(others).drop_duplicates("pair_id", keep="last")

    labels = dataset.labels(file)
    rows = with_groups(as_examples(pairs, labels))
    rows = as_written = sampling.draw(rows).reset_index(drop=True)
    rows, image_ids = _with_pictures(root, rows) if names_images else (rows, {})
    if not file.offers_premises(dataset.layout):
        rows = rows.assign(premise="")
    numbering = tuple(spelling(file.meanings.get(number, "")) for number in "01")
    content = ("premise", "hypothesis", "label", "image_id")
    return Examples(
        folder,
        rows,
        column=partial(_column, dataset, file, as_written),
        column_names=tuple(file.unread),
        picture_files=partial(_picture_files, root, rows),
        are_pairs=True,
        split=split,
        total=len(pairs),
        others=unscored[~unscored["pair_id"].isin(pairs["pair_id"])],
        ids_by_position=tuple(pairs["pair_id"]),
        image_ids=image_ids,
        numbering=numbering if len(labels) == 2 and set(numbering) == set(labels) else None,
        checksum=fingerprint([file.labelled[name].tolist() for name in content]),
        notice=dataset.notice or "",
    )
