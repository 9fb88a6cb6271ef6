"""Printing a command's result."""

import json
from argparse import Namespace
from typing import Any


def show(arguments: Namespace, result: dict[str, Any], text: str) -> None:
    print(json.dumps(result, indent=2, allow_nan=False) if arguments.json else text)


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return text if text.isprintable() else repr(text)
