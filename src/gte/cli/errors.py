"""`gte errors`."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from gte.audit.stored_answers import is_audit, side_by_side
from gte.cli.output import Output
from gte.core.console import note
from gte.core.errors import UserError
from gte.core.errors import examples as listed
from gte.core.files import write_text
from gte.core.schema import LABELS
from gte.data.conditions import picture_files
from gte.data.examples import Examples, counted
from gte.data.prediction_file import two_way_labels
from gte.report.explorer.answers import answers_page
from gte.report.explorer.errors import Record, as_csv, as_table, records
from gte.report.explorer.page import write_page
from gte.scoring.marking import Answered
from gte.scoring.selection import Selection


def _apply(model_folder: Path, examples: Examples, selection: Selection) -> pd.DataFrame:
    """A saved model's predictions for the pairs."""
    from gte.inference.predictor import Predictor  # Prediction files do without PyTorch.

    seed, rows = selection.seed, examples.rows
    if selection.split.endswith("_foil"):
        remedy = "Give its prediction file, or another --split."
        raise UserError("a model's folder holds no foils.", remedy, model_folder)
    if seed is not None and not seed.isdecimal():
        remedy = "Give one that the model was trained with, or leave --seed out for its first."
        raise UserError(f'seed "{seed}" is not a whole number.', remedy, model_folder)
    model = Predictor(model_folder, None if seed is None else int(seed))
    can_collapse = set(model.labels) == set(LABELS) and two_way_labels(examples.labels)
    if set(model.labels) != set(examples.labels) and not can_collapse:
        cause = f"its labels are {listed(model.labels)}, not {listed(examples.labels)}."
        raise UserError(cause, "Use a dataset with the model's labels.", model_folder)
    if model.reads_premise and not examples.has_premises:
        cause = "this model reads a premise, and the dataset has none or withholds it."
        raise UserError(cause, "Use a model whose name ends in _h or _hi.", model_folder)
    if model.reads_image and (rows["pictures"].map(len) != 1).any():
        cause = "this model reads an image, and the dataset names none, or several."
        raise UserError(cause, "Use a blind model, such as esim.", model_folder)
    with TemporaryDirectory() as cache:
        files = picture_files(examples, Path(cache)) if model.reads_image else None
        images = [files[own] for (own,) in rows["pictures"]] if files else None
        chances = model.on_pairs(rows, images)
    frame = pd.DataFrame(chances, columns=[f"p_{label}" for label in model.labels])
    frame.attrs["source"] = str(model_folder)
    return frame.assign(pair_id=rows["pair_id"], seed=seed or "")


def _answered(selection: Selection, sources: Sequence[Path]) -> Answered:
    if any(map(is_audit, sources)):
        return side_by_side(sources, selection)[0]
    if not selection.data and (folder := next(filter(Path.is_dir, sources), None)):
        raise UserError("a saved model needs data to answer.", "Name it with --data.", folder)
    examples = selection.examples(*sources)
    answers = (_apply(path, examples, selection) if path.is_dir() else path for path in sources)
    return selection.side_by_side(*answers, examples=examples)


def _titles(sources: Sequence[Path]) -> dict[str, str]:
    names = [source.absolute().name for source in sources]
    if len(names) == 1:
        return {"a": names[0]}
    if names[0] == names[1]:
        names = [f"{source.absolute().parent.name}/{names[0]}" for source in sources]
    return {"a": f"A: {names[0]}", "b": f"B: {names[1]}"}


def _write_page(
    answered: Answered, sources: Sequence[Path], files: dict[str, Path], folder: Path
) -> None:
    examples, sides = answered.examples, list(map(answered.outcomes, answered.by_condition))
    start = {"model": "a", "answer": "wrong"}
    start |= {"versus": "b", "answer": "differs"} if len(sides) > 1 else {}
    start |= {} if sides[0].probabilities is None else {"order": "confident"}
    runs = [
        f"{source} (seed {side.seeds[0]})" if side.seeds[0] else str(source)
        for source, side in zip(sources, sides, strict=True)
    ]
    what = " ".join(filter(None, [examples.split, examples.noun]))
    heading = f"The {what} of {examples.source.resolve().name}"
    about = f"Data: {examples.source}. Answers: {' and '.join(runs)}."
    write_page(answers_page(answered, _titles(sources), files, heading, about, start), folder)


def _heading(sources: Sequence[Path], listing: list[Record], among: str) -> list[str]:
    if len(sources) == 1:
        return [f"{sources[0]} is wrong on {len(listing):,} of {among}."]
    only_a = sum(record["a"]["mark"] > record["b"]["mark"] for record in listing)
    only_b = sum(record["a"]["mark"] < record["b"]["mark"] for record in listing)
    both = sum(record["a"]["mark"] == record["b"]["mark"] == 1 for record in listing)
    return [
        f"A  {sources[0]}",
        f"B  {sources[1]}",
        f"They differ on {len(listing):,} of {among}.",
        f"Only A is right on {only_a:,}, only B on {only_b:,}, {f'both on {both:,}, ' * bool(both)}"
        f"and neither on {len(listing) - only_a - only_b - both:,}.",
    ]


def errors(
    selection: Selection, sources: Sequence[Path], top: int, csv: Path | None, page: Path | None
) -> Output:
    for path in (csv, page):
        if path and path.exists():
            raise UserError("this exists already.", "Name another, or delete it.", path)
    if csv and page and csv.resolve() == page.resolve():
        raise UserError("--csv and --page both name this.", "Give each its own.", csv)
    answered = _answered(selection, sources)
    examples, sides = answered.examples, list(map(answered.outcomes, answered.by_condition))
    for source, side in zip(sources, sides, strict=True):
        if len(side.seeds) > 1:
            note(f"{source}: using seed {side.seeds[0]} of {listed(side.seeds)}; see --seed.")

    with TemporaryDirectory() as cache:
        files = picture_files(examples, Path(cache), may_lack=True)
        named = {picture for own in examples.pictures_of.values() for picture in own}
        if lost := len(named - files.keys()):
            counts = f"{lost:,} of {len(named):,} images"
            note(f"{examples.source}: no readable file for {counts}; see --images.")
        if page:
            _write_page(answered, sources, files, page)
    lasting = {picture: str(file) for picture, file in files.items() if file.exists()}
    paths = {
        name: " + ".join(str(lasting.get(picture, name)) for picture in own)
        for name, own in examples.pictures_of.items()
        if own and files.keys() >= set(own)
    }
    listing = records(answered, paths)
    first, is_ranked = listing[: top or None], sides[0].probabilities is not None

    lines = _heading(sources, listing, counted(len(sides[0]), examples.title))
    if first:
        whose = "its" if len(sides) == 1 else "A's"
        order = f"by {whose} confidence" if is_ranked else "in the data's order (no probabilities)"
        table = as_table(first, sides, examples.are_pairs)
        lines += [f"The first {len(first):,}, {order}:", "", table]
    if page:
        lines.append(f"Open {page / 'index.html'} in a browser.")
    if csv:
        write_text(csv, as_csv(listing, sides))
        lines.append(f"{csv} has all {len(listing):,}.")
    result = {
        "n": len(sides[0]),
        "count": len(listing),
        "order": "confidence" if is_ranked else "data",
        "seeds": [side.seeds[0] or None for side in sides],
        "pairs": first,
    }
    return result, "\n".join(lines).rstrip()
