"""The disk that a dataset's features will take, under the networks that params.yaml names.

Widths follow from a network's name, since building it to ask would make `gte check` slow.
"""

from typing import Any

from gte.core.errors import UserError
from gte.core.params import FILE, Params
from gte.corpus.prepare import Joined
from gte.pipeline.project import shipped_file

_BYTES = 2  # float16
_GRID_CELLS, _BOXES = 49, 36
_SIGLIP_WIDTHS = {"large": 1024, "so400m": 1152, "base": 768}


def widths(network: str) -> tuple[int, int]:
    """Of a network's vector, and of its last map."""
    name = network.rpartition("/")[2].partition(".")[0]
    if name.startswith("vgg"):
        return 4096, 512
    # Every deeper ResNet, DETR's too, is built of bottleneck blocks.
    return (512, 512) if name in ("resnet18", "resnet34") else (2048, 2048)


def _params() -> Params:
    """This project's; elsewhere, those that `gte init` would write."""
    try:
        params = Params.read()
        params.get("presets", params.preset, "features", "network")
    except UserError:
        return Params.read(shipped_file(FILE.name))
    return params


def _network(preset: Any, section: str) -> str:
    return str(preset.get(section, {}).get("network", ""))


def feature_bytes(joined: Joined) -> dict[str, int]:
    """By preset, for the vectors, the grids and the regions."""
    found = {}
    for name, preset in _params().get("presets").items():
        vector, cell = widths(_network(preset, "features"))
        if joined.regions.files:
            regions = joined.regions.most_boxes * joined.regions.width
        else:
            regions = _BOXES * widths(_network(preset, "regions"))[1]
        found[name] = _BYTES * len(joined.images.pictures) * (vector + _GRID_CELLS * cell + regions)
    return found


def siglip_bytes(joined: Joined) -> int:
    """Under the chosen preset."""
    params = _params()
    network = _network(params.get("presets", params.preset), "siglip")
    size = next((size for size in _SIGLIP_WIDTHS if size in network), "base")
    sides = (pairs[side] for pairs in joined.pairs.values() for side in ("premise", "hypothesis"))
    # A sentence takes a row, and one for each word and for its full stop.
    rows = sum(len(sentence.split()) + 2 for sentence in set().union(*sides))
    return _BYTES * _SIGLIP_WIDTHS[size] * (rows + len(joined.images.pictures))
