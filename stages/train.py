"""Train the model named on the command line, once for each seed."""

import sys

import gte.runtime.quick_start  # noqa: F401
from gte.artifacts.task import Task
from gte.core.errors import friendly_errors
from gte.core.files import is_writer
from gte.core.params import load_run
from gte.core.roster import members_of, obstacle
from gte.training.folders import assemble, leave_out, write_receipt


@friendly_errors()
def main(name: str) -> None:
    params, paths = load_run()
    why_not, entry = obstacle(params, name, Task.read(paths.task)), params.get("models", name)
    leads = is_writer()
    if not why_not and not members_of(entry):
        # Imported here because they take seconds.
        from gte.runtime.distributed import join_world
        from gte.training.spec import Spec
        from gte.training.train import train

        spec = Spec.read(params, name)
        with join_world(params.get("device")) as world:
            train(name, spec, spec.seeds(params), params.get("precision"), paths, world)
    elif leads and why_not:
        leave_out(name, why_not, paths)
    elif leads:
        assemble(name, members_of(entry), paths)
    if leads:
        write_receipt(name, entry["features"], paths)


if __name__ == "__main__":
    main(sys.argv[1])
