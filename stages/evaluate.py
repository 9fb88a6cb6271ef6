"""Record the predictions of the model named on the command line."""

import sys

import gte.runtime.quick_start  # noqa: F401
from gte.artifacts.records import write_no_records
from gte.core.errors import friendly_errors
from gte.core.files import is_writer
from gte.core.params import load_run
from gte.training.folders import is_left_out


@friendly_errors()
def main(name: str) -> None:
    params, paths = load_run()
    if is_left_out(paths.model(name)):
        if is_writer():
            write_no_records(name, paths)
        return
    # Imported here because they take seconds.
    from gte.inference.evaluate import evaluate
    from gte.runtime.distributed import join_world

    with join_world(params.get("device")) as world:
        evaluate(name, paths, world)


if __name__ == "__main__":
    main(sys.argv[1])
