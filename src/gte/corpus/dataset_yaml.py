"""`dataset.yaml`: what a dataset's folder says about itself, where that cannot be recognised.

It lies with the data, not in `params.yaml`, so that every command reads a folder in the same way.
"""

from pathlib import Path
from typing import Literal

import yaml
from pydantic import Field

from gte.core.errors import UserError
from gte.core.params import Section, parse
from gte.readers.text import open_text

NAME = "dataset.yaml"
Column = Literal["pair_id", "premise", "hypothesis", "label", "image", "split"]


class DatasetYaml(Section):
    files: dict[Literal["all", "train", "dev", "test", "hard"], str] = Field(default_factory=dict)
    columns: dict[Column, str] = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)  # as written, and what each means
    positive: str | None = None
    premises: bool | None = None
    images: bool | None = None
    allow_empty: bool | None = None
    vectors: str | None = None
    held_out: float = Field(default=0.1, gt=0, lt=0.5)
    seed: int = 0


def read_dataset_yaml(folder: Path) -> DatasetYaml:
    path = next((p for p in (folder / NAME, folder / "dataset.yml") if p.is_file()), None)
    if path is None:
        return DatasetYaml()
    with open_text(path) as text:
        try:  # Every value stays text, so that labels such as `no` and `01` are kept as typed.
            values = yaml.load(text, yaml.BaseLoader) or {}
        except yaml.YAMLError as error:
            raise UserError(f"not valid YAML: {error}", "Correct it.", path) from None
    if isinstance(values, dict):
        values = {key: value for key, value in values.items() if value not in ("", "null", "~")}
    return parse(DatasetYaml, values, "", path)


def inside(folder: Path, name: str, what: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise UserError(
            f"{what}, {name}, lie outside this folder, so DVC would miss a change.",
            "Move or link the file into it.",
            folder,
        )
    return folder / name
