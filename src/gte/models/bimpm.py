"""BiMPM (Wang et al. 2017), and V-BiMPM, which also matches an image's cells (Vu et al. 2018)."""

from collections import Counter, defaultdict
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from gte.batching.batch import Batch, Images, Sentences
from gte.batching.lexicon import PADDING
from gte.core.schema import Grounding
from gte.layers.architecture import Architecture, CommonSettings, Inputs
from gte.layers.dropout import Dropout
from gte.layers.encoders import LSTM, BiLSTM, Words
from gte.layers.masked import Masked, joined
from gte.layers.matching import STRATEGIES, Context, Matching, best_matches

H, P, I = "hypothesis", "premise", "image"  # noqa: E741
# The inputs that are matched with each other, each pair both ways.
MATCHED = {
    Grounding.NONE: [(H, P)],
    Grounding.HYPOTHESIS: [(H, P), (H, I)],
    Grounding.BOTH: [(H, P), (H, I), (P, I)],
    Grounding.HI: [(H, I)],
}
DIRECTIONS = 2


class Settings(CommonSettings):
    character_inputs: PositiveInt
    character_width: PositiveInt
    context_width: PositiveInt
    perspectives: PositiveInt
    aggregation_width: PositiveInt
    aggregation: Literal["last", "max"]


class Representation(nn.Module):
    """A word's vector and its spelling, through a highway layer."""

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__()
        self.words = Words(inputs.vectors, settings.train_embeddings)
        self.characters = nn.Embedding(inputs.characters, settings.character_inputs, PADDING)
        self.speller = LSTM(settings.character_inputs, settings.character_width)
        self.width = self.words.width + settings.character_width
        self.dropout = Dropout(settings.dropout)
        self.highway = nn.Linear(self.width, 2 * self.width)

    def spell(self, spellings: Tensor) -> Tensor:
        """The speller's last state for each distinct token of the batch."""
        letters = (spellings != PADDING).sum(1).clamp(min=1)
        return self.speller.ends(Masked(self.characters(spellings), letters, spellings))[0]

    def carry(self, x: Tensor) -> Tensor:
        transformed, gate = self.highway(x).chunk(2, dim=-1)
        return x + gate.sigmoid() * (transformed.tanh() - x)

    def forward(self, sentences: Sentences) -> Masked:
        words, spelled = self.words(sentences), self.spell(sentences.spellings)
        spelled = nn.functional.embedding(sentences.spelled_as, spelled)
        x = Masked(torch.cat([words.values, spelled], dim=-1), words.lengths, sentences.spelled_as)
        return x.dropped(self.dropout).mapped(self.carry)


class Model(Architecture):
    groundings = tuple(MATCHED)
    features = "grid"

    def __init__(self, settings: Settings, grounding: Grounding, inputs: Inputs) -> None:
        super().__init__(settings, grounding, inputs)
        width, perspectives = settings.context_width, settings.perspectives
        self.aggregation = settings.aggregation
        self.dropout = Dropout(settings.dropout)
        self.represent = Representation(settings, inputs)
        self.context = BiLSTM(self.represent.width, width)
        if grounding.reads_image:
            self.cells = nn.Linear(inputs.image_width, width)
        self.matchings = nn.ModuleList(
            Matching(width, perspectives, two_spaces=I in pair)
            for pair in MATCHED[grounding]
            for _ in range(DIRECTIONS)
        )
        partners = Counter(name for pair in MATCHED[grounding] for name in pair)
        per_partner = DIRECTIONS * len(STRATEGIES) * perspectives
        self.aggregators = nn.ModuleDict(
            {
                name: BiLSTM(count * per_partner, settings.aggregation_width)
                for name, count in partners.items()
            }
        )
        aggregated = len(partners) * DIRECTIONS * settings.aggregation_width
        self.classify = nn.Sequential(
            self.dropout,
            nn.Linear(aggregated, aggregated // 2),
            nn.Tanh(),
            self.dropout,
            nn.Linear(aggregated // 2, inputs.labels),
        )

    def read_each(self, *batches: Sentences) -> list[list[Context]]:
        contexts = []
        for states in self.context.states(*map(self.represent, batches)):
            halves = self.dropout(states.values).chunk(DIRECTIONS, dim=-1)
            onward, backward = (states.holding(half.contiguous()) for half in halves)
            contexts.append([Context(onward, onward.last()), Context(backward, backward.first())])
        return contexts

    def read(self, sentences: Sentences) -> list[Context]:
        return self.read_each(sentences)[0]

    def look(self, grids: Images) -> list[Context]:
        cells = grids.per_pair(self.cells(grids.distinct))  # [batch, 49, context width]
        return [Context(Masked.full(cells), cells.mean(1))] * DIRECTIONS

    def aggregate(self, name: str, matched: Masked) -> Tensor:
        lstm = self.aggregators[name]
        assert isinstance(lstm, BiLSTM)
        matched = matched.dropped(self.dropout)
        if self.aggregation == "last":
            return lstm.last_states(matched)
        return lstm.states(matched)[0].max()

    def forward(self, batch: Batch) -> Tensor:
        read = self.together(self.read_each, *self.sentences(batch))
        contexts = dict(zip((P, H)[-len(read) :], read, strict=True))
        if self.grounding.reads_image:
            contexts[I] = self.look(batch.images)

        streams: dict[str, list[Masked]] = defaultdict(list)
        matchings = iter(self.matchings)
        for a, b in MATCHED[self.grounding]:
            for first, second in zip(contexts[a], contexts[b], strict=True):
                a_from_b, b_from_a = next(matchings)(first, second)
                streams[a].append(first.states.holding(a_from_b))  # [batch, a, 4 * perspectives]
                streams[b].append(second.states.holding(b_from_a))

        aggregated = [self.aggregate(name, joined(*parts)) for name, parts in streams.items()]
        return self.classify(torch.cat(aggregated, dim=-1))

    def attention(self, batch: Batch) -> dict[str, Tensor]:
        if not self.grounding.reads_image:
            return {}
        directions = zip(self.read(batch.hypothesis), self.look(batch.images), strict=True)
        return {
            "image": torch.stack([best_matches(h.states, i.states) for h, i in directions]).sum(0)
        }
