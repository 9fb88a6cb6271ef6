"""`gte check`: what the pipeline would make of a dataset's folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gte.cli.disk_needs import disk_needs
from gte.cli.output import Output
from gte.core.console import note
from gte.core.errors import Faults, UserError, examples
from gte.core.schema import SPLITS
from gte.core.stored.vocabulary import Vocabulary, look_up
from gte.data.corpus.dataset import Dataset
from gte.data.corpus.dataset_yaml import NAME
from gte.data.corpus.describe import (
    describe_overlap,
    describe_shared_pairs,
    describe_split,
    describe_vectors,
)
from gte.data.corpus.find_files import find_tags, find_vectors, no_file
from gte.data.corpus.overlap import repeated_pairs, shared_pairs
from gte.data.corpus.pair_table import our_name
from gte.data.corpus.prepare import NO_HARD, NO_VECTORS, Joined, join_files, read_files
from gte.data.corpus.vectors import check_vectors
from gte.scoring.tagging.tags import FILE_KINDS, read_tags


@dataclass
class _Report:
    result: dict[str, Any] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    problems: list[str | UserError] = field(default_factory=list)  # An error would stop a run.


def _describe_pairs(joined: Joined, report: _Report) -> None:
    splits: dict[str, dict[str, Any]] = {
        s: joined.counts(s) | repeated_pairs(pairs) for s, pairs in joined.pairs.items()
    }
    images, pairs = joined.shared_images(), shared_pairs(joined.pairs)
    report.result |= {"splits": splits, "labels": joined.task.labels, "notes": joined.notes}
    report.result |= {"shared_images": images, "shared_pairs": pairs, "unread": joined.unread}
    files = dict.fromkeys(file.path.name for file in joined.files.values())
    columns = next(iter(joined.files.values())).columns
    keys = ("premise", "hypothesis", "label", "image")
    shown = (f"{key} from {columns[our_name(key)]}" for key in keys if our_name(key) in columns)
    report.lines += [f"Read: {', '.join(files)}.", f"Columns: {', '.join(shown)}."]
    for split, counts in splits.items():
        balance = ", ".join(
            f"{count:,} labelled {label}" if label.isdecimal() else f"{count:,} {label}"
            for label, count in counts["balance"].items()
        )
        if counts["repeated"]:
            balance += f"; {counts['repeated']:,} repeat a pair"
            balance += f", {counts['conflicting']:,} with another label"
        report.lines += [describe_split(split, counts), f"  {balance}"]
    if joined.task.images:
        report.lines.append(describe_overlap(images))
    report.lines += [describe_shared_pairs(pairs), *joined.notes]
    if joined.regions.files:
        report.lines.append(f"Regions come from {', '.join(joined.regions.files)}.")
    remedy = (
        "Their pairs stop the pipeline unless drop_missing_images is on. To use the text alone, "
        f"set images: false in {NAME}."
    )
    report.problems += [UserError(problem, remedy) for problem in joined.image_problems()]
    report.problems += [*joined.empty_splits(), *joined.warnings()]
    sizes, lines = disk_needs(joined)
    report.result |= sizes
    report.lines += lines


def _unknown_words(joined: Joined, vocabulary: Vocabulary | None) -> list[str]:
    """A problem, if they are most of dev's."""
    known = [word.lower() for word in joined.words("train")]
    known += vocabulary.words if vocabulary else []
    # Punctuation is always known, and would hide sentences that each became one word.
    words = {word: n for word, n in joined.words("dev").items() if any(map(str.isalnum, word))}
    places = look_up(known, list(words))
    unknown = [word for word, place in zip(words, places, strict=True) if place < 0]
    count, total = sum(words[word] for word in unknown), sum(words.values())
    problem = (
        f"{count:,} of dev's {total:,} words are neither in train nor among the vectors, such as "
        f"{examples(unknown, 3)}. Check that the splits share a language, and that spaces part the "
        "words."
    )
    return [problem] if count > total / 2 else []


def _describe_tags_and_vectors(dataset: Dataset, joined: Joined | None, report: _Report) -> None:
    faults, vocabulary = Faults(), None
    if joined and "test" in joined.files:
        known = {pair for s, file in joined.files.items() if s != "train" for pair in file.pair_ids}
        for kind, names in FILE_KINDS.items():
            with faults.noted():
                if path := find_tags(dataset.folder, kind):
                    covered = len(read_tags(path, names, known).of_pair)
                    report.lines.append(f"{path.name} covers {covered:,} pairs.")
    report.result["vectors"] = None
    with faults.noted():
        if (vectors := find_vectors(dataset.folder, None)) is None:
            report.problems.append(NO_VECTORS)
        elif joined and any(len(pairs) for split, pairs in joined.pairs.items() if split != "hard"):
            vocabulary, report.result["vectors"] = joined.vocabulary(vectors)
            report.lines.append(describe_vectors(report.result["vectors"]))
        else:
            check_vectors(vectors, dataset.layout.encoding)
    report.problems += faults.found.values()
    if joined and {"train", "dev"} <= joined.pairs.keys():
        report.problems += _unknown_words(joined, vocabulary)


def _is_there(dataset: Dataset, split: str) -> bool:
    try:
        return bool(dataset.find(split) or dataset.paths(split))
    except UserError:
        return True  # Reading it will say what is wrong.


def check_dataset(folder: Path, strict: bool) -> Output:
    """A file of pairs that cannot be read is an error. Anything else is a listed problem.

    With --strict, a problem that would stop a run is an error too.
    """
    faults, report, joined = Faults(), _Report(), None
    dataset = Dataset(folder)
    present = [split for split in SPLITS if _is_there(dataset, split)]
    if files := read_files(dataset, present or ["train"], faults):
        with faults.noted():
            joined = join_files(dataset, files)
            _describe_pairs(joined, report)
    for split in (split for split in SPLITS if present and split not in present):
        report.problems.append(NO_HARD if split == "hard" else no_file(dataset.folder, split))
    if dataset.folder.is_dir():
        _describe_tags_and_vectors(dataset, joined, report)
    if joined and not joined.task.images and next(iter(files.values())).is_snli:
        remedy = "`gte download flickr30k` says how to get SNLI's."
        report.problems.append(f"No pictures are here; {remedy}")
    if leaks := {k: n for k, n in report.result.get("shared_pairs", {}).items() if n}:
        report.problems.append(f"{describe_shared_pairs(leaks)} A model can learn those by heart.")
    for problem in report.problems:
        if strict and isinstance(problem, UserError):
            faults.add(problem)
    problems = [text for text in map(str, report.problems) if text not in faults.found]
    lines = [*report.lines, *(f"problem: {problem}" for problem in problems)]
    if faults.found and lines:
        note("\n".join(lines))
    faults.stop()
    return report.result | {"problems": problems}, "\n".join(lines)
