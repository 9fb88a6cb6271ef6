"""What the project's files import, read from their source."""

import ast
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]


@cache
def imported_modules(file):
    names = set()
    for node in ast.walk(ast.parse((ROOT / file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def own_imports(file):
    candidates = (f"src/{name.replace('.', '/')}.py" for name in imported_modules(file))
    return {path for path in candidates if (ROOT / path).is_file()}


def closure(*files):
    """`files`, and every file of the project that importing them loads."""
    found, waiting = set(), list(files)
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += own_imports(file)
    return found
