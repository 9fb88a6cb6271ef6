"""The demo's sentences, built as parse trees so that they come with SNLI's two kinds of parse."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tree:
    label: str
    parts: "tuple[Tree, ...] | str"

    def words(self) -> list[str]:
        if isinstance(self.parts, str):
            return [self.parts]
        return [word for part in self.parts for word in part.words()]

    def text(self) -> str:
        return " ".join(self.words()).replace(" .", ".")

    def parse(self) -> str:
        inside = (
            self.parts if isinstance(self.parts, str) else " ".join(map(Tree.parse, self.parts))
        )
        return f"({self.label} {inside})"

    def binary_parse(self) -> str:
        if isinstance(self.parts, str):
            return self.parts
        *others, joined = (part.binary_parse() for part in self.parts)
        for other in reversed(others):
            joined = f"( {other} {joined} )"
        return joined


def phrase(label: str, *parts: "Tree | str") -> Tree:
    """A phrase of trees, and of words written as `word/LABEL word/LABEL`."""
    trees: list[Tree] = []
    for part in parts:
        if isinstance(part, Tree):
            trees.append(part)
        else:
            trees += [Tree(*reversed(word.split("/"))) for word in part.split()]
    return Tree(label, tuple(trees))


def clause(subject: str, *predicate: "Tree | str") -> Tree:
    return phrase("ROOT", phrase("S", phrase("NP", subject), phrase("VP", *predicate), "./."))


def fragment(words: str) -> Tree:
    return phrase("ROOT", phrase("NP", words, "./."))


def states(subject: str, adjective: str) -> Tree:
    return clause(subject, "is/VBZ", phrase("ADJP", f"{adjective}/JJ"))


def place(preposition: str, words: str) -> Tree:
    return phrase("PP", f"{preposition}/IN", phrase("NP", words))
