"""Cache each picture's regions and their boxes: from the dataset's own files, or a network."""

from gte.artifacts.image_list import read_pictures
from gte.core.errors import friendly_errors
from gte.core.files import write_placeholder
from gte.core.params import load_run
from gte.core.switches import NOT_NEEDED, needed
from gte.corpus.region_files import RegionList
from gte.io.unpack import unpacked


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    stores = {kind: paths.features(kind) for kind in ("regions", "boxes")}
    listed, pictures = RegionList.read(paths.region_list), read_pictures(paths.pictures)
    if not (wanted := needed(params, "regions")) or not (listed.files or pictures):
        for store in stores.values():
            write_placeholder(store, "The data has no images." if wanted else NOT_NEEDED)
        return
    # Imported here because they take seconds.
    from gte.corpus.region_import import import_regions
    from gte.runtime.distributed import join_world
    from gte.vision.extract import extract
    from gte.vision.regions import RegionSettings, region_extractor

    scratch = paths.scratch("regions")
    with join_world(params.get("device")) as world:
        if listed.files:
            if world.leads:
                import_regions(paths.source, listed, stores, scratch)
            world.wait()
        else:
            pictures = unpacked(paths.source, pictures, paths.unpacked)
            extractor = region_extractor(params.preset_section(RegionSettings, "regions"))
            extract(extractor, paths.source, pictures, stores, scratch, world)


if __name__ == "__main__":
    main()
