"""`gte check`: what the pipeline would make of a dataset's folder."""

import shutil
from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gte.cli.output import show
from gte.core.console import note
from gte.core.errors import Faults, UserError
from gte.core.schema import SPLITS
from gte.corpus.dataset import Dataset
from gte.corpus.describe import (
    describe_overlap,
    describe_shared_pairs,
    describe_split,
    describe_vectors,
)
from gte.corpus.find_files import find_pairs, find_tags, find_vectors, no_file
from gte.corpus.overlap import repeated_pairs, shared_pairs
from gte.corpus.prepare import NO_HARD, NO_VECTORS, Joined, join_files, read_files
from gte.corpus.vectors import check_vectors
from gte.tagging.tags import FILE_KINDS, read_tags

# An image's numbers in the vector and the grid, and in its regions, under each preset's networks.
FEATURES = {
    "quick": (512 + 49 * 512, 36 * 512),
    "laptop": (2048 + 49 * 2048, 36 * 2048),
    "paper": (4096 + 49 * 512, 36 * 2048),
}
_SIGLIP_WIDTH = 768


@dataclass
class _Report:
    result: dict[str, Any] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def _describe_pairs(joined: Joined, report: _Report) -> None:
    splits: dict[str, dict[str, Any]] = {
        s: joined.counts(s) | repeated_pairs(pairs) for s, pairs in joined.pairs.items()
    }
    images, pairs = joined.shared_images(), shared_pairs(joined.pairs)
    report.result |= {"splits": splits, "labels": joined.task.labels, "notes": joined.notes}
    report.result |= {"shared_images": images, "shared_pairs": pairs}
    report.lines.append(
        f"Read: {', '.join(dict.fromkeys(f.path.name for f in joined.files.values()))}."
    )
    for split, counts in splits.items():
        balance = ", ".join(f"{count:,} {label}" for label, count in counts["balance"].items())
        again = (
            f"; {counts['repeated']:,} repeat a pair, {counts['conflicting']:,} with another label"
        )
        report.lines += [
            describe_split(split, counts),
            f"  {balance}{again * bool(counts['repeated'])}",
        ]
    report.lines += [describe_overlap(images)] * joined.task.images
    report.lines += [describe_shared_pairs(pairs), *joined.notes]
    if joined.regions.files:
        report.lines.append(f"Regions come from {', '.join(joined.regions.files)}.")
    report.problems += joined.image_problems()
    if report.problems:
        report.problems[-1] += " Their pairs stop the pipeline unless drop_missing_images is on."
    report.problems += joined.warnings()


def _describe_disk(joined: Joined, report: _Report) -> None:
    given, count = joined.regions.most_boxes * joined.regions.width, len(joined.images.pictures)
    needs = {
        preset: 2 * count * (whole + (given or regions))
        for preset, (whole, regions) in FEATURES.items()
    }
    report.result["feature_bytes"] = needs
    if count:
        sizes = ", ".join(f"{size / 1e9:.2f} GB under {preset}" for preset, size in needs.items())
        free = shutil.disk_usage(Path()).free / 1e9
        report.lines.append(
            f"Features will take {sizes}, and as much again in DVC's cache; "
            f"{free:,.0f} GB are free."
        )


def _describe_siglip(joined: Joined, report: _Report) -> None:
    sides = (pairs[side] for pairs in joined.pairs.values() for side in ("premise", "hypothesis"))
    sentences = set().union(*sides)
    # A sentence takes a row, and one for each word and for its full stop.
    rows = sum(len(one.split()) + 2 for one in sentences) + len(joined.images.pictures)
    report.result["siglip_bytes"] = size = 2 * _SIGLIP_WIDTH * rows
    report.lines.append(
        f"The SigLIP models, if switched on, add about {size / 1e9:.2f} GB of embeddings, and "
        "0.8 GB for each copy of their network."
    )


def _describe_other_files(folder: Path, joined: Joined | None, report: _Report) -> None:
    faults, files = Faults(), joined.files if joined else {}
    known = {pair for split, file in files.items() if split != "train" for pair in file.pair_ids}
    for kind, names in FILE_KINDS.items() if "test" in files else ():
        with faults.noted():
            if path := find_tags(folder, kind):
                report.lines.append(
                    f"{path.name} covers {len(read_tags(path, names, known).of_pair):,} pairs."
                )
    report.result["vectors"] = None
    with faults.noted():
        if (vectors := find_vectors(folder, None)) is None:
            report.problems.append(NO_VECTORS)
        elif joined and any(len(pairs) for split, pairs in joined.pairs.items() if split != "hard"):
            report.result["vectors"] = joined.vocabulary(vectors)[1]
            report.lines.append(describe_vectors(report.result["vectors"]))
        else:
            check_vectors(vectors)
    report.problems += faults.found


def _is_there(dataset: Dataset, split: str) -> bool:
    try:
        return bool(dataset.find(split) or find_pairs(dataset.folder, split))
    except UserError:
        return True  # Reading it will say what is wrong.


def check(arguments: Namespace) -> None:
    """A file of pairs that cannot be read is an error. Anything else is a listed problem."""
    folder, faults, report, joined = arguments.folder, Faults(), _Report(), None
    dataset = Dataset(folder)
    present = [split for split in SPLITS if _is_there(dataset, split)]
    if files := read_files(dataset, present or ["train"], faults):
        with faults.noted():
            joined = join_files(dataset, files)
            _describe_pairs(joined, report)
            _describe_disk(joined, report)
            _describe_siglip(joined, report)
    for split in (split for split in SPLITS if present and split not in present):
        report.problems.append(NO_HARD if split == "hard" else str(no_file(folder, split)))
    if folder.is_dir():
        _describe_other_files(folder, joined, report)
    if joined and not joined.task.images and next(iter(files.values())).is_snli:
        report.problems.append(
            "No pictures are here; `gte download flickr30k` says how to get SNLI's."
        )
    if leaks := {k: n for k, n in report.result.get("shared_pairs", {}).items() if n}:
        report.problems.append(f"{describe_shared_pairs(leaks)} A model can learn those by heart.")
    lines = [*report.lines, *(f"problem: {one}" for one in report.problems)]
    if faults.found and lines:
        note("\n".join(lines))
    faults.stop()
    show(arguments, report.result | {"problems": report.problems}, "\n".join(lines))
