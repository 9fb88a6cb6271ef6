"""Dense layers, and the two ways in which one sentence vector meets an image."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, normalize


class Rectified(nn.Module):
    """R(x) = dropout(ReLU(Wx + b))."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, width)
        self.dropout = nn.Dropout(dropout)
        nn.init.xavier_uniform_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(self.linear(x).relu())


class Gated(nn.Module):
    """G(x) = dropout(tanh(Wx + b) ⊙ σ(W′x + b′)), with W and W′ in one matrix."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, 2 * width)
        self.rate = dropout
        # The gate starts at a half, which this gain makes up for.
        nn.init.xavier_uniform_(self.linear.weight, gain=2)
        nn.init.zeros_(self.linear.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.activate(self.linear(x))

    def activate(self, projected: Tensor) -> Tensor:
        value, gate = projected.chunk(2, dim=-1)
        return dropout(value.tanh() * gate.sigmoid(), self.rate, self.training)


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

    def forward(self, sentences: list[Tensor], image: Tensor) -> list[Tensor]:
        seen = self.image(normalize(image, dim=-1))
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

    def forward(self, sentences: list[Tensor], regions: Tensor) -> list[Tensor]:
        regions = normalize(regions, dim=-1)  # [batch, 36, image width]
        # W[r; s] = W_r r + W_s s, so regions are projected once, whatever the sentence.
        for_regions, for_sentence = self.joint.linear.weight.tensor_split([regions.shape[-1]], 1)
        projected = nn.functional.linear(regions, for_regions, self.joint.linear.bias)
        fused = []
        for s in sentences:
            joint = self.joint.activate(projected + (s @ for_sentence.T)[:, None])
            attention = torch.softmax(self.score(joint), dim=1)  # [batch, 36, 1]
            fused.append(self.sentence(s) * self.image((attention.mT @ regions)[:, 0]))
        return fused
