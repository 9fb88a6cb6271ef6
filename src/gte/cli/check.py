"""`gte check`: what the pipeline would make of a dataset's folder."""

from argparse import Namespace
from typing import Any

from gte.cli.output import show
from gte.data.describe import describe_overlap, describe_split, describe_vectors
from gte.data.folder import find_split, find_tags, split_file, vector_file
from gte.data.tags import AUTOMATIC, MANUAL, read_tags
from gte.data.vsnli import join
from gte.errors import UserError
from gte.schema import LABELS, SPLITS


def check(arguments: Namespace) -> None:
    folder = arguments.folder
    present = [split for split in SPLITS if find_split(folder, split)]
    joined = join(folder, present or SPLITS)
    splits = {split: joined.counts(split) for split in present}
    lines = []
    for split, counts in splits.items():
        balance = ", ".join(f"{counts[label]:,} {label}" for label in LABELS)
        lines += [describe_split(split, counts), f"  {balance}"]

    shared = joined.shared_images()
    lines.append(describe_overlap(shared))

    problems = joined.image_problems()
    if problems:
        problems[-1] += " Their pairs stop the pipeline unless drop_missing_images is on."
    for split in SPLITS:
        try:
            split_file(folder, split)
        except UserError as error:
            problems.append(str(error))
    problems += joined.warnings()
    known = {pair for s, file in joined.files.items() if s != "train" for pair in file.pair_ids}
    for kind, names in (("auto", AUTOMATIC), ("manual", MANUAL), ("hurt", MANUAL)):
        try:
            if path := find_tags(folder, kind):
                tagged = read_tags(path, names, known).of_pair
                lines.append(f"{path.name} covers {len(tagged):,} pairs.")
        except UserError as error:
            problems.append(str(error))
    vectors: dict[str, Any] | None = None
    try:
        file = vector_file(folder, None)
        if any(counts["with_image"] for split, counts in splits.items() if split != "hard"):
            vectors = joined.vocabulary(file)[1]
            lines.append(describe_vectors(vectors))
    except UserError as error:
        problems.append(str(error))
    result = {"splits": splits, "shared_images": shared, "vectors": vectors, "problems": problems}
    show(arguments, result, "\n".join([*lines, *(f"problem: {one}" for one in problems)]))
