"""Parts of `params.yaml` that dvc.yaml cannot name, or would repeat at length in dvc.lock.

Each is written to a file, and DVC reruns the stages that depend on it when it changes.
"""

from typing import Any

from gte.core.params import Params
from gte.core.switches import needed
from gte.swaps.plans import AuditSettings
from gte.vision.siglip import SiglipSettings


def wanted(params: Params) -> dict[str, Any]:
    siglip = SiglipSettings.read(params).model_dump(mode="json")
    return {
        "features": needed(params, "vector", "grid"),
        "regions": needed(params, "regions"),
        "siglip_images": needed(params, "siglip/images") and siglip,
        "siglip_text": needed(params, "siglip/text") and siglip,
        "audit": AuditSettings.read(params).model_dump(mode="json"),
        "report": [params.get("models"), params.preset, params.get("presets", params.preset)],
    }
