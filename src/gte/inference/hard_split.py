"""A hard split for data that has none: as Gururangan et al. (2018), what H alone does not solve."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from gte.artifacts.pairs import read_pairs
from gte.core.params import Params
from gte.core.paths import Paths
from gte.core.schema import Grounding
from gte.inference.evaluate import Trained
from gte.models import lstm
from gte.runtime.distributed import World
from gte.training.spec import Spec
from gte.training.train import train

_NAME = "lstm_h-for-hard"


@dataclass(frozen=True)
class _Elsewhere(Paths):
    """The run's paths, with the model put in a folder that no stage owns."""

    folder: Path

    def model(self, name: str) -> Path:
        return self.folder / "model"

    def history(self, name: str) -> Path:
        return self.folder / "history.csv"

    def cost(self, name: str) -> Path:
        return self.folder / "cost.json"


def hard_pairs(params: Params, world: World) -> pd.DataFrame:
    """Trains its own copy of lstm_h, so that no other model's stages wait for `train@lstm_h`."""
    spec = Spec(
        "lstm", Grounding.H, params.section(lstm.Settings, "settings", "lstm", params.preset)
    )
    test = read_pairs(params.paths.pairs("test"))
    with TemporaryDirectory() as folder:
        paths = _Elsewhere(params.paths.data_root, params.paths.dataset, Path(folder))
        train(_NAME, spec, spec.seeds(params)[:1], params.get("precision"), paths, world)
        records = Trained.load(_NAME, paths, world).records({"test": test})
    predicted = test["pair_id"].map(records.set_index("pair_id")["prediction"])
    return test[predicted != test["label"]]
