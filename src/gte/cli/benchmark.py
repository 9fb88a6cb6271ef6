"""What `gte check` and `gte audit-data` say of a benchmark's questions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gte.audit.dataset.blind_questions import BlindQuestions
from gte.audit.dataset.export import write_subset as write_pairs
from gte.audit.stored_answers import on_common_examples, read_answers
from gte.cli.output import Output
from gte.cli.swaps import require_empty
from gte.core.errors import UserError
from gte.core.files import replacing, write_json, write_text
from gte.core.stored.task import Task
from gte.data.benchmark.layout import Layout, take_columns
from gte.data.benchmark.reader import Benchmark, read_cells
from gte.data.benchmark.writer import write_subset
from gte.data.corpus.dataset import Dataset
from gte.data.join import refuse_other_examples
from gte.data.sources import Source
from gte.data.swaps import NO_IMAGE
from gte.data.tables.raw_table import SAMPLE_ROWS
from gte.report.blind_page import FLATTERS, blind_page, headline, questions_table
from gte.scoring.selection import Selection


def has_questions(path: Path, layout: Layout) -> bool:
    """A file of sentence pairs is a dataset, as a folder is."""
    first = None if layout.columns else SAMPLE_ROWS  # A named column may be in few of JSON's rows.
    return path.is_file() and not take_columns(read_cells(path, layout, first), layout).are_pairs


def describe_benchmark(source: Source) -> Output:
    examples = source.examples(needs_pictures=True)
    rows = examples.rows
    closed = rows[rows["choices"].astype(bool)]
    golds = {str(label): int(n) for label, n in closed["label"].value_counts().sort_index().items()}
    pictures = len({picture for own in rows["pictures"] for picture in own})
    result = {"n": len(rows), "images": pictures, "open": len(rows) - len(closed), "gold": golds}
    lines = [
        f"{len(rows):,} {examples.title}, on {pictures:,} pictures; {result['open']:,} are open."
    ]
    if golds:
        lines.append(f"Gold answers: {', '.join(f'{n:,} {label}' for label, n in golds.items())}.")
    lines.append(
        "To find the questions that need no picture, audit some models with `gte audit`, and give "
        "their folders to `gte audit-data --audits`."
    )
    return result | {"left_out": examples.unusable}, "\n".join(lines)


def clean_benchmark(
    selection: Selection, data: Path, folders: Sequence[Path], out: Path | None
) -> Output:
    if out:
        require_empty(out)
    names, audits = zip(*map(read_answers, folders), strict=True)
    if len(set(names)) < len(names):
        names = tuple(f"{name} ({n})" for n, name in enumerate(names, 1))
    split = audits[0].audit.split if data.is_dir() else None
    examples = replace(selection, split=split or "test").source(data).examples(needs_pictures=True)
    remarks = []
    for folder, name, audited in zip(folders, names, audits, strict=True):
        if NO_IMAGE not in audited.answered.by_condition or "random" not in audited.audit.swaps:
            remedy = "Audit a model that answers without one, or give `gte audit` --no-image."
            raise UserError("this audit has no answers without a picture.", remedy, folder)
        if not audited.answered.examples.rows["pair_id"].isin(examples.rows["pair_id"]).all():
            remedy = "Give `gte audit` this benchmark as --data, with the same --columns."
            raise UserError(f"this audit has questions that {data} lacks.", remedy, folder)
        refuse_other_examples(folder, audited.answered.examples, examples)
        if audited.audit.blind_solved and audited.audit.blind_solved.unrotated:
            remarks.append(
                f"The options were not rotated for {name}, so its lucky picks count too."
            )
    answers = on_common_examples(folders, audits, selection.partial)
    blind = BlindQuestions.of(dict(zip(names, answers, strict=True)))
    if unasked := len(examples) - len(blind.solved):
        remarks.append(
            f"The other {unasked:,} questions were not audited, and are not in the subset."
        )
    result, title = blind.as_json(), data.resolve().name
    lines = [headline(result, title), FLATTERS, *remarks]
    if out:
        with replacing(out.resolve()) as folder:
            write_text(folder / "README.md", blind_page(result, title, remarks))
            write_json(folder / "summary.json", result)
            write_text(folder / "blind_solved.csv", questions_table(examples, blind))
            subset = None
            if isinstance(examples, Benchmark) and len(blind.kept):
                subset = out / write_subset(examples, blind.kept, folder).name
            elif len(blind.kept):
                subset, task = out / "subset", Task(examples.labels, examples.has_premises)
                write_pairs(Dataset(data), task, blind.kept, lines[0], folder / subset.name)
        result["subset"] = subset and str(subset)
        lines.append(f"The report is {out / 'README.md'}, and the subset {subset or 'is empty'}.")
    return result, "\n".join(lines)
