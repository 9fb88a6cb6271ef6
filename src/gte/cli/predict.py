"""`gte predict`."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from gte.cli.output import show
from gte.core.errors import UserError, examples
from gte.core.files import write_text
from gte.corpus.dataset_yaml import read_dataset_yaml
from gte.corpus.find_images import survey_images
from gte.corpus.pair_file import read_unlabelled
from gte.inference.predictor import Predictor
from gte.io.unpack import unpacked
from gte.report import escape
from gte.report.render import csv_text


def _image_files(rows: pd.DataFrame, folder: Path, cache: Path) -> list[Path]:
    """A path is taken as it is, and a bare name is looked for below `folder`."""
    names = dict(zip(rows["caption_id"], rows["image_id"], strict=True))
    direct = {
        name: folder / name for name in names if len(name) < 4096 and (folder / name).is_file()
    }
    survey = survey_images(
        folder, {image: name for name, image in names.items() if name not in direct}
    )
    if lost := [*survey.missing, *survey.unreadable.values()]:
        cause = f"{len(lost):,} images are missing or unreadable: {examples(lost)}."
        raise UserError(cause, "Name their folder with --images, or delete their rows.", folder)
    found = {
        one.image_id: folder / one.path for one in unpacked(folder, survey.pictures.values(), cache)
    }
    return [direct.get(name) or found[names[name]] for name in rows["caption_id"]]


def _predict_file(arguments: Namespace, model: Predictor) -> None:
    path, out = arguments.file, arguments.out
    if out and out.exists():
        raise UserError("this file exists.", "Name another, or delete it.", out)
    if out and out.suffix.lower() != ".csv":
        raise UserError("predictions are written as CSV.", "End the name with .csv.", out)
    rows, columns = read_unlabelled(path, read_dataset_yaml(path.parent))
    for needed, column, name in (
        (model.reads_premise, "premise", "premise"),
        (model.reads_image, "caption_id", "image"),
    ):
        if needed and column not in columns:
            raise UserError(f"no {name} column, and the model reads one.", "Add it.", path)
    with TemporaryDirectory() as cache:
        images = (
            _image_files(rows, arguments.images or path.parent, Path(cache))
            if model.reads_image
            else None
        )
        chances = model.on_pairs(rows, images)
    answers = list(
        zip(
            rows["pair_id"],
            np.array(model.labels)[chances.argmax(1)].tolist(),
            chances.tolist(),
            strict=True,
        )
    )
    table = csv_text(
        [
            map(escape.spreadsheet, ["pair_id", "prediction", *model.labels]),
            *(
                [escape.spreadsheet(pair), escape.spreadsheet(label), *(f"{p:.7g}" for p in own)]
                for pair, label, own in answers
            ),
        ]
    )
    if out:
        write_text(out, table)
        show(
            arguments,
            {"pairs": len(rows), "file": str(out)},
            f"{out} has {len(rows):,} predictions.",
        )
        return
    listed = [
        {
            "pair_id": pair,
            "prediction": label,
            "probabilities": dict(zip(model.labels, own, strict=True)),
        }
        for pair, label, own in answers
    ]
    show(arguments, {"predictions": listed}, table.rstrip("\n"))


def predict(arguments: Namespace) -> None:
    single = [arguments.premise, arguments.hypothesis, arguments.image]
    if any(single) if arguments.file else arguments.hypothesis is None or arguments.out:
        raise UserError(
            "give either one pair or a file.", "Use --hypothesis, or --file and perhaps --out."
        )
    model = Predictor(arguments.model, arguments.seed, arguments.device, arguments.network)
    if arguments.file:
        _predict_file(arguments, model)
        return
    found = model.predict(*single)
    lines = [f"  {label:<16}{chance:.3f}" for label, chance in found.probabilities.items()]
    show(arguments, asdict(found), "\n".join([found.label, *lines]))
