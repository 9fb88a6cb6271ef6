"""The LSTM baselines of Vu et al. 2018, section 4: blind, and fused with an image vector."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from gte.batching.batch import Batch
from gte.core.schema import Grounding
from gte.layers.architecture import Architecture, CommonSettings, Inputs
from gte.layers.encoders import SentenceVector, Words
from gte.layers.fusion import Rectified, VectorFusion


class Settings(CommonSettings):
    width: PositiveInt


class Model(Architecture):
    groundings = tuple(Grounding)
    features = "vector"

    def __init__(self, settings: Settings, grounding: Grounding, inputs: Inputs) -> None:
        super().__init__(settings, grounding, inputs)
        width, dropout = settings.width, settings.dropout
        self.encode = SentenceVector(
            Words(inputs.vectors, settings.train_embeddings), width, dropout
        )
        if grounding.reads_image:
            self.fuse = VectorFusion(inputs.image_width, width, dropout)
        self.classify = nn.Sequential(
            Rectified(2 * width if grounding.reads_premise else width, width, dropout),
            Rectified(width, width, dropout),
            Rectified(width, width, dropout),
            nn.Linear(width, inputs.labels),
        )

    def forward(self, batch: Batch) -> Tensor:
        z = self.together(self.encode.each, *self.sentences(batch))  # each [batch, width]
        if self.grounding is Grounding.BOTH:
            z = self.fuse(z, batch.images)
        elif self.grounding.reads_image:
            z[-1:] = self.fuse(z[-1:], batch.images)
        return self.classify(torch.cat(z, dim=-1))
