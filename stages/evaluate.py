"""Record the predictions of the model named on the command line."""

import sys

from gte.distributed import join_world
from gte.errors import friendly_errors
from gte.params import load_run
from gte.training.evaluate import evaluate


@friendly_errors()
def main(name: str) -> None:
    params, paths = load_run()
    with join_world(params.get("device")) as world:
        evaluate(name, paths, world)


if __name__ == "__main__":
    main(sys.argv[1])
