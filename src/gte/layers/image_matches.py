"""How well frozen SigLIP finds that each sentence matches the image, in a few numbers."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, normalize

from gte.batching.batch import Batch, Embedded, Sentences


class Standard(nn.Module):
    """Centres and scales each coordinate as in a sample of the training data."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean, self.spread = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.ones(width))

    def fit(self, parts: Iterable[Tensor]) -> None:
        rows = torch.cat(list(parts))
        spread = rows.std(0, correction=0)
        self.mean.copy_(rows.mean(0))
        self.spread.copy_(torch.where(spread > 1e-5, spread, 1))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.spread


def embedded_of(sentences: Sentences) -> Embedded:
    assert sentences.embedded
    return sentences.embedded


def unit_vectors(sides: Iterable[Sentences]) -> list[Tensor]:
    embedded = map(embedded_of, sides)
    return [normalize(one.sentences).index_select(0, one.sentence_of) for one in embedded]


def unit_images(batch: Batch) -> Tensor:
    return normalize(batch.images.per_pair())


def match_count(reads_premise: bool) -> int:
    return 8 if reads_premise else 4


def image_matches(
    vectors: Sequence[Tensor], image: Tensor, mean_text: Tensor, mean_image: Tensor
) -> list[Tensor]:
    """Cosines as they are, and with the training data's means taken off both sides."""
    unusual = image - mean_image
    # Some images suit any sentence, and some sentences any image.
    found = [(image * mean_text).sum(1)]
    for vector in vectors:
        found += [cosine_similarity(vector, image), cosine_similarity(vector - mean_text, unusual)]
        found.append((vector * mean_image).sum(1))
    if len(vectors) > 1:  # Is what H adds to P in the picture?
        found.append(cosine_similarity(vectors[1] - vectors[0], unusual))
    return found
