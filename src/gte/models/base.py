"""What every architecture is given, and what it must provide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from gte.data.batch import Batch, Sentences, map_tensors
from gte.params import Section
from gte.schema import Grounding

T = TypeVar("T")
Rate = Annotated[float, Field(ge=0, lt=1)]


class CommonSettings(Section):
    """The settings that all architectures have. docs/settings.md explains them."""

    lowercase: bool
    max_words: PositiveInt | None
    new_word_count: PositiveInt | None
    train_embeddings: bool
    lazy_embeddings: bool
    dropout: Rate
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    halve_on_plateau: bool
    clip_norm: PositiveFloat | None
    epochs: PositiveInt
    patience: PositiveInt | None


@dataclass(frozen=True)
class Inputs:
    vectors: Tensor  # [rows of the lexicon, width]
    characters: int
    image_width: int  # 0 for a blind model
    labels: int


class Architecture(nn.Module):
    """A file in `gte.models` defines a subclass named `Model`, and its `Settings`."""

    groundings: ClassVar[tuple[Grounding, ...]]
    features: ClassVar[str] = "none"  # the kind that its visual groundings read

    def __init__(self, settings: Any, grounding: Grounding, inputs: Inputs) -> None:
        super().__init__()
        self.grounding = grounding

    def once_each(self, encode: Callable[[Sentences], T], sentences: Sentences) -> T:
        """`encode(sentences)`. In prediction, a sentence that pairs share is encoded once."""
        if self.training or sentences.repeats is None:  # Each pair needs its own dropout.
            return encode(sentences)
        first, which = sentences.repeats
        return map_tensors(lambda x: x.index_select(0, which), encode(sentences.take(first)))

    def forward(self, batch: Batch) -> Tensor:
        """Logits, [batch, labels]."""
        raise NotImplementedError
