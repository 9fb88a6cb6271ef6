"""`gte predict`."""

import os
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from gte.cli.output import Output
from gte.core.console import note
from gte.core.errors import UserError, examples
from gte.core.files import write_text
from gte.core.images import picture_size
from gte.core.unpack import unpacked
from gte.data.corpus.dataset_yaml import NAME, read_dataset_yaml
from gte.data.corpus.find_images import survey_images
from gte.data.corpus.pair_file import read_unlabelled
from gte.inference.predictor import Predictor
from gte.report.render import csv_text


def _decodes(path: Path) -> bool:
    try:
        picture_size(path, path.read_bytes())
    except UserError:
        return False
    return True


def _image_files(rows: pd.DataFrame, folder: Path, cache: Path, may_lack: bool) -> dict[str, Path]:
    """By name. A path is taken as it is, and a bare name is looked for below `folder`."""
    names = dict(zip(rows["caption_id"], rows["image_id"], strict=True))
    direct = {name: folder / name for name in names if os.path.isfile(folder / name)}
    sought = {name: image for name, image in names.items() if name and name not in direct}
    survey = survey_images(folder, {image: name for name, image in sought.items()})
    lost = survey.missing + [f"{p} ({survey.reasons[i]})" for i, p in survey.unreadable.items()]
    if "" in names:
        lost.append("(an empty cell)")
    if may_lack:
        direct = {name: path for name, path in direct.items() if _decodes(path)}
    elif lost:
        raise UserError(
            f"{len(lost):,} images are missing or unreadable: {examples(lost)}.",
            "Name their folder with --images, or pass --with-image to leave their pairs out.",
            folder,
        )
    pictures = unpacked(folder, survey.pictures.values(), cache)
    found = {one.image_id: folder / one.path for one in pictures}
    return direct | {name: found[image] for name, image in sought.items() if image in found}


def _read_pairs(path: Path, model: Predictor) -> tuple[pd.DataFrame, bool]:
    """The file's pairs, and whether it names their images."""
    layout = read_dataset_yaml(path.parent)
    file = read_unlabelled(path, layout)
    for needed, column, key in (
        (model.reads_premise, "premise", "premise"),
        (model.reads_image, "caption_id", "image"),
    ):
        if needed and column not in file.columns:
            remedy = f"Add it, or name it in a {NAME} beside it, as in columns: {{{key}: NAME}}."
            raise UserError(f"no {key} column, and the model reads one.", remedy, path)
    if model.reads_premise and not file.offers_premises(layout):
        who = "SNLI-VE's task forbids" if layout.premises is None else f"{NAME} withholds"
        remedy = f"Use an H or H+I model, or set premises: true in a {NAME} beside the file."
        raise UserError(f"{who} the premise, and this model reads it.", remedy, path)
    for assumed in file.notes:
        note(assumed)
    rows = file.unlabelled
    if "split" in rows and rows["pair_id"].duplicated().any():  # Its ids start anew in each split.
        rows = rows.assign(split=rows["split"].str.lower().replace(layout.split_names))
    else:
        rows = rows.drop(columns="split", errors="ignore")
    return rows, "caption_id" in file.columns


def _predict_rows(
    model: Predictor, path: Path, folder: Path, with_image: bool
) -> tuple[pd.DataFrame, np.ndarray]:
    """The pairs that were predicted, and their probabilities."""
    rows, names_images = _read_pairs(path, model)
    if not model.reads_image and not (with_image and names_images):
        return rows, model.on_pairs(rows, None)
    with TemporaryDirectory() as cache:
        files = _image_files(rows, folder, Path(cache), with_image)
        kept = rows["caption_id"].isin(list(files))
        if not kept.any():
            raise UserError("no pair has an image.", "Name their folder with --images.", path)
        if not kept.all():
            note(f"{path}: leaving out {(~kept).sum():,} pairs that have no image.")
        rows = rows[kept].reset_index(drop=True)
        return rows, model.on_pairs(rows, [files[name] for name in rows["caption_id"]])


def predict_file(
    model: Predictor, path: Path, images: Path, with_image: bool, out: Path | None
) -> Output:
    if out and out.exists():
        raise UserError("this file exists.", "Name another, or delete it.", out)
    if out and out.suffix.lower() != ".csv":
        raise UserError("predictions are written as CSV.", "End the name with .csv.", out)
    rows, chances = _predict_rows(model, path, images, with_image)
    answers = rows.filter(["pair_id", "split"])
    answers["prediction"] = np.array(model.labels)[chances.argmax(1)]
    records = list(zip(answers.to_dict("records"), chances.tolist(), strict=True))
    lines = ([*answer.values(), *(f"{p:.7g}" for p in own)] for answer, own in records)
    table = csv_text([[*answers.columns, *model.labels], *lines])
    if out:
        write_text(out, table)
        return {"pairs": len(rows), "file": str(out)}, f"{out} has {len(rows):,} predictions."
    listed = [
        {**answer, "probabilities": dict(zip(model.labels, own, strict=True))}
        for answer, own in records
    ]
    return {"predictions": listed}, table.rstrip("\n")


def predict_pair(
    model: Predictor, premise: str | None, hypothesis: str, image: Path | None
) -> Output:
    answer = model.predict(premise, hypothesis, image)
    lines = [f"  {label:<16}{chance:.3f}" for label, chance in answer.probabilities.items()]
    return asdict(answer), "\n".join([answer.label, *lines])
