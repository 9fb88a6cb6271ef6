import subprocess
import sys

import pytest
from model_builders import ALONE
from projects import LOOPBACK, loopback_torchrun
from safetensors.torch import load_file
from source_imports import ROOT
from torch.testing import assert_close
from two_processes import observe

MODELS = ("v_lstm", "vqa_both", "v_bimpm", "v_esim", "esim_tree", "siglip")


@pytest.mark.slow
def test_two_processes_give_the_gradients_of_one_and_predict_each_pair_once(tmp_path, monkeypatch):
    script = ROOT / "tests" / "two_processes.py"
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", LOOPBACK)
    subprocess.run([sys.executable, *loopback_torchrun(), script, tmp_path, *MODELS], check=True)
    for name in MODELS:
        alone = observe(name, ALONE)
        both = [load_file(tmp_path / f"{name}-{rank}") for rank in range(2)]
        assert [int(one.pop("seen")) for one in (alone, *both)] == [9, 5, 4]
        for one in both:
            assert_close(one, alone, atol=1e-5, rtol=1e-3)
