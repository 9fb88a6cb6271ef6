"""Cache each picture's vector and grid."""

from gte.artifacts.image_list import read_pictures
from gte.core.errors import friendly_errors
from gte.core.files import write_placeholder
from gte.core.params import load_run
from gte.core.switches import NOT_NEEDED, needed
from gte.io.unpack import unpacked

KINDS = ("vector", "grid")


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    pictures = read_pictures(paths.pictures)
    stores = {kind: paths.features(kind) for kind in needed(params, *KINDS) if pictures}
    if stores:
        # Imported here because they take seconds.
        from gte.runtime.distributed import join_world
        from gte.vision.backbone import Backbone, BackboneSettings
        from gte.vision.extract import extract

        pictures = unpacked(paths.source, pictures, paths.unpacked)
        with join_world(params.get("device")) as world:
            backbone = Backbone(params.preset_section(BackboneSettings, "features"))
            extract(backbone, paths.source, pictures, stores, paths.scratch("features"), world)
    reason = NOT_NEEDED if pictures else "The data has no images."
    for kind in set(KINDS) - stores.keys():
        write_placeholder(paths.features(kind), reason)


if __name__ == "__main__":
    main()
