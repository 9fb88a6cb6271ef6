"""Cache each picture's regions and their boxes."""

from gte.data.pictures import read_pictures
from gte.distributed import join_world
from gte.errors import friendly_errors
from gte.params import load_run
from gte.vision.extract import extract
from gte.vision.regions import RegionSettings, region_extractor


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    with join_world(params.get("device")) as world:
        extract(
            region_extractor(params.preset_section(RegionSettings, "regions")),
            paths.source,
            read_pictures(paths.pictures),
            {kind: paths.features(kind) for kind in ("regions", "boxes")},
            paths.scratch("regions"),
            world,
        )


if __name__ == "__main__":
    main()
