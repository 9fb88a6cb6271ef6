"""Training one model under each seed, from a dataset's prepared files to its saved folder."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
import torch

from gte.data.examples import Examples
from gte.data.lexicon import Lexicon
from gte.data.pairs import read_pairs
from gte.data.vocabulary import Vocabulary
from gte.distributed import World
from gte.errors import UserError
from gte.files import sha256, write_text
from gte.models.spec import Spec
from gte.params import FILE
from gte.paths import Paths
from gte.training.loop import Trainer, seed_torch
from gte.training.saved import Blueprint
from gte.training.steps import uses_bfloat16
from gte.vision.feed import FeatureFeed
from gte.vision.store import FeatureStore

_COLUMNS = ["label", "image_id", "premise_tokens", "hypothesis_tokens"]


def _lexicon(spec: Spec, vocabulary: Vocabulary, train: pd.DataFrame) -> Lexicon:
    settings = spec.settings
    if not vocabulary.words:
        raise UserError(
            f"no word of the dataset is among the first {settings.max_words} vectors.",
            "Raise max_words.",
            FILE,
        )
    counts: Counter[str] = Counter()
    for column in ("premise_tokens", "hypothesis_tokens")[not spec.grounding.reads_premise :]:
        for sentence in train[column].tolist():
            counts.update(sentence.split(" "))
    return Lexicon.build(vocabulary, counts, settings.lowercase, settings.new_word_count)


def train(
    name: str, spec: Spec, seeds: Sequence[int], precision: str, paths: Paths, world: World
) -> None:
    files = [paths.pairs("train"), paths.pairs("dev")]
    pairs = [read_pairs(file, _COLUMNS) for file in files]
    vocabulary = Vocabulary.load(paths.vocabulary).most_frequent(spec.settings.max_words)
    lexicon = _lexicon(spec, vocabulary, pairs[0])
    feed, width, source = None, 0, None
    if spec.grounding.reads_image:
        feed = FeatureFeed(FeatureStore.open(paths.features(spec.features)), world.device)
        width, source = feed.store.width, feed.store.source
    blueprint = Blueprint(spec, lexicon, vocabulary.vectors.shape[1], width, source, list(seeds))
    on_train, on_dev = (Examples(split, lexicon, feed) for split in pairs)
    trainer = Trainer(
        spec.settings, on_train, on_dev, world, uses_bfloat16(precision, world.device)
    )

    files += [*sorted(paths.vocabulary.iterdir()), *(feed.store.files if feed else ())]
    inputs = spec.as_json(), trainer.bfloat16, [sha256(file) for file in files]
    with world.scratch(paths.scratch(f"train-{name}"), inputs) as scratch:
        weights, history = {}, []
        for seed in seeds:
            seed_torch(seed)
            vectors = torch.from_numpy(lexicon.initial_vectors(vocabulary.vectors, seed))
            file = scratch / f"seed-{seed}.safetensors"
            state = trainer.fit(blueprint.build(vectors), seed, file, f"{name}, seed {seed}")
            weights[seed] = state.best
            history += [{"seed": seed, **asdict(epoch)} for epoch in state.history]
        if world.leads:
            curves = pd.DataFrame(history).to_csv(index=False, float_format="%.6g")
            write_text(paths.history(name), curves)
            blueprint.save(paths.model(name), weights)
