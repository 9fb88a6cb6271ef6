"""The examples as each condition of an audit shows them."""

from collections import ChainMap
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from gte.core.errors import UserError
from gte.core.errors import examples as listed
from gte.core.files import replacing
from gte.core.images import blank_picture
from gte.core.stored.features import FeatureStore
from gte.core.stored.foils import foil_map
from gte.data.benchmark.options import movable, rotated
from gte.data.examples import Examples, each_example, with_tuples
from gte.data.similarity import least_similar, most_similar
from gte.data.swaps import (
    BLANK,
    FEWEST_FOR_EMAP,
    LEAST_SIMILAR,
    MOST_SIMILAR,
    NO_IMAGE,
    AuditSettings,
    crossed,
    emap_sample,
    random_swaps,
)

ORIGINAL, REORDERED, EMAP = "original", "reordered", "emap"
ROTATED = f"{NO_IMAGE}-rotated"  # and then by how many places

# By name, rows of examples with what each is shown: `shown`, which is an image_id, no_image or
# blank, and the checksums `shown_pictures`.
Conditions = dict[str, pd.DataFrame]


def is_random(condition: str) -> bool:
    return condition.startswith("random")


def showing(examples: Examples, rows: pd.DataFrame, shown: "pd.Series[str]") -> pd.DataFrame:
    pictures = [
        (BLANK,) * len(own) if name == BLANK else examples.pictures_of.get(name, ())
        for name, own in zip(shown, rows["pictures"], strict=True)
    ]
    return with_tuples(rows.assign(shown=shown), shown_pictures=pictures)


def _kept_apart(swap: dict[str, str], seed: int) -> dict[str, str]:
    """Examples with several pictures may share some. They trade until none sees one of its own."""

    def overlaps(own: str, other: str) -> bool:
        return not set(own.split("\n")).isdisjoint(other.split("\n"))

    random = np.random.default_rng(seed)
    for own in sorted(key for key in swap if overlaps(key, swap[key])):
        for other in random.permutation(sorted(swap)).tolist():
            if not overlaps(own, swap[other]) and not overlaps(other, swap[own]):
                swap[own], swap[other] = swap[other], swap[own]
                break
        else:
            cause = "so many examples share a picture that a swap would show one of them its own."
            raise UserError(cause, "Add examples with other pictures, or raise --limit.")
    return swap


def _random_swaps(rows: pd.DataFrame, settings: AuditSettings) -> dict[str, dict[str, str]]:
    """By image_id. They follow from the pictures' bytes, so that renaming one changes nothing.

    An example with several pictures gets as many again, if another example has as many.
    """
    image_id = dict(zip(rows["pictures"].map("\n".join), rows["image_id"], strict=True))
    sizes = pd.Series({key: key.count("\n") for key in image_id})
    sizes = sizes.where(sizes.duplicated(keep=False), sizes.mode().iloc[0])
    parts = [random_swaps(part.index, settings) for _, part in sizes.groupby(sizes)]
    swaps = {}
    for name in parts[0]:
        swap = _kept_apart(dict(ChainMap(*(part[name] for part in parts))), settings.seed)
        swaps[name] = {image_id[own]: image_id[other] for own, other in swap.items()}
    return swaps


def _by_similarity(features: Path, images: list[str]) -> dict[str, dict[str, str]]:
    store = FeatureStore.open(features)
    if store.array.ndim != 2:
        remedy = "Name build/DATASET/features/vector."
        raise UserError("these are not image vectors.", remedy, features)
    searches = {LEAST_SIMILAR: least_similar, MOST_SIMILAR: most_similar}
    return {name: foil_map(search(store, images, images)) for name, search in searches.items()}


def rotations(rows: pd.DataFrame) -> dict[str, int]:
    """By id, in how many orders the options can be put, unless the benchmark does that itself."""
    alone = each_example(rows[rows["rotation_of"] == ""])
    return {example.pair_id: places for example in alone if (places := movable(example))}


def with_options_rotated(rows: pd.DataFrame, shifts: Mapping[str, int]) -> pd.DataFrame:
    """The examples whose ids `shifts` has, with their options moved by that many places."""
    rows = rows[rows["pair_id"].isin(list(shifts))]
    moved = [rotated(example, shifts[example.pair_id]) or example for example in each_example(rows)]
    labels = [example.label for example in moved]
    return with_tuples(rows.assign(label=labels), options=(example.options for example in moved))


def conditions(
    examples: Examples,
    settings: AuditSettings,
    further: Collection[str] = (),
    features: Path | None = None,
) -> Conditions:
    """The original, the random swaps, and those of no_image, blank, reordered and emap that are
    in `further`. `features` adds the least and the most similar image.

    Each has every example, but for reordered, which has those whose options can move, and emap.
    """
    rows, own = examples.rows, examples.rows["image_id"]
    if not rows["pictures"].astype(bool).all():
        raise UserError("the data names no images.", "An audit needs some.", examples.source)
    swaps = _random_swaps(rows, settings)
    swaps |= _by_similarity(features, sorted(set(own))) if features else {}
    shown = {ORIGINAL: own} | {name: own.map(swap) for name, swap in swaps.items()}
    shown |= {name: pd.Series(name, rows.index) for name in (NO_IMAGE, BLANK) if name in further}
    planned = {name: showing(examples, rows, image_ids) for name, image_ids in shown.items()}

    # Seeded by its id, a question has one order in every sample, and so one answer in the cache.
    shifts = {}
    for pair_id, places in (rotations(rows) if REORDERED in further else {}).items():
        random = np.random.default_rng([settings.seed, *pair_id.encode()])
        shifts[pair_id] = int(random.integers(1, places))
    if shifts:
        planned[REORDERED] = with_options_rotated(planned[ORIGINAL], shifts)
    if EMAP in further and len(sample := emap_sample(rows, settings)) >= FEWEST_FOR_EMAP:
        grid = crossed(sample).reset_index(drop=True)
        ids = [f"{pair}@{place % len(sample)}" for place, pair in enumerate(grid["pair_id"])]
        planned[EMAP] = showing(examples, grid.assign(pair_id=ids), grid["image_id"])
    return planned


def picture_files(
    examples: Examples, folder: Path, with_blank: bool = False, may_lack: bool = False
) -> dict[str, Path]:
    """By checksum. `folder` takes those that are no files of their own."""
    rows = examples.rows
    files = examples.picture_files({picture for own in rows["pictures"] for picture in own}, folder)
    lost = rows["image_id"][[not files.keys() >= set(own) for own in rows["pictures"]]].unique()
    if len(lost) and not may_lack:
        cause = f"{len(lost):,} images are missing or unreadable: {listed(lost, 3)}."
        remedy = "Add them, name their folder with --images, or pass --with-image to do without."
        raise UserError(cause, remedy, examples.source)
    if with_blank:
        files[BLANK] = folder.absolute() / "blank.png"
        with replacing(files[BLANK]) as partial:
            blank_picture().save(partial, "PNG")
    return files
