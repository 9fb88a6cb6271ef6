"""A saved model at work on raw sentences and images."""

import hashlib
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from PIL import Image

from gte.batching.feed import FeatureFeed
from gte.core.errors import UserError, examples
from gte.core.images import as_viewed, picture_size
from gte.core.runtime.device import use_device
from gte.core.runtime.distributed import World
from gte.core.stored.features import NETWORK, FeatureStore
from gte.core.stored.image_list import Picture
from gte.data.corpus.tokens import TOO_LONG, is_too_long, with_tokens
from gte.training.model_folders import member_folders
from gte.training.predict import predict_logits
from gte.training.saved import Blueprint
from gte.vision.extract import Extractor, extract

if TYPE_CHECKING:
    from gte.vision.siglip_text import TextTower

GivenImage = str | Path | Image.Image
Images = Sequence[GivenImage | None] | None
_BATCH = 8
Network = TypeVar("Network", Extractor, "TextTower")


@dataclass(frozen=True)
class Prediction:
    label: str
    probabilities: dict[str, float]


def _as_file(image: object, spare: Path) -> Path:
    """The networks read files, so an image in memory is saved as `spare`, without loss."""
    if isinstance(image, Image.Image):
        as_viewed(image, Path("the PIL image")).save(spare, "PNG", compress_level=1)
        return spare
    if isinstance(image, str | PathLike):
        return Path(image)
    cause = f"an image was given as {type(image).__name__}."
    raise UserError(cause, "Give a file's path, or a PIL image.")


def _picture(path: Path) -> Picture:
    if not path.is_file():
        raise UserError("no such image file.", "Check the path.", path)
    content = path.read_bytes()
    checksum = hashlib.sha256(content).hexdigest()
    return Picture(checksum, str(path.absolute()), *picture_size(path, content), checksum)


def _image_network(source: dict[str, Any], weights: Path | None) -> Extractor:
    # Imported here because they take seconds, and a blind model does without them.
    from gte.vision.backbone import Backbone, BackboneSettings
    from gte.vision.regions import RegionSettings, region_extractor
    from gte.vision.siglip import ImageTower, SiglipSettings

    settings = {"network": source["network"], "weights": weights, "batch_size": _BATCH}
    resampling = source.get("resampling", "bilinear")
    if "boxes" in source:
        own = {key: source[key] for key in ("boxes", "shorter_side")}
        return region_extractor(RegionSettings(**settings, **own), resampling)
    if "tower" in source:
        return ImageTower(SiglipSettings(**settings))
    return Backbone(BackboneSettings(**settings), resampling)


def _text_network(source: dict[str, Any], weights: Path | None) -> "TextTower":
    from gte.vision.siglip import SiglipSettings
    from gte.vision.siglip_text import TextTower

    return TextTower(SiglipSettings(network=source["network"], weights=weights))


class Predictor:
    """Without `seed`, the first that was trained. `network` replaces the folder's own copy."""

    def __init__(
        self,
        folder: Path,
        seed: int | None = None,
        device: str = "auto",
        network: Path | None = None,
    ) -> None:
        blueprints = {member: Blueprint.read(member) for member in member_folders(folder)}
        self.folder, self._blueprint = folder, next(iter(blueprints.values()))
        seeds = self._blueprint.seeds
        if seed is not None and seed not in seeds:
            raise UserError(f"no run of seed {seed}.", f"It has: {examples(seeds)}.", folder)
        self._world = World(use_device(device))
        self._members = [
            (one, one.load(member, seeds[0] if seed is None else seed).to(self._world.device))
            for member, one in blueprints.items()
        ]
        self._network = network or (folder / NETWORK if (folder / NETWORK).is_dir() else None)
        self._last: dict[str, tuple[TemporaryDirectory[str], FeatureFeed]] = {}
        self.labels: tuple[str, ...] = self._blueprint.labels
        self.reads_premise: bool = self._blueprint.spec.grounding.reads_premise
        self.reads_image: bool = self._blueprint.spec.reads_image

    def _load(
        self, make: Callable[[dict[str, Any], Path | None], Network], source: dict[str, Any]
    ) -> Network:
        """The loaders' own remedies speak of params.yaml, which a saved model does not read."""
        cause = f"these are not the weights of {source['network']} that the model was trained with."
        try:
            if (network := make(source, self._network)).source == source:
                return network
        except UserError as error:
            cause = error.cause
        remedy = "Copy the model's folder again, or give the right weights with --network."
        raise UserError(cause, remedy, self._network or self.folder)

    @cached_property
    def _extractor(self) -> Extractor:
        source = self._blueprint.feature_source or {}
        if "weights_sha256" not in source:
            cause = "this model was trained on features from files, which no network here can make."
            raise UserError(cause, "Use the pipeline's predictions, or another model.", self.folder)
        return self._load(_image_network, source)

    @cached_property
    def _text_tower(self) -> "TextTower":
        return self._load(_text_network, self._blueprint.text_source or {})

    def _kept(self, kind: str, ids: Set[str], write: Callable[[Path, Path], None]) -> FeatureFeed:
        """The last call's rows serve again, since an audit asks for the same inputs many times.

        Otherwise `write(store, scratch)` makes new ones.
        """
        if kind not in self._last or not ids <= self._last[kind][1].store.row_of.keys():
            holder = TemporaryDirectory()
            store, scratch = (Path(holder.name) / name for name in ("store", "work"))
            write(store, scratch)
            self._last[kind] = holder, FeatureFeed(FeatureStore.open(store), self._world.device)
        return self._last[kind][1]

    def _embeddings(self, pairs: pd.DataFrame) -> FeatureFeed:
        from gte.vision.siglip_text import embed_sentences

        tower, sentences = self._text_tower, {*pairs["premise_tokens"], *pairs["hypothesis_tokens"]}

        def write(store: Path, scratch: Path) -> None:
            embed_sentences(tower, sentences, store, scratch, self._world, with_network=False)

        return self._kept("sentences", sentences, write)

    def _feed(self, pictures: list[Picture]) -> FeatureFeed:
        extractor, kind = self._extractor, self._blueprint.spec.features.partition("/")[0]
        distinct = {picture.image_id: picture for picture in pictures}

        def write(store: Path, scratch: Path) -> None:
            files, stores = list(distinct.values()), {kind: store}
            extract(extractor, Path(), files, stores, scratch, self._world, with_network=False)

        return self._kept("images", distinct.keys(), write)

    def on_pairs(self, pairs: pd.DataFrame, images: Images) -> np.ndarray:
        """Probabilities for rows of `premise` and `hypothesis`, perhaps with SNLI's parses."""
        feed = None
        if self.reads_image:
            if images is None or any(image is None for image in images):
                raise UserError(
                    "this model reads an image.", "Give one with each pair.", self.folder
                )
            with TemporaryDirectory() as spare:
                files = [_as_file(image, Path(spare, f"{n}.png")) for n, image in enumerate(images)]
                picture_of = {file: _picture(file) for file in dict.fromkeys(files)}
                feed = self._feed(list(picture_of.values()))
            pairs = pairs.assign(image_id=[picture_of[file].image_id for file in files])
        pairs = with_tokens(pairs, self._blueprint.tokeniser)
        embeddings = self._embeddings(pairs) if self._blueprint.text_source else None
        logits = (
            predict_logits(model, blueprint.examples(pairs, feed, embeddings), self._world)
            for blueprint, model in self._members
        )
        chances = np.mean([one.softmax(1).numpy() for one in logits], axis=0)
        if not np.isfinite(chances).all():  # Damage to a model without checksums can overflow.
            raise UserError("the model's answers are not numbers.", "Copy it again.", self.folder)
        return chances

    def __call__(
        self, premises: Sequence[str] | None, hypotheses: Sequence[str], images: Images = None
    ) -> np.ndarray:
        """Probabilities, [pairs, labels], in the order of `labels`."""
        given = [one for one in (premises, hypotheses, images) if one is not None]
        if any(isinstance(one, GivenImage) for one in given) or len(set(map(len, given))) > 1:
            raise UserError(
                "the inputs must be lists of one length.", "For a single pair, use predict."
            )
        if premises is None and self.reads_premise:
            raise UserError("this model reads a premise.", "Give one with each pair.", self.folder)
        if not len(hypotheses):
            return np.empty((0, len(self.labels)), np.float32)
        read = list(premises) if premises is not None and self.reads_premise else ""
        pairs = pd.DataFrame({"premise": read, "hypothesis": list(hypotheses)}, dtype="str")
        if pairs.isna().any(axis=None):
            raise UserError("a sentence is missing.", "Give text for each.")
        if any(is_too_long(pairs[side]).any() for side in pairs):
            raise UserError(TOO_LONG, "Shorten it.")
        return self.on_pairs(pairs, images)

    def predict(
        self, premise: str | None, hypothesis: str, image: GivenImage | None = None
    ) -> Prediction:
        if not (hypothesis or "").strip() or (
            self.reads_premise and premise is not None and not premise.strip()
        ):
            raise UserError("a sentence is empty.", "Give its text.")
        (chances,) = self(None if premise is None else [premise], [hypothesis], [image])
        return Prediction(
            self.labels[chances.argmax()], dict(zip(self.labels, chances.tolist(), strict=True))
        )
