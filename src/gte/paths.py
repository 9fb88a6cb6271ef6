"""Where a run's files live. `dvc.yaml` names the same places."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Paths:
    data_root: Path
    dataset: str

    @property
    def source(self) -> Path:
        return self.data_root / self.dataset

    @property
    def build(self) -> Path:
        return Path("build") / self.dataset

    @property
    def reports(self) -> Path:
        return Path("reports") / self.dataset

    @property
    def summary(self) -> Path:
        return self.build / "dataset.json"

    @property
    def pictures(self) -> Path:
        return self.build / "images.parquet"

    @property
    def vocabulary(self) -> Path:
        return self.build / "vocabulary"

    @property
    def tags(self) -> Path:
        return self.build / "tags.json"

    def pairs(self, split: str) -> Path:
        return self.build / "pairs" / f"{split}.parquet"

    def features(self, kind: str) -> Path:
        return self.build / "features" / kind

    def foils(self, kind: str) -> Path:
        return self.build / "foils" / kind

    def model(self, name: str) -> Path:
        return self.build / "models" / name

    def history(self, name: str) -> Path:
        return self.build / "history" / f"{name}.csv"

    def predictions(self, name: str) -> Path:
        return self.build / "predictions" / f"{name}.parquet"

    def scratch(self, stage: str) -> Path:
        return self.build / "scratch" / stage
