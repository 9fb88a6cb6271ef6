"""Cache SigLIP's embedding of each distinct sentence."""

from gte.artifacts.pairs import read_pairs
from gte.core.errors import friendly_errors
from gte.core.files import write_placeholder
from gte.core.params import load_run
from gte.core.switches import NOT_NEEDED, needed

KIND = "siglip/text"


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    if not needed(params, KIND):
        write_placeholder(paths.features(KIND), NOT_NEEDED)
        return
    # Imported here because they take seconds.
    from gte.runtime.distributed import join_world
    from gte.vision.siglip import SiglipSettings
    from gte.vision.siglip_text import TextTower, embed_sentences

    files = *map(paths.pairs, ("train", "dev", "test")), paths.given_hard
    tables = (read_pairs(file, ["premise_tokens", "hypothesis_tokens"]) for file in files)
    sentences = (sentence for table in tables for sentence in table.to_numpy().flat)
    with join_world(params.get("device")) as world:
        tower, scratch = TextTower(SiglipSettings.read(params)), paths.scratch("siglip-text")
        embed_sentences(tower, sentences, paths.features(KIND), scratch, world)


if __name__ == "__main__":
    main()
