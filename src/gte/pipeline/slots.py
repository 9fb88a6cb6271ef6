"""How many stages run at a time, and on which GPU each."""

import os
import shutil
import subprocess

from gte.core.params import Params

Slot = dict[str, str]  # the environment variables of one of the stages that run at a time

_STAGES_PER_GPU = 3  # These models are small, and one alone leaves a GPU mostly idle.


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # A cluster's scheduler grants fewer than there are.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _gpus() -> list[str]:
    if (visible := os.getenv("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in visible.split(",") if name not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    return done.stdout.split() if done.returncode == 0 else []


def make_slots(params: Params, jobs: int | None) -> list[Slot]:
    if os.getenv("GTE_LAUNCHER"):  # Each stage spreads over the machine by itself.
        return [{} for _ in range(jobs or 1)]
    gpus = _gpus() if params.get("device") in ("auto", "cuda") else []
    most = max(1, _cores() // params.threads)
    if not gpus:
        return [{} for _ in range(jobs or most)]
    count = jobs or min(most, _STAGES_PER_GPU * len(gpus))
    return [{"CUDA_VISIBLE_DEVICES": gpus[number % len(gpus)]} for number in range(count)]
