"""The text of a benchmark's questions: their wording, options and gold answers."""

import re
from functools import cached_property

from gte.core.errors import UserError
from gte.data.benchmark.gold_column import LETTER, GoldColumn, folded, place_of_text
from gte.data.benchmark.layout import Taken
from gte.data.benchmark.options import split_options
from gte.data.benchmark.stored_table import StoredTable, as_list, as_text
from gte.data.corpus.labels import MOST_LABELS, spelling
from gte.data.examples import LETTERS, Example

_TWO_WORDS = (("no", "yes"), ("false", "true"))
_MOST_UNSEEN_OPTIONS = 10


def _without_gaps(options: tuple[str, ...]) -> tuple[str, ...]:
    """pandas writes a missing option as "nan". One above another is kept, as empty."""
    texts = ["" if option == "nan" else option for option in options]
    while texts and not texts[-1]:
        texts.pop()
    return tuple(texts)


class QuestionText:
    def __init__(self, table: StoredTable, taken: Taken, to_ask: bool, no_options: bool) -> None:
        """Questions that are `to_ask` must be whole. `no_options` is the user's word for it."""
        self.table, self.taken, self.to_ask = table, taken, to_ask
        self.knows_options = no_options or bool(taken.options)
        texts = {line: self.text(line, taken.question) for line in table.lines}
        split = {n: (x, ()) if taken.are_pairs else split_options(x) for n, x in texts.items()}
        self._mostly_lists = sum(bool(inside) for _, inside in split.values()) > len(split) / 2
        parts = {line: self._parts(line, texts[line], *split[line]) for line in table.lines}
        self.wording = {line: wording for line, (wording, _) in parts.items()}
        self.options = {line: options for line, (_, options) in parts.items()}
        self.golds = [GoldColumn(table, name, self.options) for name in taken.answers]
        for other in self.golds[1:]:
            if lines := [n for n in table.lines if not self.golds[0].agrees_with(other, n)]:
                first = self.golds[0].name
                raise UserError(
                    f"both {first} and {other.name} could hold the gold answer, and they disagree "
                    f"in {len(lines):,} rows.",
                    f"Name the right one, with --columns answer={first} or answer={other.name}.",
                    table.path,
                    lines[0],
                )

    def text(self, line: int, column: str) -> str:
        text = as_text(self.table.cell(line, column))
        return "" if text == "nan" else text

    def _are_options(self, line: int, inside: tuple[str, ...]) -> bool:
        """A list in the question, as in "Do (A) and (B) match?", may be part of what is asked."""
        gold = self.text(line, "".join(self.taken.answers[:1]))
        if not gold or LETTER.fullmatch(gold) or place_of_text(gold, inside) is not None:
            return True
        return self._mostly_lists and folded(gold) not in ("yes", "no")

    def _parts(
        self, line: int, text: str, rest: str, inside: tuple[str, ...]
    ) -> tuple[str, tuple[str, ...]]:
        """The question without its options, and those. `text` splits into `rest` and `inside`."""
        cells = [self.table.cell(line, name) for name in self.taken.options]
        listed = tuple(map(as_text, as_list(cells[0]) if len(cells) == 1 else cells))
        marks = [rf"\(?{letter}[).:] +" for letter in LETTERS[: len(listed)]]
        if all(map(re.match, marks, listed)) and len(marks) == len(listed):
            listed = tuple(re.sub(m, "", x, count=1) for m, x in zip(marks, listed, strict=True))
        if inside and not self.to_ask:  # A harness adds lines of its own.
            inside = (*inside[:-1], inside[-1].partition("\n")[0].strip())
        listed, inside = _without_gaps(listed), _without_gaps(inside)
        if inside and not listed and not self._are_options(line, inside):
            return text, ()
        return (rest, inside) if listed in ((), inside) else (text, listed)

    @cached_property
    def _unlisted(self) -> list[str]:
        """The gold answers of the questions that have no options."""
        golds = (self.golds[0].text(line) for line, own in self.options.items() if not own)
        return [gold for gold in golds if gold]

    @cached_property
    def _unseen_letters(self) -> tuple[str, ...]:
        """The letters of options that the file does not give. A rare letter is an open answer."""
        letters = [match[1].upper() for match in map(LETTER.fullmatch, self._unlisted) if match]
        letters = [letter for letter in letters if letter in LETTERS[:_MOST_UNSEEN_OPTIONS]]
        if self.knows_options or len(letters) <= len(self._unlisted) / 5:
            return ()
        return LETTERS[: LETTERS.index(max("B", *letters)) + 1]

    @cached_property
    def _words(self) -> tuple[str, ...]:
        """The labels that the questions without options share, if they do."""
        words = [spelling(gold.rstrip(".")) for gold in self._unlisted]
        for pair in _TWO_WORDS:  # Among open questions, a yes stays open: the prompt must not hint.
            if sum(word in pair for word in words) > len(words) / 2:
                return pair
        labels = tuple(map(spelling, self.golds[0].classes.values()))
        if not labels and not self.taken.question and not any(map(str.isdecimal, words)):
            labels = tuple(sorted(set(words)))
        return labels if 1 < len(labels) <= MOST_LABELS else ()

    def _without_options(self, example: Example) -> Example:
        gold, letter = example.label, LETTER.fullmatch(example.label)
        if letter and letter[1].upper() in self._unseen_letters:
            if self.to_ask:
                raise UserError(
                    f'the answer "{gold}" is a letter, and no options were found.',
                    "Name their column with --columns options=COLUMN; give options= alone if the "
                    "question or its picture shows them.",
                )
            return example._replace(label=letter[1].upper(), choices=self._unseen_letters)
        if (word := spelling(gold.rstrip("."))) in self._words:
            return example._replace(label=word, choices=self._words)
        return example._replace(accepted=self.golds[0].accepted[example.line])

    def _with_options(self, example: Example) -> Example:
        options, place = example.options, self.golds[0].place(example.line)
        choices = example.choices
        if not self.to_ask and place is not None and self.golds[0].form == "letter":
            # A harness that reads with pandas loses a last option such as "None".
            choices = LETTERS[: max(len(options), min(place, len(options)) + 1)]
        if place is None or not 0 <= place < len(LETTERS) or LETTERS[place] not in choices:
            cause = f'the answer "{example.label[:60]}" is none of the options.'
            raise UserError(cause, "Correct it.")
        if len(self.golds[0].accepted[example.line]) > 1:
            raise UserError("several options are right.", "Keep questions with one.")
        return example._replace(label=LETTERS[place], choices=choices)

    def example(self, row: Example) -> Example:
        """`row` with its options and its gold answer."""
        options = self.options[row.line]
        if len(options) > len(LETTERS):
            raise UserError(f"it has over {len(LETTERS)} options.", "Remove some.")
        if self.to_ask and options and not options[0]:
            raise UserError("option A is empty.", "Fill it in.")
        lettered = zip(LETTERS, options, strict=False)
        choices = tuple(letter for letter, option in lettered if option or not self.to_ask)
        if not self.golds:
            return row._replace(options=options, choices=choices)
        example = row._replace(options=options, choices=choices, label=self.golds[0].text(row.line))
        if not example.label:
            raise UserError("the answer is empty.", "Use a split whose answers are given.")
        return self._with_options(example) if options else self._without_options(example)
