"""Decomposable Attention (Parikh et al. 2016): attend, compare, aggregate."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from gte.batching.batch import Batch, Sentences
from gte.core.schema import Grounding
from gte.layers.architecture import Architecture, CommonSettings, Inputs
from gte.layers.attention import alignment
from gte.layers.dropout import Dropout
from gte.layers.encoders import Words
from gte.layers.masked import Masked, joined

_FAR = 11  # Words this far apart, or further, share one bias.


class Settings(CommonSettings):
    width: PositiveInt
    intra_attention: bool


def _two_layers(inputs: int, width: int, dropout: float) -> nn.Sequential:
    first, second = nn.Linear(inputs, width), nn.Linear(width, width)
    return nn.Sequential(first, nn.ReLU(), Dropout(dropout), second, nn.ReLU(), Dropout(dropout))


class IntraAttention(nn.Module):
    """Each word beside what it attends to in its own sentence (section 3.4)."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.keys = _two_layers(width, width, dropout)
        self.distance = nn.Parameter(torch.zeros(2 * _FAR + 1))

    def forward(self, words: Masked) -> Masked:
        keys = words.mapped(self.keys).values
        steps = torch.arange(keys.shape[1], device=keys.device)
        distances = (steps[:, None] - steps).clamp(-_FAR, _FAR) + _FAR
        # Plain indexing would sum the gradient in whatever order the threads come.
        bias = nn.functional.embedding(distances, self.distance[:, None])[..., 0]
        weights = (keys @ keys.mT + bias + words.barrier[:, None]).softmax(-1)
        return joined(words, words.holding(weights @ words.values))


class Model(Architecture):
    groundings = (Grounding.NONE,)

    def __init__(self, settings: Settings, grounding: Grounding, inputs: Inputs) -> None:
        super().__init__(settings, grounding, inputs)
        width, dropout = settings.width, settings.dropout
        self.words = Words(inputs.vectors, settings.train_embeddings)
        self.project = nn.Linear(self.words.width, width, bias=False)
        self.null = nn.Parameter(0.1 * torch.randn(width))  # what a word with no partner aligns to
        self.within = IntraAttention(width, dropout) if settings.intra_attention else nn.Identity()
        represented = 2 * width if settings.intra_attention else width
        self.attend = _two_layers(represented, width, dropout)
        self.compare = _two_layers(2 * represented, width, dropout)
        self.aggregate = _two_layers(2 * width, width, dropout)
        self.classify = nn.Linear(width, inputs.labels)
        self._start_with_matching()

    @torch.no_grad()
    def _start_with_matching(self) -> None:
        """Equal words align, and half of G's units see a difference. Small data finds neither."""
        nn.init.normal_(self.project.weight, std=0.5)
        for name in ("attend.0", "attend.3", "compare.0"):
            nn.init.kaiming_normal_(self.get_parameter(f"{name}.weight"))
        own, aligned = self.get_parameter("compare.0.weight")[::2].chunk(2, dim=1)
        aligned.copy_(-own)

    def encode(self, sentences: Sentences) -> tuple[Masked, Masked]:
        """The sentence after its NULL token; and F of each position, by which it is aligned."""
        words = self.words(sentences)
        projected = self.project(nn.functional.normalize(words.values, dim=-1))
        null = self.null.expand(len(projected), 1, -1)
        a = self.within(Masked(torch.cat([null, projected], dim=1), words.lengths + 1))
        return a, a.mapped(self.attend)

    def compared(self, a: Masked, aligned: Tensor) -> Tensor:
        found = joined(a, a.holding(aligned)).mapped(self.compare)
        return found.mean() * found.lengths[:, None]

    def forward(self, batch: Batch) -> Tensor:
        (p, p_keys), (h, h_keys) = (self.once_each(self.encode, s) for s in self.sentences(batch))
        sums = (
            self.compared(p, alignment(p_keys, h_keys) @ h.values),
            self.compared(h, alignment(h_keys, p_keys) @ p.values),
        )
        return self.classify(self.aggregate(torch.cat(sums, dim=-1)))

    def attention(self, batch: Batch) -> dict[str, Tensor]:
        (_, p), (_, h) = map(self.encode, self.sentences(batch))
        return {"words": alignment(h, p)[:, 1:, 1:]}
