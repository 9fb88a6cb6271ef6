"""Top-down attention over detected regions (Vu et al. 2018, appendix A)."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from gte.batching.batch import Batch
from gte.core.schema import Grounding
from gte.layers.architecture import Architecture, CommonSettings, Inputs
from gte.layers.encoders import SentenceVector, Words
from gte.layers.fusion import Gated, RegionFusion


class Settings(CommonSettings):
    width: PositiveInt


class Model(Architecture):
    groundings = (Grounding.HYPOTHESIS, Grounding.BOTH, Grounding.HI)
    features = "regions"

    def __init__(self, settings: Settings, grounding: Grounding, inputs: Inputs) -> None:
        super().__init__(settings, grounding, inputs)
        width, dropout = settings.width, settings.dropout
        self.encode = SentenceVector(
            Words(inputs.vectors, settings.train_embeddings), width, dropout
        )
        self.fuse = RegionFusion(inputs.image_width, width, dropout)
        self.classify = nn.Sequential(
            Gated(2 * width if grounding.reads_premise else width, width, dropout),
            Gated(width, width, dropout),
            Gated(width, width, dropout),
            nn.Linear(width, inputs.labels),
        )

    def forward(self, batch: Batch) -> Tensor:
        *p, h = self.together(self.encode.each, *self.sentences(batch))  # each [batch, width]
        if self.grounding is Grounding.BOTH:
            z = self.fuse([*p, h], batch.images)
        else:
            z = p + self.fuse([h], batch.images)
        return self.classify(torch.cat(z, dim=-1))

    def attention(self, batch: Batch) -> dict[str, Tensor]:
        (weights,), _ = self.fuse.attend([self.encode(batch.hypothesis)], batch.images)
        return {"image": weights[..., 0]}
