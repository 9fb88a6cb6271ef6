"""A saved model's prediction for every scored pair, with its own image and with a foil."""

import numpy as np
import pandas as pd

from gte.data.examples import Examples
from gte.data.pairs import read_pairs
from gte.data.records import PREDICTIONS
from gte.distributed import World
from gte.paths import Paths
from gte.schema import FOILED_SPLITS, LABELS, SCORED_SPLITS
from gte.training.predict import predict_logits
from gte.training.saved import Blueprint
from gte.vision.feed import FeatureFeed
from gte.vision.foils import read_foils
from gte.vision.store import FeatureStore


def evaluate(name: str, paths: Paths, world: World) -> None:
    blueprint = Blueprint.read(paths.model(name))
    splits = {split: read_pairs(paths.pairs(split)) for split in SCORED_SPLITS}
    feed = None
    if blueprint.spec.grounding.reads_image:
        store = FeatureStore.open(paths.features(blueprint.spec.features))
        blueprint.require_own_features(store)
        feed = FeatureFeed(store, world.device)
        foil_of = read_foils(paths.foils("vector"))
        for foiled, split in FOILED_SPLITS.items():
            splits[foiled] = splits[split].assign(image_id=splits[split]["image_id"].map(foil_of))
    pairs = pd.concat([rows.assign(split=split) for split, rows in splits.items()])

    # The hard split is a part of test, so each distinct input is predicted once.
    inputs = ["premise_tokens", "hypothesis_tokens", "image_id"]
    input_of = pairs.groupby(inputs, sort=False).ngroup().to_numpy()
    examples = Examples(pairs.drop_duplicates(inputs), blueprint.lexicon, feed)
    records = []
    for seed in blueprint.seeds:
        model = blueprint.load(paths.model(name), seed).to(world.device)
        probabilities = predict_logits(model, examples, world).softmax(1).numpy()[input_of]
        records.append(
            pairs[["split", "pair_id", "image_id"]].assign(
                seed=seed,
                prediction=np.array(LABELS)[probabilities.argmax(1)],
                **dict(zip(LABELS, probabilities.T, strict=True)),
            )
        )
    if world.leads:
        PREDICTIONS.write_parquet(paths.predictions(name), pd.concat(records))
