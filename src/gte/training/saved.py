"""A trained model's folder: settings, lexicon and each seed's weights, always together."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from gte.data.lexicon import RESERVED, Lexicon
from gte.errors import UserError
from gte.files import fingerprint, replacing
from gte.formats import Format
from gte.models.base import Architecture, Inputs
from gte.models.spec import Spec
from gte.schema import LABELS
from gte.vision.store import FeatureStore

FORMAT = Format("model", 1)
_LEXICON_KEY = "lexicon_fingerprint"


@dataclass(frozen=True)
class Blueprint:
    """Everything about a model but its weights."""

    spec: Spec
    lexicon: Lexicon
    vector_width: int
    image_width: int
    feature_source: dict[str, Any] | None
    seeds: list[int]

    def build(self, vectors: Tensor | None = None) -> Architecture:
        if vectors is None:
            vectors = torch.zeros(RESERVED + len(self.lexicon.words), self.vector_width)
        characters = RESERVED + len(self.lexicon.characters)
        return self.spec.build(Inputs(vectors, characters, self.image_width, len(LABELS)))

    def require_own_features(self, store: FeatureStore) -> None:
        if store.source != self.feature_source:
            raise UserError(
                f"the model was trained on features of {self.feature_source}, "
                f"and these are of {store.source}.",
                "Run `dvc repro` to train it on these.",
                store.folder,
            )

    def _stamp(self) -> Tensor:
        return torch.tensor(list(fingerprint(asdict(self.lexicon)).encode()), dtype=torch.uint8)

    def save(self, folder: Path, weights: Mapping[int, dict[str, Tensor]]) -> None:
        content = {
            **self.spec.as_json(),
            "labels": list(LABELS),
            "seeds": self.seeds,
            "vector_width": self.vector_width,
            "image_width": self.image_width,
            "feature_source": self.feature_source,
            "lexicon": asdict(self.lexicon),
        }
        with replacing(folder) as partial:
            FORMAT.write_json(partial / "model.json", content)
            for seed in self.seeds:
                stamped = {**weights[seed], _LEXICON_KEY: self._stamp()}
                (partial / f"seed-{seed}.safetensors").write_bytes(save(stamped))

    @classmethod
    def read(cls, folder: Path) -> "Blueprint":
        stored = FORMAT.read_json(folder / "model.json")
        try:
            rest = (
                stored[key] for key in ("vector_width", "image_width", "feature_source", "seeds")
            )
            return cls(Spec.from_json(stored), Lexicon(**stored["lexicon"]), *rest)
        except (KeyError, TypeError, ValueError) as error:
            raise FORMAT.damaged(folder / "model.json", repr(error)) from None

    def load(self, folder: Path, seed: int) -> Architecture:
        file, model = folder / f"seed-{seed}.safetensors", self.build()
        try:
            weights = load_file(file)
            if not torch.equal(weights.pop(_LEXICON_KEY), self._stamp()):
                raise FORMAT.damaged(file, "it was trained with another lexicon than model.json's")
            model.load_state_dict(weights)
        except (SafetensorError, FileNotFoundError, KeyError, RuntimeError) as error:
            raise FORMAT.damaged(file, str(error).splitlines()[0]) from None
        return model.eval()
