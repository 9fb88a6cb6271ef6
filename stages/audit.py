"""Record what the model named on the command line predicts when its images are swapped."""

import sys

import gte.quick_start  # noqa: F401
from gte.errors import friendly_errors
from gte.files import write_placeholder
from gte.params import load_run
from gte.schema import Grounding


@friendly_errors()
def main(name: str) -> None:
    params, paths = load_run()
    grounding = Grounding(params.get("models", name, "grounding"))
    if not grounding.reads_image or not (paths.model(name) / "model.json").exists():
        write_placeholder(paths.audit(name), "This model reads no image, or was left out.")
        return
    # Imported here because they take seconds, and a blind model does without them.
    from gte.data.swaps import AuditSettings
    from gte.distributed import join_world
    from gte.training.probe import probe

    with join_world(params.get("device")) as world:
        probe(name, AuditSettings.read(params), paths, world)


if __name__ == "__main__":
    main(sys.argv[1])
