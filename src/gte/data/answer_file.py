"""Reading a file of anyone's answers: labels, probabilities, or replies and a harness's marks."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from gte.core.console import note
from gte.core.errors import UserError
from gte.core.errors import examples as listed
from gte.core.schema import RARER_SPLIT_NAMES, SPLIT_NAMES
from gte.core.stored.records import check_version
from gte.data import column_names as known
from gte.data.answers import CUT_OFF, score_column
from gte.data.benchmark.layout import Layout, missing, named, take_columns
from gte.data.benchmark.options import split_options
from gte.data.benchmark.reader import read_benchmark, read_cells, row_ids
from gte.data.benchmark.stored_table import as_list, as_text
from gte.data.corpus.authors_files import read_authors_file
from gte.data.corpus.pair_file import image_ids, whole_ids
from gte.data.examples import Examples
from gte.data.prediction_file import Coding, label_answers, label_columns, two_way_labels
from gte.data.tables.raw_table import Columns, RawTable, choose_columns, plain
from gte.data.tables.structured import from_records
from gte.data.tables.tables import read_table

Predictions = Path | str | pd.DataFrame
OUR_READING = "replies"  # as a value of --marks

_LONGEST_CELL = 32_767  # characters, at which a workbook cuts a reply short
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_FOR_ALL = {
    "pair_id": known.PAIR_ID,
    "reply": known.REPLY,
    "mark": known.MARK,
    "own": (known.OWN_IMAGE,),
    "shown": (known.SHOWN_IMAGE,),
}
_FOR_PAIRS = {
    "id": ("id", "uid", "idx", "test_id"),
    "position": ("doc_id",),
    "premise": ("premise", *known.PREMISE),
    "hypothesis": ("hypothesis", *known.HYPOTHESIS),
    "image": ("image_id", *known.IMAGE),
    "split": ("split",),
    "seed": ("seed",),
}


@dataclass(frozen=True)
class AnswerFile:
    path: Path
    # By line: seed; pair_id or the sentences; a prediction or a reply; perhaps gold, shown, mark,
    # scores, and the options if the file lists them.
    rows: pd.DataFrame
    marks_from: str | None = None  # its own column of marks
    states_shown: bool = False  # `gte swaps` wrote what each row shows
    # If the predictions were read from `label`: the columns that might hold the real ones.
    unread_columns: list[str] | None = None

    @property
    def has_scores(self) -> bool:
        return any(name.startswith(score_column("")) for name in self.rows.columns)


class _Results:
    """Its rows get the ids, the texts and the gold that the same file would have as a benchmark."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self.whole = whole = read_cells(path, layout)
        # --columns describes the data, and a file of results may have only some of those columns.
        names = {plain(part) for name in whole.names for part in (name, name.rpartition(".")[2])}
        shared = {key: name for key, name in layout.columns.items() if plain(name) in names | {""}}
        if "prediction" in shared and shared.get("answer") == shared["prediction"]:
            del shared["answer"]
        self.layout = Layout(shared | {"image": "", "group": ""})
        self.taken = take_columns(whole, self.layout)

    def read(self, columns: Columns) -> RawTable:
        whole, taken = self.whole, self.taken
        names = [x for x in whole.cells.columns if x not in (taken.question, *taken.answers)]
        # In LLaVA's files of answers, `text` is the reply.
        places = choose_columns(names, {**columns, "reply": (*known.REPLY, "text")}, whole.path)
        cells = {key: whole.cells[names[place]] for key, place in places.items()}
        if taken.question:
            cells["question"] = whole.cells[taken.question]
        if taken.id:
            cells["position" if taken.id == "doc_id" else "pair_id"] = row_ids(whole, self.layout)
        return replace(whole, cells=pd.DataFrame(cells, whole.cells.index))

    def gold(self, partial: bool) -> pd.DataFrame:
        """By line, the gold and the options of the questions."""
        rows = read_benchmark(self.whole.path, self.layout, partial, needs_pictures=False).rows
        gold = rows["label"].where(rows["choices"].astype(bool), "")
        return rows.assign(gold=gold).set_index("line")[["gold", "options"]]


def _read(source: Predictions, columns: Columns) -> RawTable:
    if isinstance(source, pd.DataFrame):  # A row's line is its place in the frame, from 1.
        path = Path(str(source.attrs.get("source", "the data frame")))
        frame = source.reset_index(drop=source.index.name is None).rename(columns=str)
        return from_records(path, enumerate(frame.to_dict("records"), 1), columns)
    return read_authors_file(Path(source)) or read_table(Path(source), columns)


def _of_split(table: RawTable, split: str) -> RawTable:
    if "split" not in table.cells:
        if split.endswith("_foil"):
            note(f"{table.path} names no split; its rows are taken to be made with foil images.")
        return table
    names = table.cells["split"].str.lower().replace(RARER_SPLIT_NAMES | SPLIT_NAMES)
    whole, part = split.replace("hard", "test"), split.replace("test", "hard")
    keep = names == (split if (names == split).any() else whole)
    if split == whole and keep.any():  # A file may list each pair once, as either hard or test.
        keys = (["pair_id"], ["premise", "hypothesis"], ["id"])
        key = next((key for key in keys if set(key) <= set(table.cells)), [])
        pairs = table.cells.filter([*key, "seed"])
        if not pairs[keep | (names == part)].duplicated().any():
            keep |= names == part
    if keep.any():
        return replace(table, cells=table.cells[keep])
    cause = f"no rows of the {split} split."
    raise UserError(cause, f"It has: {listed(names.unique(), 8)}.", table.path)


def _by_question(rows: pd.DataFrame, examples: Examples) -> pd.DataFrame:
    """Their texts join them. A few equal texts go by their order, if all rows are in the data's."""
    texts = [split_options(text)[0] for text in rows["question"]]
    if texts == examples.rows["hypothesis"].tolist() and 2 * len(set(texts)) > len(texts):
        return rows.assign(pair_id=examples.rows["pair_id"].tolist())
    return rows.assign(hypothesis=texts)


def _keys(table: RawTable, examples: Examples) -> pd.DataFrame:
    """The columns that say which example a row is."""
    cells = table.cells
    rows = cells.filter(["pair_id", "id", "premise", "hypothesis", "question"])
    sentences = {"premise", "hypothesis"} if examples.has_premises else {"hypothesis"}
    if "pair_id" not in rows and "position" in cells:  # lmms-eval's doc_id
        id_at = {str(place): pair_id for place, pair_id in enumerate(examples.ids_by_position)}
        # Examples that come from such a file have those ids already, and are in no fixed order.
        is_own = examples.source == table.path or {"doc_id", "target"} <= set(examples.column_names)
        ids = [place if is_own else id_at.get(place, f"at {place}") for place in cells["position"]]
        return rows.assign(pair_id=ids)
    if "pair_id" not in rows and not sentences <= set(rows):
        if examples.source == table.path:
            return rows.assign(pair_id=examples.ids_by_position)
        if "question" in rows:
            return _by_question(rows, examples)
        if "id" not in rows:
            noun = "pair" if examples.are_pairs else "question"
            cause = f"nothing says which {noun} a row is; it has {listed(table.names, 12)}."
            remedy = "Add a pair_id column, or premise and hypothesis."
            remedy = remedy if examples.are_pairs else "Name the ids with --columns id=COLUMN."
            raise UserError(cause, remedy, table.path)
        rows = rows.rename(columns={"id": "pair_id"})
    if "pair_id" in rows:
        column = "pair_id" if "pair_id" in cells else "id"
        table.refuse(rows["pair_id"] == "", column, "the pair id is empty.", "Fill it in.")
        # An apostrophe keeps a spreadsheet from running an id as a formula.
        rows["pair_id"] = whole_ids(rows["pair_id"]).str.replace(r"^'([=+@-])", r"\1", regex=True)
    return rows


def _shown(cells: pd.DataFrame, ids: "pd.Series[str]", examples: Examples) -> "pd.Series[str]":
    """Under the names that the examples give their pictures."""
    if "shown" in cells and "own" in cells:
        own_ids = ids.map(examples.rows.set_index("pair_id")["image_id"])
        names = dict(zip(cells["own"][own_ids.notna()], own_ids.dropna(), strict=True))
        return cells["shown"].map(lambda name: names.get(name, name))
    shown = image_ids(cells["image"]) if "image" in cells else pd.Series("", cells.index, "str")
    return shown.map(lambda name: examples.image_ids.get(name, name))


def _is_free_text(cells: pd.DataFrame, examples: Examples, order: Sequence[str] | None) -> bool:
    if "prediction" not in cells:
        return "reply" in cells or (not examples.are_pairs and "mark" in cells)
    answers = pd.Series(cells["prediction"].unique(), dtype="str")
    if examples.are_pairs:  # A mistyped label is refused, and does not pass as an unparsed reply.
        return bool(answers.str.contains(r"\s\S+\s|\w[.!]$").any())
    is_numbered = answers.str.fullmatch(r"\d*\.?\d+").all() and examples.rows["choices"].all()
    return not (is_numbered and (order or examples.labels == ("no", "yes")))


def _one_reply(cell: str) -> str | None:
    """A harness may keep it in a list. None if the list holds several."""
    if not cell.startswith(('["', "[[")):
        return cell
    try:
        replies = json.loads(cell)
    except ValueError:
        return cell
    return _one_reply(as_text(replies[0])) if len(as_list(replies)) == 1 else None


def _name_of(column: str, table: RawTable, wanted: Columns) -> str:
    places = choose_columns(table.names, {column: (*wanted[column], "text")}, table.path)
    return table.names[places[column]]


def _replies(table: RawTable, wanted: Columns) -> pd.DataFrame:
    column = "prediction" if "prediction" in table.cells else "reply"
    if column not in table.cells:
        return pd.DataFrame({"reply": ""}, table.cells.index)
    if table.path.is_file():
        note(f"{table.path}: the replies are in {_name_of(column, table, wanted)}.")
    replies = table.cells[column]
    if replies[replies != ""].str.startswith("[").mean() > 0.5:  # Else a model wrote that list.
        replies = replies.map(_one_reply)
    remedy = "Run a task that generates its answer (generate_until), with one reply each."
    table.refuse(replies.isna(), column, "{} is several values, and not one reply.", remedy)
    is_cut = replies.str.len().between(_LONGEST_CELL - 2, _LONGEST_CELL)  # less trimmed spaces
    if is_cut.any():
        note(
            f"{table.path}: a workbook cut {is_cut.sum():,} replies at {_LONGEST_CELL:,} "
            "characters, so they name no answer. Have the harness write TSV or JSON."
        )
    return pd.DataFrame({"reply": replies, "failure": is_cut.map({True: CUT_OFF, False: ""})})


def _marks(table: RawTable, is_asked_for: bool) -> "pd.Series[float] | None":
    cells = table.cells["mark"].str.lower()
    marks = pd.to_numeric(cells.replace(_TRUTH).str.replace(",", "."), errors="coerce")
    is_mark = marks.between(0, 1)
    if not is_asked_for and not is_mark[cells != ""].mean() > 0.5:
        return None  # The column only has that name.
    remedy = f"Correct it, or pass --marks {OUR_READING} to have the replies read here."
    table.refuse(~is_mark, "mark", "the mark {} is not a number from 0 to 1.", remedy)
    return marks.astype(float)


def _wanted(examples: Examples) -> Columns:
    labels = examples.labels
    wanted = {**label_columns([*labels, *two_way_labels(labels)]), **_FOR_ALL}
    if examples.are_pairs:
        return wanted | _FOR_PAIRS
    # A column named A holds an option, and not its probability.
    return wanted | {column: wanted[column][1:] for column in map(score_column, labels)}


def read_answer_file(
    source: Predictions,
    examples: Examples,
    split: str = "test",
    order: Sequence[str] | None = None,
    layout: Layout = Layout(),
    marks: str | None = None,
    partial: bool = False,
) -> AnswerFile:
    """`order` names the labels that the numbers from 0 up stand for. `marks` is --marks."""
    labels, wanted, results = examples.labels, _wanted(examples), None
    if not isinstance(source, pd.DataFrame):
        check_version(Path(source))
        results = None if examples.are_pairs else _Results(Path(source), layout)
    read = results.read if results else lambda columns: _read(source, columns)
    table = read(wanted)
    mark_column = None if marks == OUR_READING else marks
    given = {"prediction": layout.columns.get("prediction"), "mark": mark_column}
    if chosen := {key: (named(table, name),) for key, name in given.items() if name}:
        wanted = {**wanted, **chosen}
        table = read(wanted)
    run_count = table.cells["seed"].nunique() if "seed" in table.cells else 1
    if examples.split or len(table.cells) > run_count * len(examples.ids_by_position):
        table = _of_split(table, split)

    cells, marks_from, unread = table.cells, None, None
    if _is_free_text(cells, examples, order):
        rows = _replies(table, wanted)
        if "gold" in cells and examples.are_pairs:
            rows["gold"] = Coding.of(labels, order).names(cells["gold"])
    elif not examples.are_pairs and not cells.filter(regex="^(p:|pred|prob)").size:
        raise missing(table, "prediction")
    else:
        rows, unread = label_answers(table, wanted, read, labels, order)
    may_be_marked = "mark" in cells and marks != OUR_READING and (marks or "reply" in rows)
    if may_be_marked and (own_marks := _marks(table, bool(marks))) is not None:
        rows["mark"] = own_marks
        marks_from = _name_of("mark", table, wanted)
    if "reply" in rows and not marks_from and not {"prediction", "reply"} & set(cells):
        raise missing(table, "prediction")
    if results and results.taken.answers and examples.source != table.path:
        rows = rows.join(results.gold(partial))

    rows = pd.concat([_keys(table, examples), rows], axis=1).assign(seed=cells.get("seed", ""))
    rows["shown"] = _shown(cells, rows.get("pair_id", rows["seed"]), examples)
    return AnswerFile(table.path, rows, marks_from, "shown" in cells, unread)
