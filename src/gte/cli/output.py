"""Printing a command's result."""

import json
from argparse import Namespace
from typing import Any


def show(arguments: Namespace, result: dict[str, Any], text: str) -> None:
    print(json.dumps(result, indent=2, allow_nan=False) if arguments.json else text)
