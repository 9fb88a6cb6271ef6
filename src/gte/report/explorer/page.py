"""The explorer: a folder with one page and its thumbnails, that a browser opens from disk."""

import base64
import json
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gte.core.console import progress
from gte.core.files import replacing
from gte.core.images import open_picture
from gte.core.runtime.threads import ahead
from gte.core.stored.image_list import Picture
from gte.report.explorer.errors import most_confident_first, stand_ins
from gte.scoring.outcomes import Outcomes

_THUMBNAIL = 384, 384
_WEB = Path(__file__).with_name("web")
_SCRIPTS = ("data", "search", "view", "picture", "alignment", "card", "main")  # joined in order


@dataclass(frozen=True)
class Model:
    """The page shows the first run of each of its outcomes."""

    name: str
    title: str
    own: Outcomes
    foil: Outcomes | None = None
    reads: str = ""  # its inputs, in words
    twin: str | None = None
    verdict: str | None = None
    attention: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict)  # by kind and pair
    on_boxes: bool = False  # whether its `image` attention is over `Page.boxes`, or over a grid
    replies: Sequence[str] = ()  # in its own words, for each pair


@dataclass(frozen=True)
class Page:
    title: str
    source: str
    # In the order of every model's outcomes. A column `pictures` may list several for each pair,
    # and `shown_pictures`, in a model's outcomes, those that it saw in their place.
    pairs: pd.DataFrame
    models: Sequence[Model]
    start: Mapping[str, str]  # the controls' first values, by their ids; `model` at least
    root: Path  # what the pictures' paths start from
    pictures: list[Picture]
    boxes: np.ndarray | None = None  # [pictures, regions, 4], as shares of width and height
    hard: Set[str] = frozenset()
    hard_from: Sequence[str] = ()  # the kind of model that the hard split was made to defeat
    tags: Mapping[str, list[str]] = field(default_factory=dict)  # by pair
    headings: tuple[str, str] = "Premise", "Hypothesis"


def _packed(values: bytes | np.ndarray) -> str:
    """Whole numbers under 256, in a third of the room that JSON would take."""
    if isinstance(values, np.ndarray):
        values = values.astype(np.uint8).tobytes()
    return base64.b64encode(values).decode()


def _picture_ids(pairs: pd.DataFrame, several: str, single: str) -> list[list[str]]:
    """Each pair's pictures, from the column that lists several, if there is one."""
    if several in pairs:
        return [list(ids) for ids in pairs[several]]
    return [[image] for image in pairs[single]]


def _answers(outcomes: Outcomes) -> dict[str, Any]:
    marks = [mark if 0 < mark < 1 else int(mark) for mark in outcomes.right[0].tolist()]
    answers: dict[str, Any] = {"predicted": outcomes.predicted[0].tolist(), "marks": marks}
    if outcomes.probabilities is not None:
        answers["percent"] = _packed((100 * outcomes.probabilities[0]).round())
    if any(swapped := stand_ins(outcomes)):
        shown = _picture_ids(outcomes.pairs, "shown_pictures", "shown")
        answers["shown"] = [ids if other else [] for ids, other in zip(shown, swapped, strict=True)]
    return answers


def _model(model: Model, ids: list[str]) -> dict[str, Any]:
    described = {
        "name": model.name,
        "title": model.title,
        "reads": model.reads,
        "twin": model.twin,
        "verdict": model.verdict,
        "onBoxes": model.on_boxes,
        "own": _answers(model.own) | ({"replies": model.replies} if any(model.replies) else {}),
        "foil": None if model.foil is None else _answers(model.foil),
        "byConfidence": most_confident_first(model.own).tolist(),
    }
    for kind, weights in model.attention.items():
        described[kind] = [_packed(weights[pair]) for pair in ids]
    return described


def _data(page: Page) -> dict[str, Any]:
    pairs, first = page.pairs, page.models[0].own
    ids = pairs["pair_id"].tolist()
    models = [_model(model, ids) for model in page.models]
    columns = {
        "id": ids,
        "premise": pairs["premise"].tolist(),
        "hypothesis": pairs["hypothesis"].tolist(),
        "gold": pairs["label"].tolist(),
        "image": pairs["image_id"].tolist(),
        "pictures": _picture_ids(pairs, "pictures", "image_id"),
        "hard": [int(pair in page.hard) for pair in ids],
        "tags": [page.tags.get(pair, []) for pair in ids],
    }
    if any("words" in model for model in models):
        columns["tokens"] = pairs[["premise_tokens", "hypothesis_tokens"]].to_numpy().tolist()
    boxes = [] if page.boxes is None else (255 * page.boxes.clip(0, 1)).round()
    return {
        "title": page.title,
        "source": page.source,
        "start": page.start,
        "labels": first.labels,
        "headings": page.headings,
        "hardFrom": page.hard_from,
        "pairs": columns,
        "pictures": [[one.image_id, one.width / one.height] for one in page.pictures],
        "boxes": [_packed(own) for own in boxes],
        "models": models,
    }


def _html(page: Page) -> str:
    def read(name: str) -> str:
        return (_WEB / name).read_text("utf-8")

    # With every < escaped, no sentence can end the script element or open a comment in it.
    data = json.dumps(_data(page), separators=(",", ":")).replace("<", "\\u003c")
    script = "\n".join(read(f"{name}.js") for name in _SCRIPTS)
    html = read("page.html").replace("/*style*/", read("style.css")).replace("/*script*/", script)
    return html.replace("/*data*/", data)


def write_page(page: Page, folder: Path) -> None:
    """Replaces `folder` with index.html and images/, where thumbnail n is that of pictures[n]."""

    def shrink(number: int) -> None:
        picture = open_picture(page.root / page.pictures[number].path)
        picture.thumbnail(_THUMBNAIL)
        picture.save(partial / "images" / f"{number}.jpg", quality=80)

    with replacing(folder) as partial:
        (partial / "images").mkdir(parents=True)
        done = ahead(shrink, range(len(page.pictures)), 16)
        for _ in progress(done, "thumbnails", "image", total=len(page.pictures)):
            pass
        (partial / "index.html").write_text(_html(page), encoding="utf-8")
