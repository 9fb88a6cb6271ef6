"""Gather the test pairs' tags."""

import pandas as pd

from gte.analysis.tag_sets import TagSets
from gte.data.pairs import read_pairs
from gte.errors import friendly_errors
from gte.params import load_run


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    pairs = pd.concat([read_pairs(paths.pairs("test")), read_pairs(paths.given_hard)])
    wordnet = params.get("wordnet")
    TagSets.gather(paths.source, pairs, wordnet).write(paths.tags)


if __name__ == "__main__":
    main()
