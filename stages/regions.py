"""Cache each picture's regions and their boxes: from the dataset's own files, or a network."""

import gte.runtime.quick_start  # noqa: F401
from gte.artifacts.plan import LEFT_OUT, read_plan
from gte.core.errors import friendly_errors
from gte.core.files import write_placeholders
from gte.core.params import load_run


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    plan = read_plan(paths.plan("regions"))
    stores = {kind: paths.features(kind) for kind in ("regions", "boxes")}
    if LEFT_OUT in plan:
        write_placeholders(plan[LEFT_OUT], *stores.values())
        return
    # Imported here because they take seconds.
    from gte.artifacts.image_list import read_pictures
    from gte.corpus.region_files import RegionList
    from gte.corpus.region_import import import_regions
    from gte.io.unpack import unpacked
    from gte.runtime.distributed import join_world
    from gte.vision.extract import extract
    from gte.vision.regions import RegionSettings, region_extractor

    listed, scratch = RegionList.read(paths.region_list), paths.scratch("regions")
    with join_world(params.get("device")) as world:
        if listed.files:
            if world.leads:
                import_regions(paths.source, listed, stores, scratch)
            world.wait()
        else:
            pictures = unpacked(paths.source, read_pictures(paths.pictures), paths.unpacked)
            extractor = region_extractor(RegionSettings(**plan))
            extract(extractor, paths.source, pictures, stores, scratch, world)


if __name__ == "__main__":
    main()
