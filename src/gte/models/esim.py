"""ESIM, the Enhanced Sequential Inference Model (Chen et al. 2017)."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from gte.data.batch import Batch, Sentences
from gte.layers.attention import Enhancement, soft_align
from gte.layers.dropout import Dropout
from gte.layers.encoders import BiLSTM, Words
from gte.layers.masked import Masked, joined
from gte.models.base import Architecture, CommonSettings, Inputs
from gte.schema import Grounding


class Settings(CommonSettings):
    width: PositiveInt


class Model(Architecture):
    groundings = (Grounding.NONE,)

    def __init__(self, settings: Settings, grounding: Grounding, inputs: Inputs) -> None:
        super().__init__(settings, grounding, inputs)
        width = settings.width
        self.dropout = Dropout(settings.dropout)
        self.words = Words(inputs.vectors, settings.train_embeddings)
        self.context = BiLSTM(self.words.width, width)
        self.enhance = Enhancement(2 * width, width)
        self.composition = BiLSTM(width, width)
        self.classify = nn.Sequential(
            self.dropout,
            nn.Linear(8 * width, width),
            nn.Tanh(),
            self.dropout,
            nn.Linear(width, inputs.labels),
        )
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def encode(self, sentences: Sentences) -> Masked:
        words = self.words(sentences)
        return joined(*self.context(words.holding(self.dropout(words.values))))

    def compose(self, sentence: Masked, aligned: Tensor) -> Tensor:
        enhanced = sentence.mapped(self.enhance, aligned)  # [batch, length, width]
        states = joined(*self.composition(enhanced.holding(self.dropout(enhanced.values.relu()))))
        return torch.cat([states.mean(), states.max()], dim=-1)

    def forward(self, batch: Batch) -> Tensor:
        p = self.once_each(self.encode, batch.premise)  # [batch, premise, 2 * width]
        h = self.encode(batch.hypothesis)
        p_aligned, h_aligned = soft_align(p, h)
        p_pooled = self.compose(p, p_aligned)  # [batch, 4 * width]
        h_pooled = self.compose(h, h_aligned)
        return self.classify(torch.cat([p_pooled, h_pooled], dim=-1))
