"""Record the predictions of the model named on the command line."""

import sys

import gte.quick_start  # noqa: F401
from gte.data.records import write_no_records
from gte.errors import friendly_errors
from gte.files import is_writer
from gte.params import load_run
from gte.training.folders import is_left_out


@friendly_errors()
def main(name: str) -> None:
    params, paths = load_run()
    if is_left_out(paths.model(name)):
        if is_writer():
            write_no_records(name, paths)
        return
    # Imported here because they take seconds.
    from gte.distributed import join_world
    from gte.training.evaluate import evaluate

    with join_world(params.get("device")) as world:
        evaluate(name, paths, world)


if __name__ == "__main__":
    main(sys.argv[1])
