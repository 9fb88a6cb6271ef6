"""What every architecture is given, and what it must provide."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from gte.data.batches import Batch
from gte.params import Section
from gte.schema import Grounding

Rate = Annotated[float, Field(ge=0, lt=1)]


class CommonSettings(Section):
    """The settings that all architectures have. docs/settings.md explains them."""

    lowercase: bool
    max_words: PositiveInt | None
    new_word_count: PositiveInt | None
    train_embeddings: bool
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

    def forward(self, batch: Batch) -> Tensor:
        """Logits, [batch, labels]."""
        raise NotImplementedError
