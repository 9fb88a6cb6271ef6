"""Synthetic input with SNLI's shape: its sentence lengths, its repeats and Zipf's law."""

import string
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image

from gte.artifacts.features import FeatureStore, StoreWriter
from gte.batching.examples import Examples
from gte.batching.feed import FeatureFeed
from gte.batching.lexicon import RESERVED, Lexicon
from gte.core.params import Params
from gte.core.schema import LABELS
from gte.layers.architecture import Architecture
from gte.pipeline.model_validation import read_spec
from gte.runtime.distributed import World
from gte.training.saved import Blueprint

ROOT = Path(__file__).parents[1]
WORDS, VECTOR_WIDTH, BATCH_SIZE = 42_000, 300, 64
SHAPES = {"vector": (4096,), "grid": (49, 512), "regions": (36, 2048)}
# Mean and deviation of the logarithm of a length, fitted to 64,270 of SNLI's training pairs.
LENGTHS = {"premise": (2.556, 0.388), "hypothesis": (2.044, 0.366)}
PAIRS_PER_PREMISE = 3


def make_words(count: int) -> list[str]:
    """Distinct words. As in English, the frequent ones are short."""
    random, letters = np.random.default_rng(0), np.array(list(string.ascii_lowercase))
    words: dict[str, None] = {}
    while len(words) < count:
        length = 1 + random.poisson(0.65 * np.log(len(words) + 2))
        words["".join(random.choice(letters, length))] = None
    return list(words)


def make_pairs(count: int, images: int, words: list[str]) -> pd.DataFrame:
    random, zipf = np.random.default_rng(0), 1 / np.arange(1, len(words) + 1)

    def sentences(side: str, number: int) -> list[str]:
        lengths = np.maximum(2, random.lognormal(*LENGTHS[side], number).round().astype(int))
        drawn = random.choice(len(words), lengths.sum(), p=zipf / zipf.sum()).tolist()
        tokens, ends = [words[word] for word in drawn], np.cumsum(lengths).tolist()
        return [" ".join(tokens[end - n : end]) for end, n in zip(ends, lengths, strict=True)]

    premise_of = np.arange(count) // PAIRS_PER_PREMISE
    premises = np.array(sentences("premise", premise_of[-1] + 1), dtype=object)
    return pd.DataFrame(
        {
            "label": np.array(LABELS)[np.arange(count) % len(LABELS)],
            "image_id": (premise_of % images).astype(str),
            "premise_tokens": premises[premise_of],
            "hypothesis_tokens": sentences("hypothesis", count),
        }
    )


def make_store(folder: Path, kind: str, images: int) -> FeatureStore:
    random = np.random.default_rng(0)
    writer = StoreWriter(folder / f"{kind}-writing", [str(n) for n in range(images)], SHAPES[kind])
    for start in range(0, images, 256):
        writer.append(random.random((min(256, images - start), *SHAPES[kind]), dtype=np.float32))
    writer.finish(folder / kind, {"network": "synthetic"})
    return FeatureStore.open(folder / kind)


def make_photograph(file: Path, seed: int) -> None:
    """A JPEG of a Flickr30K photograph's size, 500×375 pixels and about 130 kB."""
    pixels = np.random.default_rng(seed).integers(256, size=(150, 200, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize((500, 375)).save(file, quality=93)


class Workload:
    """A model of preset `paper`, and examples for it."""

    def __init__(self, name: str, pairs: int, folder: Path, world: World) -> None:
        params = Params.read(ROOT / "params.yaml")
        params.values["preset"] = "paper"
        self.spec = read_spec(params, name)
        self.lexicon = Lexicon(make_words(WORDS), string.ascii_lowercase, False)
        images, kind = -(-pairs // PAIRS_PER_PREMISE), self.spec.features
        self.pairs = make_pairs(pairs, images, self.lexicon.words)
        self.feed = None
        if kind in SHAPES:
            self.feed = FeatureFeed(make_store(folder, kind, images), world.device)
        self.examples = Examples(self.pairs, self.lexicon, self.feed, trees=self.spec.reads_trees)
        self.image_shape = SHAPES.get(kind, (0,))

    def model(self) -> Architecture:
        torch.manual_seed(0)
        blueprint = Blueprint(self.spec, self.lexicon, VECTOR_WIDTH, self.image_shape[-1], None, [])
        return blueprint.build(0.4 * torch.randn(RESERVED + WORDS, VECTOR_WIDTH))
