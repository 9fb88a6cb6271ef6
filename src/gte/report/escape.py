"""Keeping users' text as text in Markdown, LaTeX and spreadsheets.

pylatexenc will not do: it writes macros such as \\CYRP and \\guillemotleft, which stop a document
that loads no package.
"""

import re
import unicodedata

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a row's end, LaTeX would read these two as its options.
    "[": "{[}",
    "*": "{*}",
    '"': "''",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "±": r"$\pm$",
    "†": r"\dag{}",
    "–": "--",
}
_SETTABLE = "ßæœøÆŒØłŁ‘’“”—"  # beyond ASCII, in every LaTeX font
_ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0308": '"'} | {
    "\u030a": "r",
    "\u030c": "v",
    "\u0327": "c",
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _one_line(text: str) -> str:
    return " ".join(text.split())


def markdown(text: str) -> str:
    # An underscore inside a word, or a bracket that opens no link, needs no backslash.
    special = r"[\\`*<>|&$~]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|^[#+-](?!\d)"
    escaped = re.sub(special, r"\\\g<0>", _one_line(text))
    return re.sub(r"^(\d+)([.)](?: |$))", r"\1\\\2", escaped)  # It would start a list.


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    if (character.isascii() and character.isprintable()) or character in _SETTABLE:
        return character
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"  # pdfLaTeX would stop at it.


def latex(text: str) -> str:
    runs = re.split(r"(?<=-)(?=-)", unicodedata.normalize("NFC", _one_line(text)))
    return "{}".join("".join(map(_latex_character, run)) for run in runs)  # -- would be a dash.


def spreadsheet(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    is_number = re.fullmatch(r"[+-]?\d+(\.\d+)?", text)
    return "'" + text if text.startswith(_FORMULA_STARTS) and not is_number else text


def from_spreadsheet(text: str) -> str:
    return text[1:] if text[:1] == "'" and text[1:].startswith(_FORMULA_STARTS) else text
