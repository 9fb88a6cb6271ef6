"""Release 0.2's names for the modules that a user's own model imports."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "gte.data.batch": "gte.batching.batch",
    "gte.data.lexicon": "gte.batching.lexicon",
    "gte.data.tokens": "gte.corpus.tokens",
    "gte.data.trees": "gte.batching.trees",
    "gte.errors": "gte.core.errors",
    "gte.models.base": "gte.layers.architecture",
    "gte.params": "gte.core.params",
    "gte.schema": "gte.core.schema",
}


class _OldNames:
    """A finder and loader, so that a module is imported only if its old name is asked for."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name == "gte.data":
            return ModuleSpec(name, None, is_package=True)
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])


def install() -> None:
    sys.meta_path.insert(0, _OldNames())
