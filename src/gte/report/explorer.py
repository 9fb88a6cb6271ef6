"""The explorer: a folder with one page and its thumbnails, that a browser opens from disk."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gte.artifacts.features import FeatureStore
from gte.artifacts.image_list import read_pictures
from gte.artifacts.records import ATTENTION
from gte.core.console import progress
from gte.core.files import replacing, write_text
from gte.core.paths import Paths
from gte.io.images import open_picture
from gte.io.unpack import unpacked
from gte.report.table import title_of, title_of_tag
from gte.runtime.threads import ahead
from gte.scoring.outcomes import Outcomes
from gte.scoring.study import Study

_PAGE = Path(__file__).with_name("explorer_page")
_THUMBNAIL = 256, 256
Attention = Mapping[str, Mapping[str, Mapping[str, bytes]]]  # by model, kind and pair id


def _packed(values: bytes | np.ndarray) -> str:
    """Whole numbers under 256, in a quarter of the room that JSON would take."""
    return base64.b64encode(
        values if isinstance(values, bytes) else values.astype(np.uint8).tobytes()
    ).decode()


def _answers(outcomes: Outcomes | None) -> dict[str, str] | None:
    if outcomes is None or outcomes.probabilities is None:
        return None
    return {
        "predicted": _packed(outcomes.predicted[0]),
        "percent": _packed((100 * outcomes.probabilities[0]).round()),
    }


def page_data(
    study: Study,
    images: list[str],
    attention: Attention,
    boxes: np.ndarray | None,
    on_boxes: list[str],
) -> dict[str, Any]:
    """Thumbnail n is that of images[n]. `boxes` [images, regions, 4] serve `on_boxes`."""
    pairs, number = study.pairs["test"], {image: n for n, image in enumerate(images)}
    ids, hard = pairs["pair_id"].tolist(), set(study.pairs["hard"]["pair_id"])
    foiled = next((found for m in study.outcomes if (found := study.get(m, "test_foil"))), None)
    tags = [tags.of_pair for tags in study.tags.sampled().values()]
    return {
        "name": study.name,
        "source": study.source,
        "labels": study.labels,
        "pairs": {
            "id": ids,
            **{name: pairs[name].tolist() for name in ("premise", "hypothesis")},
            "tokens": pairs[["premise_tokens", "hypothesis_tokens"]].to_numpy().tolist(),
            "gold": [study.labels.index(label) for label in pairs["label"]],
            "hard": [int(pair in hard) for pair in ids],
            "tags": [
                sorted({title_of_tag(t) for of in tags for t in of.get(pair, ())}) for pair in ids
            ],
            "image": [number.get(image) for image in pairs["image_id"]],
            "foil": [number.get(image) for image in foiled.pairs["shown"]] if foiled else None,
        },
        "boxes": None if boxes is None else [_packed((255 * own).round()) for own in boxes],
        "models": [
            {
                "name": model,
                "title": title_of(model),
                "twin": study.twins.get(model),
                "verdict": study.audits.get(model, {}).get("evidence"),
                "own": _answers(study.get(model, "test")),
                "foil": _answers(study.get(model, "test_foil")),
                "onBoxes": model in on_boxes,
                **{
                    kind: [_packed(of[pair]) for pair in ids]
                    for kind, of in attention.get(model, {}).items()
                },
            }
            for model in study.outcomes
        ],
    }


def write_page(data: Mapping[str, Any], path: Path) -> None:
    # With every < escaped, no sentence can end the script element or open a comment in it.
    embedded = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    page, style, script = (
        (_PAGE / name).read_text("utf-8") for name in ("page.html", "style.css", "script.js")
    )
    write_text(
        path,
        page.replace("/*style*/", style)
        .replace("/*script*/", script)
        .replace("/*data*/", embedded),
    )


def _attention(file: Path) -> dict[str, dict[str, bytes]]:
    rows = ATTENTION.read_parquet(file)
    kinds = rows.groupby("kind") if len(rows) else ()
    return {
        str(kind): dict(zip(own["pair_id"], own["weights"], strict=True)) for kind, own in kinds
    }


def write_explorer(study: Study, models: Mapping[str, Mapping[str, Any]], paths: Paths) -> None:
    wanted = set(study.pairs["test"]["image_id"])
    pictures = (one for one in read_pictures(paths.pictures) if one.image_id in wanted)
    files = unpacked(paths.source, pictures, paths.unpacked)
    images, boxes = [one.image_id for one in files], None
    if on_boxes := [name for name in study.outcomes if models[name]["features"] == "regions"]:
        store = FeatureStore.open(paths.features("boxes"))
        boxes = store.read(store.rows(images)).astype(np.float32)
    attention = {name: _attention(paths.attention(name)) for name in study.outcomes}
    with replacing(paths.explorer) as folder:
        write_page(page_data(study, images, attention, boxes, on_boxes), folder / "index.html")
        (folder / "images").mkdir()

        def shrink(number: int) -> None:
            picture = open_picture(paths.source / files[number].path)
            picture.thumbnail(_THUMBNAIL)
            picture.save(folder / "images" / f"{number}.jpg", quality=80)

        for _ in progress(
            ahead(shrink, range(len(files)), 16), "thumbnails", "image", total=len(files)
        ):
            pass
