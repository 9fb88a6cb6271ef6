"""A column of gold answers, and how it names each question's right option."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gte.core.errors import UserError
from gte.data.benchmark.stored_table import StoredTable, as_list, as_text
from gte.data.corpus.labels import stored_names
from gte.data.examples import LETTERS

LETTER = re.compile(r"\(?([A-Za-z])[).]?")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def _accepted(cell: Any) -> tuple[str, ...]:
    """A list gives several right answers. Text such as "[2017, 2023]" is one answer."""
    items = as_list(cell)
    if isinstance(cell, str) and not all(isinstance(item, str) for item in items):
        items = [cell]
    # VQA has an object for each annotator.
    texts = (as_text(item.get("answer") if isinstance(item, dict) else item) for item in items)
    return tuple(dict.fromkeys(text for text in texts if text not in ("", "nan")))


def place_of_text(gold: str, options: tuple[str, ...]) -> int | None:
    if gold in options:
        return options.index(gold)
    lettered = [(f"{x}. {o}", f"({x}) {o}", f"{x}: {o}", o) for x, o in zip(LETTERS, options)]  # noqa: B905
    places = [place for place, forms in enumerate(lettered) if folded(gold) in map(folded, forms)]
    return places[0] if len(places) == 1 else None


class GoldColumn:
    def __init__(
        self, table: StoredTable, name: str, options: Mapping[int, tuple[str, ...]]
    ) -> None:
        self.table, self.name, self.options = table, name, options
        cells = table.text.cells[name]
        self.as_labels = replace(table.text, cells=cells.to_frame("label"))
        # What Hugging Face's metadata says that the numbers mean
        self.classes = stored_names(self.as_labels, name)
        self.accepted = {
            line: _accepted(self.classes.get(text) if self.classes else table.cell(line, name))
            for line, text in zip(table.lines, cells.tolist(), strict=True)
        }
        self.form = self._form()

    def text(self, line: int) -> str:
        return "".join(self.accepted[line][:1])

    def _form(self) -> str | int:
        """How the answers name options: by "letter", by "text", or by numbers from 0 or 1."""
        rows = [(self.text(line), o) for line, o in self.options.items() if o and self.text(line)]
        texts = sum(place_of_text(gold, options) is not None for gold, options in rows)
        if sum(gold.isdecimal() and len(gold) < 3 for gold, _ in rows) <= 0.9 * len(rows):
            letters = sum(bool(LETTER.fullmatch(gold)) for gold, _ in rows)
            return "text" if texts > letters else "letter"
        numbers = [(int(gold[:9]), options) for gold, options in rows if gold.isdecimal()]
        starts = [s for s in (0, 1) if all(0 <= n - s < len(options) for n, options in numbers)]
        if texts == len(rows):
            if all(options[n - s] == str(n) for s in starts for n, options in numbers):
                return "text"
            cause = "be the options' texts or their places"
        elif len(starts) == 1:
            return starts[0]
        elif not starts and texts > 0.9 * len(rows):
            return "text"
        else:
            cause = "count the options from 0 or from 1"
        cause = f"the answers in {self.name} are numbers, and could {cause}."
        raise UserError(cause, "Write each answer as its option's letter.", self.table.path)

    def place(self, line: int) -> int | None:
        """Of the right option, from 0. A letter or a number may point past the last."""
        gold = self.text(line)
        if isinstance(self.form, int) and gold.isdecimal():
            return int(gold[:9]) - self.form
        if self.form == "letter" and (letter := LETTER.fullmatch(gold)):
            return LETTERS.index(letter[1].upper())
        return place_of_text(gold, self.options[line])

    def agrees_with(self, other: "GoldColumn", line: int) -> bool:
        ours, theirs = (set(map(folded, column.accepted[line])) for column in (self, other))
        if ours and theirs and self.options[line] and self.place(line) is not None:
            return self.place(line) == other.place(line)
        return not ours or not theirs or bool(ours & theirs)

    def cell_for(self, line: int, letter: str) -> Any:
        """The cell, of the same kind, once the right option has moved to `letter`."""
        cell, gold = self.table.cell(line, self.name), self.text(line)
        if isinstance(self.form, int) and gold.isdecimal():
            gold = str(LETTERS.index(letter) + self.form)
        elif self.form == "letter" and LETTER.fullmatch(gold):
            gold = re.sub("[A-Za-z]", letter.lower() if gold.islower() else letter, gold)
        elif gold and folded(gold) not in map(folded, self.options[line]):  # as in "B. a tent"
            gold = re.sub("[A-Za-z]", letter, gold, count=1)
        else:
            return cell
        if self.classes:
            if gold not in self.classes.values():
                cause = f"the answer's classes lack {gold}, so the options cannot move."
                raise UserError(cause, "Name a class for each option.", self.table.path, line)
            return list(self.classes.values()).index(gold)
        return [type(cell[0])(gold)] if isinstance(cell, list) else type(cell)(gold)
