"""ESIM, the Enhanced Sequential Inference Model (Chen et al. 2017).

In V-ESIM, a grounded sentence also aligns with the image's cells.
"""

from collections.abc import Iterable

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from gte.batching.batch import Batch, Images, Sentences
from gte.core.schema import Grounding
from gte.layers.architecture import Architecture, CommonSettings, Inputs
from gte.layers.attention import Enhancement, alignment, soft_align
from gte.layers.dropout import Dropout
from gte.layers.encoders import BiLSTM, Words
from gte.layers.masked import Masked


class Settings(CommonSettings):
    width: PositiveInt


class Model(Architecture):
    groundings = (Grounding.NONE, Grounding.HYPOTHESIS, Grounding.BOTH, Grounding.HI)
    features = "grid"

    def __init__(self, settings: Settings, grounding: Grounding, inputs: Inputs) -> None:
        super().__init__(settings, grounding, inputs)
        width = settings.width
        self.dropout = Dropout(settings.dropout)
        self.words = Words(inputs.vectors, settings.train_embeddings)
        self.context = BiLSTM(self.words.width, width)
        if grounding.reads_premise:
            self.enhance = Enhancement(2 * width, width)
        if grounding.reads_image:
            self.cells = nn.Linear(inputs.image_width, width)
            self.ground = Enhancement(2 * width, width)
        self.composition = BiLSTM(width, width)
        self.classify = nn.Sequential(
            self.dropout,
            nn.Linear((8 if grounding.reads_premise else 4) * width, width),
            nn.Tanh(),
            self.dropout,
            nn.Linear(width, inputs.labels),
        )
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)
        if grounding.reads_image:  # Xavier's rule would pass almost nothing of a unit vector.
            nn.init.normal_(self.cells.weight, std=0.5)

    @torch.no_grad()
    def calibrate(self, batches: Iterable[Batch]) -> None:
        """Centre the cells. What they share would swamp the words, and switch off the ReLUs."""
        if self.grounding.reads_image:
            units = (nn.functional.normalize(batch.images.distinct, dim=-1) for batch in batches)
            usual = torch.stack([cells.mean((0, 1)) for cells in units]).mean(0)
            self.cells.bias.copy_(-self.cells.weight @ usual)

    def encode_each(self, *batches: Sentences) -> list[Masked]:
        return self.context.states(*(self.words(one).dropped(self.dropout) for one in batches))

    def look(self, grids: Images) -> Masked:
        """Each cell at unit length, mapped into the range of either direction's states."""
        lengths = torch.linalg.vector_norm(grids.distinct, dim=-1, keepdim=True).clamp(min=1e-6)
        cells = nn.functional.linear(grids.distinct, self.cells.weight) / lengths + self.cells.bias
        return Masked.full(self.dropout(grids.per_pair(cells.tanh())).repeat(1, 1, 2))

    def enhanced(
        self, sentence: Masked, aligned: Tensor | None, cells: Masked | None = None
    ) -> Masked:
        """From the other sentence's aligned states, the image's cells, or both."""
        parts = [] if aligned is None else [sentence.mapped(self.enhance, aligned).values]
        if cells:
            seen = alignment(sentence, cells) @ cells.values
            parts.append(sentence.mapped(self.ground, seen).values)
        return sentence.holding(self.dropout(sum(parts[1:], parts[0]).relu()))

    def pooled(self, *enhanced: Masked) -> Tensor:
        composed = self.composition.states(*enhanced)
        return torch.cat([part for one in composed for part in (one.mean(), one.max())], dim=-1)

    def forward(self, batch: Batch) -> Tensor:
        *premises, h = self.together(self.encode_each, *self.sentences(batch))
        cells = self.look(batch.images) if self.grounding.reads_image else None
        if not premises:
            return self.classify(self.pooled(self.enhanced(h, None, cells)))
        p_aligned, h_aligned = soft_align(premises[0], h)  # each [batch, length, 2 * width]
        shares_premises = self.grounding is Grounding.HYPOTHESIS and not self.training
        if shares_premises and (repeats := batch.repeated_texts()):
            # An audit shows a text with many images, and the premise's half sees none of them.
            first, which = repeats
            distinct = Masked(premises[0].values[first], premises[0].lengths[first])
            p_half = self.pooled(self.enhanced(distinct, p_aligned[first]))[which]
            h_half = self.pooled(self.enhanced(h, h_aligned, cells))
            return self.classify(torch.cat([p_half, h_half], dim=-1))
        for_premise = cells if self.grounding is Grounding.BOTH else None
        p = self.enhanced(premises[0], p_aligned, for_premise)
        return self.classify(self.pooled(p, self.enhanced(h, h_aligned, cells)))

    def attention(self, batch: Batch) -> dict[str, Tensor]:
        *premises, h = self.together(self.encode_each, *self.sentences(batch))
        found = {"words": alignment(h, premises[0])} if premises else {}
        if self.grounding.reads_image:
            found["image"] = h.holding(alignment(h, self.look(batch.images))).mean()
        return found
