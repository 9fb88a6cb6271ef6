"""Cache each picture's vector and grid."""

from gte.data.pictures import read_pictures
from gte.device import use_device
from gte.errors import friendly_errors
from gte.params import load_run
from gte.vision.backbone import Backbone, BackboneSettings
from gte.vision.extract import extract


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    extract(
        Backbone(params.preset_section(BackboneSettings, "features")),
        paths.source,
        read_pictures(paths.pictures),
        {kind: paths.features(kind) for kind in ("vector", "grid")},
        paths.scratch("features"),
        use_device(params.get("device")),
    )


if __name__ == "__main__":
    main()
