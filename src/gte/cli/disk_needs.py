"""The disk that a dataset's features will take, under the networks that params.yaml names."""

import shutil
from math import prod
from pathlib import Path
from typing import Any

from gte.core.errors import UserError
from gte.core.params import FILE, Params
from gte.data.corpus.prepare import Joined
from gte.pipeline.doctor.shapes import BYTES, row_shapes
from gte.pipeline.doctor.size import given_regions, text_counts
from gte.pipeline.project import shipped_file


def _params() -> Params:
    """This project's; elsewhere, those that `gte init` would write."""
    try:
        params = Params.read()
        params.get("presets", params.preset, "features", "network")
    except UserError:
        return Params.read(shipped_file(FILE.name))
    return params


def disk_needs(joined: Joined) -> tuple[dict[str, Any], list[str]]:
    """Features by preset, and SigLIP's embeddings under the chosen one: in bytes, and in words."""
    params, pictures, features, lines = _params(), len(joined.images.pictures), {}, []
    for name, preset in params.get("presets").items():
        shapes = row_shapes(preset, given_regions(joined))
        per_image = sum(prod(shapes[kind]) for kind in ("vector", "grid", "regions"))
        features[name] = BYTES * pictures * per_image
    if pictures:
        sizes = ", ".join(f"{size / 1e9:.2f} GB under {name}" for name, size in features.items())
        free = f"{shutil.disk_usage(Path()).free / 1e9:,.0f} GB are free"
        lines.append(f"Features will take {sizes}, and as much again in DVC's cache; {free}.")
    (width,) = row_shapes(params.get("presets", params.preset))["siglip/text"]
    embeddings = BYTES * width * (text_counts(*joined.pairs.values())[1] + pictures)
    lines.append(
        f"The SigLIP models, if switched on, add about {embeddings / 1e9:.2f} GB of embeddings, "
        "and a copy of their network each."
    )
    return {"feature_bytes": features, "siglip_bytes": embeddings}, lines
