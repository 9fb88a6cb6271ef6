"""The table of examples in which every reader of data ends.

A sentence pair and a benchmark's question are the same thing: text, pictures and a gold answer.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import pandas as pd

LETTERS = tuple(ascii_uppercase)


class Example(NamedTuple):
    """One row of the table. The first columns have the names that stored predictions use."""

    pair_id: str
    hypothesis: str  # or the question, without its options
    label: str  # the gold: one of `choices`, or the first of `accepted`
    choices: tuple[str, ...] = ()  # the possible labels, letters or words; none if it is open
    options: tuple[str, ...] = ()  # the text of each letter, where that is known
    accepted: tuple[str, ...] = ()  # the right answers to an open question
    premise: str = ""  # or the hint
    pictures: tuple[str, ...] = ()  # each one's SHA-256, or its name where the file is absent
    image_id: str = ""  # names them together; the same wherever `pictures` is, and "" if unknown
    group: str = ""  # shared by questions that were written as a pair or a set
    rotation_of: str = ""  # shared by copies with rotated options, which count as one question
    line: int = 0  # in its file

    @property
    def is_lettered(self) -> bool:
        return self.choices[:1] == LETTERS[:1]

    @property
    def listed_options(self) -> str:
        lettered = zip(LETTERS, self.options, strict=False)
        return "\n".join(f"{letter}. {option}" for letter, option in lettered if option)

    @property
    def with_options(self) -> str:
        return "\n".join(filter(None, [self.hypothesis, self.listed_options]))


def as_rows(examples: Iterable[Example]) -> pd.DataFrame:
    return pd.DataFrame(examples, columns=Example._fields)


def with_tuples(rows: pd.DataFrame, **columns: Iterable[Iterable[str]]) -> pd.DataFrame:
    """As `assign`, for columns that hold a tuple in each row."""
    cells = {name: list(map(tuple, column)) for name, column in columns.items()}
    return rows.assign(**{name: pd.Series(own, rows.index, object) for name, own in cells.items()})


def each_example(rows: pd.DataFrame) -> list[Example]:
    columns = (rows[name].tolist() for name in Example._fields)
    return list(map(Example._make, zip(*columns, strict=True)))


# From pictures' checksums and a folder, to a file for each. Those that are not files of their
# own are written into the folder, one at a time, so that they are never all in memory.
PictureFiles = Callable[[Iterable[str], Path], dict[str, Path]]


def counted(count: int, things: str) -> str:
    """As in "1 question of quiz.json". The first word of `things` is a plural in -s."""
    return re.sub(r"^(1 \w+)s\b", r"\1", f"{count:,} {things}")


@dataclass(frozen=True)
class Examples:
    source: Path  # the folder or the file
    rows: pd.DataFrame  # the columns of Example, indexed from 0; a sample also has `stratum`
    # Any column of the source, as text for each of `rows`. It refuses a name that is not there.
    column: Callable[[str], "pd.Series[str]"]
    column_names: tuple[str, ...] = ()
    picture_files: PictureFiles = lambda checksums, folder: {}  # An absent picture gets none.
    are_pairs: bool = False  # sentence pairs, and not questions
    split: str | None = None
    total: int = 0  # the examples that `rows` was drawn from
    # The source's other rows, which may have an answer that is not scored: pair_id, premise,
    # hypothesis, label, image_id, perhaps group, and `why`, as in "that have no gold label".
    others: pd.DataFrame = field(default_factory=lambda: as_rows([]).assign(why=""))
    unusable: int = 0  # those of `others` that have a fault, and that --partial left out
    ids_by_position: tuple[str, ...] = ()  # of every row of a file, for lmms-eval's doc_id
    image_ids: Mapping[str, str] = field(default_factory=dict)  # for each name of a picture
    numbering: tuple[str, ...] | None = None  # the labels that the source writes as 0, 1 and so on
    checksum: str = ""  # of the whole split, if the source is a folder
    notice: str = ""  # what the data says of itself, such as that it is synthetic

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Every label that some example could have."""
        kinds = dict.fromkeys(self.rows["choices"])
        return tuple(dict.fromkeys(label for choices in kinds for label in choices))

    @property
    def noun(self) -> str:
        return "pairs" if self.are_pairs else "questions"

    @property
    def title(self) -> str:
        """As in "pairs of test of data/demo"."""
        return " of ".join(filter(None, [self.noun, self.split, str(self.source)]))

    @property
    def has_premises(self) -> bool:
        return bool((self.rows["premise"] != "").any())

    @cached_property
    def pictures_of(self) -> dict[str, tuple[str, ...]]:
        """By image_id."""
        return dict(zip(self.rows["image_id"], self.rows["pictures"], strict=True))

    @cached_property
    def question_keys(self) -> "pd.Series[str]":
        """For each of `rows`, a name that only the rotations of one question share."""
        rotation_of = self.rows["rotation_of"]
        return rotation_of.where(rotation_of != "", "\n" + self.rows["pair_id"])

    @cached_property
    def group_sizes(self) -> "pd.Series[int]":
        """By group, its questions in the source, whether or not they were left out."""
        if "group_size" in self.rows:  # An audit's folder keeps this, and none of `others`.
            return self.rows.groupby("group")["group_size"].first()
        left_out = self.others.filter(["group", "pair_id"])
        every = pd.concat([self.rows[["group"]].assign(pair_id=self.question_keys), left_out])
        return every.groupby("group")["pair_id"].nunique()

    @cached_property
    def has_picture(self) -> "pd.Series[bool]":
        """Whether each example's picture was found, and so is known by its bytes."""
        return self.rows["pictures"].map("".join).str.fullmatch("([0-9a-f]{64})+")
