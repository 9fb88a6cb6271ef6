"""From a benchmark's file, or a file of results that holds its own gold, to examples."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from gte.core.console import note
from gte.core.errors import UserError, examples
from gte.data.benchmark.layout import Layout, Taken, missing, named, take_columns
from gte.data.benchmark.pictures import Pictures
from gte.data.benchmark.question_text import QuestionText
from gte.data.benchmark.stored_table import StoredTable
from gte.data.column_names import OWN_IMAGE, SHOWN_IMAGE
from gte.data.corpus.labels import NONE, in_order, read_labels, spelling
from gte.data.corpus.pair_file import content_ids, image_ids, numbered, text_ids, whole_ids
from gte.data.examples import Example, Examples, as_rows, each_example, with_tuples
from gte.data.sampling import Sampling
from gte.data.tables.raw_table import RawTable

__all__ = ["Benchmark", "Layout", "read_benchmark", "read_cells", "row_ids", "take_columns"]

MOST_QUESTIONS = 250_000  # VQAv2's validation split has 214,354.
_ROTATION_STEP = 1_000_000  # MMBench adds this to the index of each rotation.
_OTHERS = ["pair_id", "premise", "hypothesis", "label", "image_id", "group", "why"]


@dataclass(frozen=True, kw_only=True)
class Benchmark(Examples):
    """With what it takes to write the file again."""

    text: QuestionText
    pictures: Pictures


def read_cells(path: Path, layout: Layout = Layout(), first: int | None = None) -> RawTable:
    """Every column that holds no pictures, as text, under the file's own names and by line."""
    return StoredTable(path, layout.columns.values(), first=first).text


def _column(table: RawTable, name: str) -> "pd.Series[str]":
    """Empty where the file has no such text."""
    return table.cells[name] if name in table.cells else pd.Series("", table.cells.index, "str")


def _picture_names(table: RawTable, taken: Taken) -> "pd.Series[str]":
    """Of pairs, as a dataset's folder has them."""
    if taken.images:
        return image_ids(_column(table, taken.images[-1]))
    return text_ids(_column(table, taken.hint or taken.question))


def row_ids(table: RawTable, layout: Layout = Layout()) -> "pd.Series[str]":
    """By line. Without ids, a question has its position from 0, and a pair a hash of its text."""
    taken = take_columns(table, layout)
    question = _column(table, taken.question)
    if not taken.id and taken.are_pairs:
        pairs = {"premise": _column(table, taken.hint), "hypothesis": question}
        return content_ids(pd.DataFrame(pairs | {"image_id": _picture_names(table, taken)}))
    if not taken.id:
        return pd.Series(range(len(table.cells)), table.cells.index).astype("str")
    ids = whole_ids(table.cells[taken.id])
    remedy = "Give each question one row and its own id, or name another with --columns id=COLUMN."
    table.refuse(ids == "", taken.id, f"{taken.id} is empty.", remedy)
    repeats = pd.concat([ids, question], axis=1).duplicated()
    table.refuse(repeats, taken.id, f"{taken.id} {{}} is repeated.", remedy)
    # MME gives one id to both questions on a picture. Their texts tell them apart in any order.
    return numbered(ids[question.sort_values(kind="stable").index])[ids.index]


def _without_faults(
    rows: Iterable[Example], read: Callable[[Example], Example], path: Path, partial: bool
) -> tuple[pd.DataFrame, list[Example]]:
    """The rows as `read` gives them, and those that it refuses and `partial` leaves out."""
    kept, faults = [], []
    for row in rows:
        try:
            kept.append(read(row))
        except UserError as error:
            faults.append((row, error.with_traceback(None)))
    if faults and not (partial and kept):
        row, fault = faults[0]
        more = f" {len(faults):,} rows have a fault." if len(faults) > 1 else ""
        either = f"{fault.remedy.rstrip('.')}, or pass --partial to leave such rows out."
        raise UserError(fault.cause + more, either if kept else fault.remedy, path, row.line)
    lines = defaultdict(list)
    for row, fault in faults:
        lines[re.sub(r'(?s)".*" ', "", fault.cause)].append(row.line)
    for cause, where in lines.items():
        note(f"{path}: leaving out {len(where):,} rows (line {examples(where)}): {cause}")
    return as_rows(kept), [row for row, _ in faults]


def _pairs(text: QuestionText, rows: list[Example]) -> list[Example]:
    """With their labels as a dataset's folder spells them."""
    if not text.golds:
        return rows
    gold = text.golds[0]
    labels = read_labels(gold.as_labels, gold.classes)
    choices = in_order(set(labels) - {NONE})
    return [row._replace(label=x, choices=choices) for row, x in zip(rows, labels, strict=True)]


def _groups(rows: pd.DataFrame, table: RawTable, taken: Taken) -> pd.DataFrame:
    """`rows` with `group` and `rotation_of`."""
    shared = _column(table, taken.group or taken.id)[rows["line"]].reset_index(drop=True)
    group = shared if taken.group else shared.where(shared.duplicated(keep=False), "")
    if not taken.group and (count := (group != "").sum()):
        note(f"{table.path}: {count:,} questions share their {taken.id}, and so form groups.")
    lettered = rows[rows["pair_id"].str.fullmatch(r"[0-9]{1,15}") & rows["options"].astype(bool)]
    first = (lettered["pair_id"].astype("int64") % _ROTATION_STEP).astype("str")
    options = lettered["options"].map(lambda texts: frozenset(texts) - {""})
    is_copy = pd.concat([first, lettered["hypothesis"], options], axis=1).duplicated(keep=False)
    return rows.assign(group=group, rotation_of=first[is_copy].reindex(rows.index, fill_value=""))


def _with_pictures(row: Example, text: QuestionText, pictures: Pictures) -> Example:
    slots = pictures.slots(row.line)
    own, shown = (text.text(row.line, name) for name in (OWN_IMAGE, SHOWN_IMAGE))
    is_absent = not slots or any(slot.name and not slot.file for slot in slots)
    if not text.to_ask and own and (is_absent or own != shown):
        return row._replace(pictures=tuple(own.split("+")), image_id=own)
    if is_absent:
        names = tuple(slot.name for slot in slots)
        return row._replace(pictures=names, image_id="+".join(names))
    checksums = tuple(pictures.checksum(slot, decode=text.to_ask) for slot in slots)
    image_id = own if own and own == shown else "+".join(pictures.id_of[x] for x in checksums)
    return row._replace(pictures=checksums, image_id=image_id)


def _as_in_a_folder(rows: pd.DataFrame, names: "pd.Series[str]") -> pd.DataFrame:
    """A pair's picture goes by its name, and copies of it by the first of their names."""
    is_absent = rows["pictures"].map("+".join) == rows["image_id"]
    pictures = [
        (name,) if absent and own else own
        for name, own, absent in zip(names, rows["pictures"], is_absent, strict=True)
    ]
    first = names.groupby(rows["image_id"].mask(is_absent, names)).transform("min")
    return rows.assign(pictures=pd.Series(pictures), image_id=first)


def read_benchmark(
    path: Path,
    layout: Layout = Layout(),
    partial: bool = False,
    sampling: Sampling = Sampling(),
    needs_pictures: bool = True,
    needs_gold: bool = True,
) -> Benchmark:
    """Only the sample's pictures are read.

    Without `needs_pictures`, the file need only be good enough to score: absent pictures go by
    their names, and the questions may lack their text or options.
    """
    stored = StoredTable(path, layout.columns.values(), MOST_QUESTIONS)
    table, taken = stored.text, take_columns(stored.text, layout)
    for key, name, is_needed in (
        ("question", taken.question, needs_pictures),
        ("answer", taken.answers, needs_gold),
        ("image", taken.images, needs_pictures),
    ):
        if is_needed and not name:
            raise missing(table, key)
    text = QuestionText(stored, taken, needs_pictures, layout.columns.get("options") == "")
    note(f"{path}: reading the columns {taken}.")
    ids = dict(zip(stored.lines, row_ids(table, layout).tolist(), strict=True))
    pictures = Pictures(stored, taken.images, layout, ids)

    def read(row: Example) -> Example:
        if needs_pictures:
            if not text.text(row.line, taken.question):
                raise UserError(f"{taken.question} is empty.", "Fill it in.")
            pictures.require(row.line)
        return row if taken.are_pairs else text.example(row)

    every = [
        Example(pair_id, text.wording[line], "", premise=text.text(line, taken.hint), line=line)
        for line, pair_id in ids.items()
    ]
    every = _pairs(text, every) if taken.are_pairs else every
    unlabelled = [row for row in every if row.label == NONE]
    if len(unlabelled) == len(every):
        raise UserError("no pair has a gold label.", "Use a split whose labels are given.", path)
    usable, faulty = _without_faults((x for x in every if x.label != NONE), read, path, partial)
    drawn = sampling.draw(_groups(usable, table, taken))
    rows, unreadable = _without_faults(
        each_example(drawn), lambda row: _with_pictures(row, text, pictures), path, partial
    )
    is_absent = rows["pictures"].map("+".join) == rows["image_id"]
    absent = set(rows["image_id"]) - {""}
    if len(absent) == 1 < len(rows) and is_absent.all() and not taken.are_pairs:
        # ScienceQA calls each image.png, in a folder of its own. They are not one picture.
        note(f"{path}: every image is named {absent.pop()}, and none was found; see --images.")
        rows = with_tuples(rows.assign(image_id=""), pictures=[()] * len(rows))
    if "stratum" in drawn:
        rows["stratum"] = rows["line"].map(drawn.set_index("line")["stratum"])

    names = _picture_names(table, taken)[rows["line"]].reset_index(drop=True)
    is_named = names.ne("").all() and len(taken.images) < 2 and OWN_IMAGE not in table.cells
    if taken.are_pairs and is_named:
        rows = _as_in_a_folder(rows, names)

    def column(name: str) -> "pd.Series[str]":
        text_only = replace(table, names=list(table.cells.columns))
        return table.cells[named(text_only, name)][rows["line"]].reset_index(drop=True)

    shared = _column(table, taken.group or taken.id)
    faulty = [*faulty, *unreadable]
    others = [row._replace(group=shared[row.line]) for row in (*unlabelled, *faulty)]
    why = ["that have no gold label"] * len(unlabelled) + ["that have a fault"] * len(faulty)
    id_of = dict(zip(names, rows["image_id"], strict=True)) if is_named and taken.images else {}
    classes = text.golds[0].classes.values() if text.golds and taken.are_pairs else ()
    return Benchmark(
        source=path,
        rows=rows,
        column=column,
        column_names=tuple(table.cells.columns),
        picture_files=pictures.files,
        are_pairs=taken.are_pairs,
        total=len(usable) - len(unreadable),
        others=as_rows(others).assign(why=why)[_OTHERS],
        unusable=len(faulty),
        ids_by_position=tuple(ids.values()),
        image_ids=id_of,
        numbering=tuple(map(spelling, classes)) or None,
        text=text,
        pictures=pictures,
    )
