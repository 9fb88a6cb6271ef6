"""Dense layers, and the two ways in which one sentence vector meets an image."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, normalize

from gte.batching.batch import Images
from gte.layers.dropout import Dropout


class Rectified(nn.Module):
    """R(x) = dropout(ReLU(Wx + b))."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, width)
        self.dropout = Dropout(dropout)
        nn.init.xavier_uniform_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.activate(self.linear(x))

    def activate(self, projected: Tensor) -> Tensor:
        return self.dropout(projected.relu())


class Gated(nn.Module):
    """G(x) = dropout(tanh(Wx + b) ⊙ σ(W′x + b′)), with W and W′ in one matrix."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, 2 * width)
        self.dropout = Dropout(dropout)
        # The gate starts at a half, which this gain makes up for.
        nn.init.xavier_uniform_(self.linear.weight, gain=2)
        nn.init.zeros_(self.linear.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.activate(self.linear(x))

    def activate(self, projected: Tensor) -> Tensor:
        value, gate = projected.chunk(2, dim=-1)
        return self.dropout(value.tanh() * gate.sigmoid())


def _expect_unit_length(weights: Tensor) -> None:
    """Xavier's rule is for inputs of unit variance; from a unit vector it passes almost nothing."""
    nn.init.normal_(weights)


class VectorFusion(nn.Module):
    """V-LSTM's f(s) = R(s) ⊙ R(i / ‖i‖)."""

    def __init__(self, image_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.sentence = Rectified(width, width, dropout)
        self.image = Rectified(image_width, width, dropout)
        _expect_unit_length(self.image.linear.weight)

    def forward(self, sentences: list[Tensor], images: Images) -> list[Tensor]:
        projected = self.image.linear(normalize(images.distinct, dim=-1))
        seen = self.image.activate(images.per_pair(projected))
        return [self.sentence(s) * seen for s in sentences]


class RegionFusion(nn.Module):
    """VQA's f(s) = G(s) ⊙ G(Σ a_k r_k), with a = softmax over k of wᵀG([r_k; s])."""

    def __init__(self, image_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.joint = Gated(image_width + width, width, dropout)
        self.score = nn.Linear(width, 1, bias=False)
        self.sentence = Gated(width, width, dropout)
        self.image = Gated(image_width, width, dropout)
        _expect_unit_length(self.image.linear.weight)

    def attend(self, sentences: list[Tensor], images: Images) -> tuple[list[Tensor], Tensor]:
        """Each sentence's weights a, and each region's 1 / ‖r‖, all [batch, regions, 1]."""
        # Regions are large, so their unit length is applied to what is computed from them.
        lengths = images.per_pair(torch.linalg.vector_norm(images.distinct, dim=-1, keepdim=True))
        shrink = 1 / lengths.clamp(min=1e-12)
        barrier = torch.where(lengths == 0, -1e9, 0.0)  # Rows of zeros pad an image's few boxes.
        # W[r; s] = W_r r + W_s s, so regions are projected once, whatever the sentence.
        weights = self.joint.linear.weight
        for_regions, for_sentence = weights.tensor_split([images.distinct.shape[-1]], 1)
        projected = images.per_pair(linear(images.distinct, for_regions))  # [batch, 36, 2 * width]
        found = []
        for s in sentences:
            own = linear(s, for_sentence, self.joint.linear.bias)[:, None]
            joint = self.joint.activate(torch.addcmul(own, projected, shrink))
            found.append(torch.softmax(self.score(joint) + barrier, dim=1))
        return found, shrink

    def forward(self, sentences: list[Tensor], images: Images) -> list[Tensor]:
        (weights, shrink), regions = self.attend(sentences, images), images.per_pair()
        seen = (((attention * shrink).mT @ regions)[:, 0] for attention in weights)
        return [self.sentence(s) * self.image(r) for s, r in zip(sentences, seen, strict=True)]
