"""Cache each picture's regions and their boxes."""

from gte.data.pictures import read_pictures
from gte.device import use_device
from gte.errors import friendly_errors
from gte.params import load_run
from gte.vision.extract import extract
from gte.vision.regions import RegionSettings, region_extractor


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    extract(
        region_extractor(params.preset_section(RegionSettings, "regions")),
        paths.source,
        read_pictures(paths.pictures),
        {kind: paths.features(kind) for kind in ("regions", "boxes")},
        paths.scratch("regions"),
        use_device(params.get("device")),
    )


if __name__ == "__main__":
    main()
