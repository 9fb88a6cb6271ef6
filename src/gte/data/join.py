"""Joining a file's answers to the examples, by id or by text and never by position."""

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from gte.core.console import note
from gte.core.errors import UserError
from gte.core.errors import examples as listed
from gte.data.benchmark.options import letter_in
from gte.data.corpus.gold import hypotheses_by_id, letters, refuse_shifted_ids, shifted
from gte.data.examples import Examples, counted, each_example, with_tuples


def _text_keys(rows: pd.DataFrame, columns: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(map(letters, rows[column].tolist()) for column in columns), strict=True))


def _ids_by_text(path: Path, rows: pd.DataFrame, examples: Examples) -> list[str]:
    known = pd.concat([examples.rows, examples.others])  # Scored pairs come first.
    by_premise = examples.has_premises and "premise" in rows
    columns = ["premise", "hypothesis"] if by_premise else ["hypothesis"]
    if rows["shown"].any():  # It tells equal texts apart, unless the file shows foils.
        known = known.assign(shown=known["image_id"])
        with_image = [*columns, "shown"]
        if set(_text_keys(rows, with_image)) <= set(_text_keys(known, with_image)):
            columns = with_image
    by_label = "gold" in rows and bool((rows["gold"] != "").any())
    labels = known["label"].where(known["label"].isin(examples.labels if by_label else ()), "")
    candidates: dict[tuple[object, ...], list[str]] = defaultdict(list)
    for key, label, pair in zip(_text_keys(known, columns), labels, known["pair_id"], strict=True):
        candidates[key, label].append(pair)
    groups: dict[tuple[object, ...], list[int]] = defaultdict(list)
    claimed = rows["gold"].tolist() if by_label else [""] * len(rows)
    for position, (key, label) in enumerate(zip(_text_keys(rows, columns), claimed, strict=True)):
        groups[key, label].append(position)

    ids = [f'"{hypothesis}"' for hypothesis in rows["hypothesis"].tolist()]  # shown if unknown
    answers = rows["reply" if "reply" in rows else "prediction"].tolist()
    scored = set(examples.rows["pair_id"].tolist())
    for group, positions in groups.items():
        pairs = candidates.get(group, [])
        wanted = sum(pair in scored for pair in pairs)
        differ = len(pairs) > 1 and len({answers[position] for position in positions}) > 1
        if wanted and (differ or len(positions) < wanted):
            cause = f"pairs {listed(pairs)} have the same text, and this row could be any of them."
            remedy = "Add a pair_id column, to say which is which."
            raise UserError(cause, remedy, path, rows.index[positions[0]])
        for number, position in enumerate(positions if pairs else ()):
            ids[position] = pairs[min(number, len(pairs) - 1)]
    return ids


def _with_ids(path: Path, rows: pd.DataFrame, examples: Examples) -> pd.DataFrame:
    texts = hypotheses_by_id(examples.rows, examples.others) if examples.are_pairs else {}
    may_be_ids = "pair_id" not in rows and "id" in rows and rows["id"].isin(list(texts)).all()
    if may_be_ids and not shifted(rows["id"], rows["hypothesis"], texts).any():
        rows = rows.rename(columns={"id": "pair_id"})  # Otherwise it just numbers the rows.
    if "pair_id" not in rows:
        return rows.assign(pair_id=_ids_by_text(path, rows, examples))
    refuse_shifted_ids(path, rows, texts)
    return rows


def _refuse_other_ids(
    path: Path, ids: "pd.Series[str]", examples: Examples, partial: bool, run: str
) -> None:
    wanted = examples.rows["pair_id"]
    known = ids.isin(wanted) | ids.isin(examples.others["pair_id"])
    causes, remedies = [], []
    for kind, faulty, remedy in (
        ("unknown", ids[~known], "Check --data and --split, or delete the unknown rows."),
        ("repeated", ids[known & ids.duplicated()], "Keep one row for each, or add a seed column."),
    ):
        if len(faulty):
            places = listed((f"{name} (line {line})" for line, name in faulty.items()), 3)
            causes.append(f"{len(faulty):,} {kind}: {places}")
            remedies.append(remedy)
    missing = ~wanted.isin(ids)
    if missing.all() or (missing.any() and not partial):
        causes.append(f"{missing.sum():,} missing: {listed(wanted[missing], 3)}")
        if examples.has_picture.any() and not (missing & examples.has_picture).any():
            remedies.append("The missing ones have no image: pass --with-image to leave them out.")
        elif not missing.all():
            remedies.append("Predict the missing ones, or pass --partial to score the rest.")
    if causes:
        heading = f"the rows{run} do not match the {counted(len(examples), examples.title)}."
        remedy = " ".join(remedies) or "Check --data and --split."
        raise UserError("\n  ".join([heading, *causes]), remedy, path)


def _telling_words(*columns: "pd.Series[str]") -> list[list[set[str]]]:
    """Each text's words, without those in all of a column's texts, such as an instruction."""
    common: set[str] = set()
    every = []
    for texts in columns:
        bare = texts.str.casefold().str.replace(r"<image[^>]*>", " ", regex=True)
        every.append(words := [set(re.findall(r"\w+", text)) for text in bare])
        common |= set.intersection(*words) if texts.nunique() > 1 else set()
    return [[own - common for own in words] for words in every]


def _refuse_other_texts(path: Path, given: "pd.Series[str]", known: "pd.Series[str]") -> None:
    """A file may shorten a text or add to it, as harnesses do, but not change it."""
    if given.empty or (given.to_numpy() == known.to_numpy()).all():
        return
    words = _telling_words(given, known)
    differing = [
        (line, text, expected)
        for (line, text), expected, own, other in zip(given.items(), known, *words, strict=True)
        if not (own <= other or other <= own)
        and letters(text) not in letters(expected)
        and letters(expected) not in letters(text)
    ]
    if differing:
        line, text, expected = differing[0]
        raise UserError(
            f"{len(differing):,} rows have the id of one text and the words of another: "
            f"{text[:80]!r}, in place of {expected[:80]!r}.",
            "Use results for the same data. If these are, delete their column of that text.",
            path,
            int(str(line)),
        )


def as_shown(examples: Examples, rows: pd.DataFrame) -> pd.DataFrame:
    """The example of each answer, with the options and the gold letter as that answer saw them."""
    shown = examples.rows.set_index("pair_id").loc[rows["pair_id"]].reset_index()
    if "options" not in rows or not rows["options"].astype(bool).any():
        return shown
    orders = zip(each_example(shown), rows["options"], strict=True)
    moved = [(own, own._replace(options=options or own.options)) for own, options in orders]
    labels = [letter_in(seen, own, own.label) for own, seen in moved]
    return with_tuples(shown.assign(label=labels), options=(seen.options for _, seen in moved))


def _moved_options(given: object, known: tuple[str, ...]) -> tuple[str, ...]:
    if not isinstance(given, tuple) or given == known:
        return ()
    return given if sorted(given) == sorted(known) else ()


def _one_run(
    path: Path, rows: pd.DataFrame, examples: Examples, partial: bool, is_reordered: bool, run: str
) -> pd.DataFrame:
    rows = _with_ids(path, rows, examples)
    _refuse_other_ids(path, rows["pair_id"], examples, partial, run)
    unscored = examples.others[examples.others["pair_id"].isin(rows["pair_id"])]
    for why, count in unscored["why"].value_counts().items():
        note(f"{path}: leaving out {count:,} rows{run} {why}.")
    rows = rows[rows["pair_id"].isin(examples.rows["pair_id"])]
    known = as_shown(examples, rows[["pair_id"]])
    for column in {"hypothesis", "question"} & set(rows):
        _refuse_other_texts(path, rows[column], known["hypothesis"])
    remedy = "Check --data, and the order given to --labels."
    if "options" in rows:
        rows = with_tuples(rows, options=map(_moved_options, rows["options"], known["options"]))
        remedy = (
            "Use results for the same benchmark. Those with moved options go under --reordered."
        )
        if not is_reordered and (moved := rows["options"].astype(bool)).any():
            cause = (
                f"the options are in another order here, in {counted(moved.sum(), 'questions')}."
            )
            raise UserError(cause, remedy, path, rows.index[moved][0])
    if "gold" in rows:
        shown = as_shown(examples, rows).set_axis(rows.index)
        is_given = (rows["gold"].fillna("") != "") & shown["choices"].astype(bool)
        if (differs := is_given & (rows["gold"] != shown["label"])).any():
            cause = f"the gold label differs from the data's in {differs.sum():,} rows."
            raise UserError(cause, remedy, path, rows.index[differs][0])
    return rows


def join(
    path: Path, rows: pd.DataFrame, examples: Examples, partial: bool, is_reordered: bool = False
) -> pd.DataFrame:
    """The rows that answer an example, each with its pair_id, and its options if those moved.

    Each run must answer every example once. With `partial`, those that every run answers are kept.
    """
    runs = dict(list(rows.groupby("seed")))
    named = {seed: f" of seed {seed!s}" if len(runs) > 1 else "" for seed in runs}
    joined = pd.concat(
        _one_run(path, run, examples, partial, is_reordered, named[seed])
        for seed, run in runs.items()
    )
    joined = joined[joined.groupby("pair_id")["seed"].transform("size") == len(runs)]
    if joined.empty:
        raise UserError("no example is predicted under every seed.", "Check its seeds.", path)
    if (count := len(joined) // len(runs)) < len(examples):
        note(f"{path}: scoring {count:,} of the {len(examples):,} {examples.noun}.")
    return joined


def refuse_other_examples(path: Path, given: Examples, known: Examples) -> None:
    """The examples of `path` must be those of `known`, wherever both have an id."""
    rows = given.rows[given.rows["pair_id"].isin(known.rows["pair_id"])].set_index("line")
    expected = as_shown(known, rows[["pair_id"]]).set_axis(rows.index)
    are_texts = (rows["hypothesis"] != "") & (expected["hypothesis"] != "")
    _refuse_other_texts(path, rows["hypothesis"][are_texts], expected["hypothesis"][are_texts])
    are_seen = bool(given.has_picture.all() and known.has_picture.all())
    differs = rows["label"].str.casefold() != expected["label"].str.casefold()
    differs |= (rows["pictures"] != expected["pictures"]) & are_seen
    if differs.any():
        cause = f"{differs.sum():,} ids have another gold answer or picture here."
        raise UserError(cause, "Use audits of the same data.", path)
