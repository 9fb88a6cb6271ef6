"""Train the model named on the command line, once for each seed."""

import sys

from gte.distributed import join_world
from gte.errors import friendly_errors
from gte.models.spec import Spec
from gte.params import load_run
from gte.training.train import train


@friendly_errors()
def main(name: str) -> None:
    params, paths = load_run()
    seeds = params.get("presets", params.preset, "seeds")
    with join_world(params.get("device")) as world:
        train(name, Spec.read(params, name), seeds, params.get("precision"), paths, world)


if __name__ == "__main__":
    main(sys.argv[1])
