"""Record the predictions of the model named on the command line."""

import sys

from gte.device import use_device
from gte.errors import friendly_errors
from gte.params import load_run
from gte.training.evaluate import evaluate


@friendly_errors()
def main(name: str) -> None:
    params, paths = load_run()
    evaluate(name, paths, use_device(params.get("device")))


if __name__ == "__main__":
    main(sys.argv[1])
