"""Dropout, with a cheaper source of randomness on the CPU."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = self.p = rate  # Transformers' attention reads `p`.

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        if not x.is_cpu:
            return nn.functional.dropout(x, self.rate)
        # PyTorch draws a number for each element, on one thread. Here one number from its seeded
        # generator starts a much faster one, and each element takes 16 of that one's bits.
        generator = np.random.SFC64(int(torch.randint(2**62, ())))
        bits = generator.random_raw(-(-x.numel() // 4)).view(np.uint16)[: x.numel()]
        dropped = int(self.rate * _LEVELS)
        factors = np.multiply(bits >= dropped, _LEVELS / (_LEVELS - dropped), dtype=np.float32)
        return x * torch.from_numpy(factors).view(x.shape)
