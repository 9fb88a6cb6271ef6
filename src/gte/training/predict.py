"""A model's probabilities for a split."""

import numpy as np
import torch
from torch import Tensor, nn

from gte.data.batches import Examples

BATCH_SIZE = 128


@torch.no_grad()
def predict_logits(model: nn.Module, examples: Examples, device: torch.device) -> Tensor:
    """[examples, labels] on the CPU, in the examples' order."""
    model.eval()
    batches = examples.in_order_of_length(BATCH_SIZE, np.arange(len(examples)))
    logits = torch.cat([model(examples.batch(rows, device)) for rows in batches]).cpu()
    return logits[np.argsort(np.concatenate(batches))]
