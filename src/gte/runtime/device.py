"""The choice of processor."""

import ctypes
import platform

import torch

from gte.core.errors import UserError
from gte.core.params import FILE, unknown

DEVICES = ("auto", "cpu", "cuda", "mps")
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def _keep_freed_memory() -> None:
    """glibc returns every large tensor's pages to the kernel, and faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def _settle_vector_math() -> None:
    """MKL picks its kernels for tanh, sqrt and the like in the first such call, without a lock.

    A second thread in that call can get a less exact kernel, and training then takes another path
    (github.com/pytorch/pytorch/issues/188792). One element is too few to share among threads.
    """
    torch.ones(1).tanh()


def use_device(name: str) -> torch.device:
    """Choose a device and tune the process for it. `auto` takes CUDA, then MPS, then the CPU."""
    if name not in DEVICES:
        raise unknown("device", name, DEVICES)
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(kind for kind, found in present.items() if found)
    if not present[name]:
        raise UserError(f"device is {name}, and PyTorch finds none.", "Set device: auto.", FILE)
    _settle_vector_math()
    if name == "cpu":
        _keep_freed_memory()
    return torch.device(name)
