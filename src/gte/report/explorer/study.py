"""The pipeline's explorer: every model of a study, on the test split."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gte.audit.study import Study
from gte.core.paths import Paths
from gte.core.schema import Grounding
from gte.core.stored.features import FeatureStore
from gte.core.stored.image_list import read_pictures
from gte.core.stored.records import ATTENTION
from gte.core.unpack import unpacked
from gte.report.explorer.page import Model, Page, write_page
from gte.report.table import title_of
from gte.scoring.tagging.tags import title_of_tag

_READS = {
    Grounding.H: "the hypothesis alone",
    Grounding.NONE: "both sentences, no image",
    Grounding.HYPOTHESIS: "both sentences; the hypothesis meets the image",
    Grounding.BOTH: "both sentences; both meet the image",
    Grounding.HI: "the hypothesis and the image, no premise",
}


def _reads(entry: Mapping[str, Any]) -> str:
    grounding, settings = Grounding(entry["grounding"]), entry.get("settings") or {}
    if settings.get("constant_image"):
        text = "both sentences" if grounding.reads_premise else "the hypothesis"
        return f"{text}, and one constant image for every pair"
    if settings.get("shuffle_images"):
        return f"{_READS[grounding]} (a control, trained on shuffled images)"
    return _READS[grounding]


def _attention(file: Path) -> dict[str, dict[str, bytes]]:
    rows = ATTENTION.read_parquet(file)
    if rows.empty:
        return {}
    return {
        str(kind): dict(zip(own["pair_id"], own["weights"], strict=True))
        for kind, own in rows.groupby("kind")
    }


def _model(study: Study, name: str, entry: Mapping[str, Any], paths: Paths) -> Model:
    return Model(
        name=name,
        title=title_of(name),
        own=study.outcomes[name]["test"],
        foil=study.get(name, "test_foil"),
        reads=_reads(entry),
        twin=study.twins.get(name),
        verdict=study.audits[name].evidence if name in study.audits else None,
        attention=_attention(paths.attention(name)),
        on_boxes=entry["features"] == "regions",
    )


def _tags(study: Study) -> dict[str, list[str]]:
    sets = [tags.of_pair for tags in study.tags.sampled().values()]
    return {
        pair: sorted({title_of_tag(tag) for of_pair in sets for tag in of_pair.get(pair, ())})
        for pair in study.pairs["test"]["pair_id"]
    }


def write_explorer(study: Study, models: Mapping[str, Mapping[str, Any]], paths: Paths) -> None:
    pairs = study.pairs["test"]
    shown = [_model(study, name, models[name], paths) for name in study.outcomes]
    visual = [model.name for model in shown if model.foil is not None]
    first = "v_bimpm" if "v_bimpm" in visual else [*visual, *study.outcomes][0]  # the paper's best
    wanted = set(pairs["image_id"])
    pictures = [one for one in read_pictures(paths.pictures) if one.image_id in wanted]
    boxes = None
    if any(model.on_boxes for model in shown):
        store = FeatureStore.open(paths.features("boxes"))
        boxes = store.read(store.rows([one.image_id for one in pictures])).astype(np.float32)
    page = Page(
        title=f"The test pairs of {study.name}",
        source=f"{study.source} The answers are those of each model's first seed.",
        pairs=pairs,
        models=shown,
        start={"model": first},
        root=paths.source,
        pictures=unpacked(paths.source, pictures, paths.unpacked),
        boxes=boxes,
        hard=set(study.pairs["hard"]["pair_id"]),
        hard_from=study.hard_from,
        tags=_tags(study),
    )
    write_page(page, paths.explorer)
