"""Checks of the installation, the device, the disk and the memory."""

import platform
import shutil
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import psutil
import torch
from packaging.requirements import Requirement

from gte.core.errors import UserError
from gte.core.params import Params
from gte.pipeline.project import check_current
from gte.pipeline.validation import read_device

_DISTRIBUTION = "grounded-entailment"
_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str  # with the remedy, if it failed


def gigabytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e8 else f"{count / 1e6:.0f} MB"


def _unmet_requirements() -> list[str]:
    unmet = []
    for needed in map(Requirement, metadata.requires(_DISTRIBUTION) or []):
        if needed.marker and not needed.marker.evaluate({"extra": ""}):
            continue
        found = next((one.version for one in metadata.distributions(name=needed.name)), None)
        if not found or not needed.specifier.contains(found, prereleases=True):
            unmet.append(f"{needed} is needed, and {found or 'none'} is installed. Install it.")
    return unmet


def installation() -> Check:
    faults = _unmet_requirements()
    if not shutil.which("git"):
        faults.append("git is not installed, and DVC needs it. Install it.")
    try:
        from torchvision.ops import roi_align

        roi_align(torch.ones(1, 1, 2, 2), [torch.ones(1, 4)], output_size=1)
    except (ImportError, RuntimeError) as error:
        faults.append(f"torchvision does not work ({error}). Install the build made for PyTorch's.")
    try:
        check_current(Path())
    except UserError as error:
        faults.append(f"{error.cause} {error.remedy}")
    versions = f"Python {platform.python_version()}, PyTorch {torch.__version__}."
    return Check("installation", not faults, " ".join([versions, *faults]))


def device(params: Params) -> tuple[Check, torch.device | None]:
    try:
        chosen, warning = read_device(params)
    except UserError as error:
        return Check("device", False, f"{error.cause} {error.remedy}"), None
    name = torch.cuda.get_device_name() if chosen.type == "cuda" else chosen.type.upper()
    if warning:
        return Check("device", False, f"{name}. {warning} Or set device: cpu."), chosen
    return Check("device", True, f"{name}, with precision: {params.get('precision')}."), chosen


def disk(needs: dict[str, int]) -> Check:
    needed, free = sum(needs.values()), shutil.disk_usage(Path()).free
    parts = ", ".join(f"{gigabytes(size)} for {what}" for what, size in needs.items() if size)
    detail = f"{gigabytes(free)} free, and about {gigabytes(needed)} needed ({parts})."
    remedy = "" if needed <= free else " Free some, or move the project to a larger disk."
    return Check("disk", not remedy, detail + remedy)


def host_memory() -> int:
    """A container may be granted less than the machine has."""
    limit = _MEMORY_LIMIT.read_text().strip() if _MEMORY_LIMIT.is_file() else "max"
    total = psutil.virtual_memory().total
    return total if limit == "max" else min(total, int(limit))


def memory(name: str, needs: list[int], jobs: int, room: int) -> Check:
    """Whether the `jobs` largest of `needs` fit together."""
    largest = sorted(needs, reverse=True)[:jobs]
    fitting = sum(sum(largest[: count + 1]) <= room for count in range(len(largest)))
    detail = (
        f"{gigabytes(room)}, and about {gigabytes(sum(largest))} needed to train "
        f"{len(largest)} at a time."
    )
    if fitting < len(largest):
        detail += f" Only {fitting} fit; lower --jobs." if fitting else " Lower batch_size."
    return Check(name, fitting == len(largest), detail)
