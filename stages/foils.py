"""Find each test image's foil."""

from gte.console import note
from gte.data.pairs import read_pairs
from gte.errors import friendly_errors
from gte.params import load_run
from gte.vision.foils import least_similar, write_foils
from gte.vision.store import FeatureStore


@friendly_errors()
def main() -> None:
    _, paths = load_run()
    store = FeatureStore.open(paths.features("vector"))
    test, hard = (read_pairs(paths.pairs(split))["image_id"].tolist() for split in ("test", "hard"))
    foils = least_similar(store, test + hard, test)
    write_foils(foils, paths.foils("vector"))
    note(f"{len(foils):,} images have {foils['foil_id'].nunique():,} distinct foils.")


if __name__ == "__main__":
    main()
