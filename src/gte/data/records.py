"""The pipeline's predictions: one record for each split, seed and pair."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gte.formats import Format

# Columns: split, seed, pair_id, image_id (the one shown), prediction, and each label's probability.
PREDICTIONS = Format("predictions", 1)


def check_version(path: Path) -> None:
    """Refuse a file that this project stamped as something else, or as a later version."""
    try:
        stamped = b"gte" in (pq.read_schema(path).metadata or {})
    except (pa.ArrowException, OSError):
        return  # It is no Parquet file, or the reader will say what is wrong with it.
    if stamped:
        PREDICTIONS.read_parquet(path, [])
