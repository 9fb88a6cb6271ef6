"""Tags on sentence pairs, and the authors' file format for them."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from gte.core.errors import UserError, examples
from gte.core.files import write_text
from gte.data.column_names import PAIR_ID
from gte.data.tables.raw_table import plain
from gte.data.tables.tables import read_table
from gte.data.tables.text import checksum

AUTOMATIC = (
    "DIFF_TENSE",
    "QUANTIFIER",
    "PRONOUN",
    "SYNONYM",
    "ANTONYM",
    "SUPERLATIVE",
    "LONG",
    "BARE_NP",
    "NEGATION",
)
PHENOMENA = {
    "Paraphrase": "P and H entail each other.",
    "Generalisation": "H is a more general statement of P.",
    "Entity": "P and H name different things, or give one thing properties that clash.",
    "Verb": "P and H name actions that exclude each other.",
    "Insertion": "H adds a detail or a judgement that P lacks.",
    "Unrelated": "P and H have nothing to do with each other.",
    "Quantifier": "A sentence has a number or a quantifier.",
    "World_knowledge": "The relation rests on common knowledge.",
    "Voice": "One sentence is the other's passive.",
    "Swap": "Subject and object trade places.",
}
INCORRECT = "Incorrect"  # The gold label is wrong for the two sentences.
IMAGE_MISMATCH = "Image_mismatch"  # It is right for them, and wrong once the image is seen.
IMAGE_ONLY = "Image_only"  # Only the picture decides the label: the demo's control.
JUDGEMENTS = (INCORRECT, IMAGE_MISMATCH)
MANUAL = (*PHENOMENA, *JUDGEMENTS)
FILE_KINDS = {"auto": AUTOMATIC, "manual": MANUAL, "hurt": MANUAL}  # and the tags expected in each


def title_of_tag(tag: str) -> str:
    words = tag.replace("_", " ")
    return words.title().replace("Np", "NP") if tag.isupper() else words


@dataclass(frozen=True)
class Tags:
    source: str
    of_pair: dict[str, list[str]]  # A pair that is absent was not looked at.
    not_computed: dict[str, str] = field(default_factory=dict)  # each with cause and remedy
    sha256: str | None = None  # of the file

    def names(self) -> set[str]:
        return {tag for tags in self.of_pair.values() for tag in tags}

    def why_not_computed(self) -> list[str]:
        """A line for each cause."""
        tags_of: dict[str, list[str]] = {}
        for tag, reason in self.not_computed.items():
            tags_of.setdefault(reason, []).append(title_of_tag(tag))
        return [f"Not computed: {', '.join(tags)}. {reason}" for reason, tags in tags_of.items()]

    def covers(self, pair_ids: Iterable[str]) -> np.ndarray:
        return np.array([pair in self.of_pair for pair in pair_ids], dtype=bool)

    def having(self, tag: str, pair_ids: Iterable[str]) -> np.ndarray:
        return np.array([tag in self.of_pair.get(pair, ()) for pair in pair_ids], dtype=bool)


def split_tags(cell: str, spellings: dict[str, str]) -> list[str]:
    """A cell's tags. `spellings` maps plain names to the spelling to use, and learns new ones."""
    tags = []
    for part in re.split(r"[,;|\n]", cell):
        words = re.sub(r"""[\[\]"']""", "", part).split()
        if plain("".join(words)) in spellings or not all(plain(w) in spellings for w in words):
            words = ["_".join(words)]  # one name, not several known ones with spaces between
        tags += [spellings.setdefault(plain(word), word) for word in words if plain(word)]
    return list(dict.fromkeys(tags))


def spellings_of(names: Iterable[str]) -> dict[str, str]:
    spellings = {plain(name): name for name in names}
    if "generalisation" in spellings:
        spellings["generalization"] = spellings["generalisation"]
    return spellings


def read_tags(path: Path, names: Iterable[str], known_pairs: Collection[str]) -> Tags:
    """`names` gives the spelling of the expected tags; others are kept as written."""
    table = read_table(path, {"pair_id": PAIR_ID, "tags": ("tags", "tag")})
    table.require("pair_id", "tags")
    ids = table.cells["pair_id"]
    table.refuse(ids == "", "pair_id", "the pair id is empty.", "Fill it in, or delete the row.")
    table.refuse(ids.duplicated(), "pair_id", "pair {} is repeated.", "Give each pair one row.")
    if unknown := ids[~ids.isin(list(known_pairs))].to_dict():
        raise UserError(
            f"{len(unknown):,} tagged pairs are not in the dataset: {examples(unknown.values())}.",
            "Use the pair ids of the dataset's files, or delete these rows.",
            path,
            int(str(next(iter(unknown)))),
        )
    spellings = spellings_of(names)
    cells = zip(ids.tolist(), table.cells["tags"].tolist(), strict=True)
    of_pair = {pair: split_tags(cell, spellings) for pair, cell in cells}
    return Tags(path.name, of_pair, sha256=checksum(path))


def write_tags(of_pair: Mapping[str, Iterable[str]], path: Path) -> None:
    table = pd.DataFrame({"pairID": list(of_pair), "tags": map(",".join, of_pair.values())})
    write_text(path, table.to_csv(sep="\t", index=False, lineterminator="\n"))
