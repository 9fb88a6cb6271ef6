"""Small arrays between the host and a GPU, without making either wait for the other."""

import numpy as np
import torch
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

# By identity: a tensor that is computed from one of these has no copy, and so never a stale one.
_COPIES = WeakTensorKeyDictionary()


def keep_on_host(sent: Tensor, original: Tensor) -> None:
    """Remember the values of `sent`, which nothing may then change in place."""
    if not sent.is_cpu:
        _COPIES[sent] = original.numpy()


def on_host(tensor: Tensor) -> np.ndarray:
    """Its values. Unless they were kept, this waits for the device."""
    kept = _COPIES.get(tensor)
    return tensor.cpu().numpy() if kept is None else kept


def send(array: np.ndarray, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    if device.type != "cuda":
        return tensor.to(device)
    # CUDA may wait for its stream before it copies from memory that is not pinned.
    return tensor.pin_memory().to(device, non_blocking=True)
