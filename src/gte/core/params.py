"""Reading `params.yaml`. Each section's settings class lives beside the code that uses it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from gte.core.errors import UserError
from gte.core.paths import Paths

FILE = Path("params.yaml")


class Section(BaseModel):
    """Typed settings. Text is coerced, because `-S lr=1e-5` reaches PyYAML as a string."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=Section)


def unknown(what: str, name: object, valid: Iterable[object]) -> UserError:
    return UserError(
        f'unknown {what} "{name}".', f"Use one of: {', '.join(map(str, valid))}.", FILE
    )


def parse(kind: type[S], values: object, where: str, file: Path = FILE) -> S:
    """Validate `values`, which stand under the dotted key `where`."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = ".".join(filter(None, [where, *map(str, problem["loc"])])) or "the content"
            if problem["type"] == "extra_forbidden":
                problems.append(f'unknown setting "{key}".')
            elif problem["type"] == "missing":
                problems.append(f"{key} is missing.")
            else:
                problems.append(f"{key} is {problem['input']!r}. {problem['msg']}.")
        valid = f"The settings of {where or file.name} are: {', '.join(kind.model_fields)}."
        raise UserError("\n".join(problems), valid, file) from None


class Params:
    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values

    @classmethod
    def read(cls, path: Path = FILE) -> "Params":
        if not path.is_file():
            raise UserError("no such file.", "Run this from the project's folder.", path)
        try:
            values = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError as error:
            raise UserError(f"not valid YAML: {error}", "Correct it.", path) from None
        if not isinstance(values, dict):
            raise UserError("holds no settings.", "Restore it from git.", path)
        return cls(values)

    def get(self, *keys: str) -> Any:
        value: Any = self.values
        for depth, key in enumerate(keys):
            if not isinstance(value, dict) or key not in value:
                parent = ".".join(keys[:depth]) or "the top level"
                held = ", ".join(map(str, value)) if isinstance(value, dict) else repr(value)
                raise UserError(
                    f"{'.'.join(keys[: depth + 1])} is missing.",
                    f"Add it, or use what {parent} holds: {held}.",
                    FILE,
                )
            value = value[key]
        return value

    def section(self, kind: type[S], *keys: str) -> S:
        return parse(kind, self.get(*keys), ".".join(keys))

    def preset_section(self, kind: type[S], key: str) -> S:
        return self.section(kind, "presets", self.preset, key)

    def optional_preset_section(self, kind: type[S], key: str) -> S:
        """A preset that lacks the section gets its defaults."""
        values = self.get("presets", self.preset).get(key, {})
        return parse(kind, values, f"presets.{self.preset}.{key}")

    @property
    def preset(self) -> str:
        return str(self.get("preset"))

    @property
    def paths(self) -> Paths:
        return Paths(Path(str(self.get("data_root"))), str(self.get("dataset")))


def load_run() -> tuple[Params, Paths]:
    params = Params.read()
    return params, params.paths
