"""The pipeline's predictions: one record for each split, seed and pair."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gte.artifacts.formats import Format
from gte.core.paths import Paths

# Columns: split, seed, pair_id, image_id (the one shown), prediction, and each label's probability.
PREDICTIONS = Format("predictions", 1)
# Columns: pair_id, kind, and weights: hypothesis by premise for `words`, or an `image`'s parts.
ATTENTION = Format("attention", 1)
EMAP = Format("emap", 1)  # seed, pair_id, and the prediction of the additive projection


def write_no_records(model: str, paths: Paths) -> None:
    """For a model that is left out."""
    PREDICTIONS.write_parquet(paths.predictions(model), pd.DataFrame({"pair_id": []}))
    ATTENTION.write_parquet(paths.attention(model), pd.DataFrame({"pair_id": []}))


def check_version(path: Path) -> None:
    """Refuse a file that this project stamped as something else, or as a later version."""
    try:
        stamped = b"gte" in (pq.read_schema(path).metadata or {})
    except (pa.ArrowException, OSError):
        return  # It is no Parquet file, or the reader will say what is wrong with it.
    if stamped:
        PREDICTIONS.read_parquet(path, [])
