"""Cache SigLIP's embedding of each picture."""

from gte.artifacts.image_list import read_pictures
from gte.core.errors import friendly_errors
from gte.core.files import write_placeholder
from gte.core.params import load_run
from gte.core.switches import NOT_NEEDED, needed
from gte.io.unpack import unpacked

KIND = "siglip/images"


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    store, pictures = paths.features(KIND), read_pictures(paths.pictures)
    if not pictures or not needed(params, KIND):
        write_placeholder(store, NOT_NEEDED if pictures else "The data has no images.")
        return
    # Imported here because they take seconds.
    from gte.runtime.distributed import join_world
    from gte.vision.extract import extract
    from gte.vision.siglip import ImageTower, SiglipSettings

    pictures = unpacked(paths.source, pictures, paths.unpacked)
    with join_world(params.get("device")) as world:
        tower, scratch = ImageTower(SiglipSettings.read(params)), paths.scratch("siglip-images")
        extract(tower, paths.source, pictures, {"siglip": store}, scratch, world)


if __name__ == "__main__":
    main()
