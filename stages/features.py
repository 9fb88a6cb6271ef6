"""Cache each picture's vector and grid."""

from gte.data.pictures import read_pictures
from gte.distributed import join_world
from gte.errors import friendly_errors
from gte.params import load_run
from gte.vision.backbone import Backbone, BackboneSettings
from gte.vision.extract import extract


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    with join_world(params.get("device")) as world:
        extract(
            Backbone(params.preset_section(BackboneSettings, "features")),
            paths.source,
            read_pictures(paths.pictures),
            {kind: paths.features(kind) for kind in ("vector", "grid")},
            paths.scratch("features"),
            world,
        )


if __name__ == "__main__":
    main()
