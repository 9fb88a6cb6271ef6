import subprocess
import sys

import pytest
import torch

# MKL reads this variable while it picks its kernels. 9 is what a thread sees if it comes in the
# middle of that on an AVX-512 Xeon, so setting it late stands in for a race that is rarely lost.
ERROR_OF_TANH = """
import os, numpy, torch
from gte.runtime.device import use_device
{set_up}
os.environ["MKL_VML_DEBUG_CPU_TYPE"] = "9"
x = torch.linspace(-3, 3, 10_000)
print(numpy.abs(x.tanh().numpy() - numpy.tanh(x.double().numpy())).max())
"""
ROUNDING = 2**-23


def error_of_tanh(set_up):
    command = [sys.executable, "-c", ERROR_OF_TANH.format(set_up=set_up)]
    return float(subprocess.check_output(command, text=True))


@pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"),
    reason="MKL's inexact kernel needs AVX2",
)
def test_choosing_a_device_settles_mkls_kernels_before_threads_can_race_for_them():
    assert error_of_tanh("use_device('cpu')") <= ROUNDING
    if error_of_tanh("") <= ROUNDING:
        pytest.skip("this PyTorch has no inexact kernel to fall into")
