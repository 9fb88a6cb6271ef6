"""Find each test image's foil."""

from gte.console import note
from gte.data.pairs import read_pairs
from gte.errors import friendly_errors
from gte.files import write_placeholder
from gte.params import load_run
from gte.vision.foils import least_similar, write_foils
from gte.vision.store import FeatureStore


@friendly_errors()
def main() -> None:
    _, paths = load_run()
    if not paths.features("vector").is_dir():
        write_placeholder(paths.foils("vector"), "The data has no images, or no model reads them.")
        return
    store = FeatureStore.open(paths.features("vector"))
    files = paths.pairs("test"), paths.given_hard
    test, hard = (read_pairs(file)["image_id"].tolist() for file in files)
    foils = least_similar(store, test + hard, test)
    write_foils(foils, paths.foils("vector"))
    note(f"{len(foils):,} images have {foils['foil_id'].nunique():,} distinct foils.")


if __name__ == "__main__":
    main()
