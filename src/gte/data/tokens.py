"""Tokens: the leaves of SNLI's binary parse, or the same conventions applied to raw text."""

import re

_BRACKETS = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}
_STRAIGHT = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"'})
_TOKEN = re.compile(
    r"""
      can(?=not\b) | \w+?(?=n't\b) | n't\b | '(?:s|re|ve|ll|d|m)\b  # do n't, dog 's
    | (?:[a-z]\.){2,} | (?:mrs?|ms|dr|st|jr|mt|vs)\.                # U.S., Mr.
    | \d+(?:[.,:]\d+)+                                              # 1,000.5
    | \w+(?:(?:[-/&]|'(?!(?:s|re|ve|ll|d|m)\b))\w+)*                # t-shirt, o'clock
    | \.{2,} | --+ | \S
    """,
    re.IGNORECASE | re.VERBOSE,
)


def tokenise(sentence: str) -> list[str]:
    """Penn Treebank tokens of raw text."""
    text = sentence.translate(_STRAIGHT)
    tokens = []
    for match in _TOKEN.finditer(text):
        token, start = match.group(), match.start()
        if token == '"':
            token = "``" if start == 0 or text[start - 1] in " ([{" else "''"
        tokens.append(_BRACKETS.get(token, token))
    return tokens


def tokens_of(sentence: str, binary_parse: str) -> list[str]:
    # Only a plain space separates leaves: SNLI has tokens that hold a no-break space.
    leaves = [leaf for leaf in binary_parse.split(" ") if leaf not in ("", "(", ")")]
    return leaves or tokenise(sentence)
