"""Record what the model named on the command line predicts when its images are swapped."""

import sys

import gte.runtime.quick_start  # noqa: F401
from gte.core.errors import friendly_errors
from gte.core.files import write_placeholder
from gte.core.params import load_run
from gte.core.schema import Grounding


@friendly_errors()
def main(name: str) -> None:
    params, paths = load_run()
    grounding = Grounding(params.get("models", name, "grounding"))
    if not grounding.reads_image or not (paths.model(name) / "model.json").exists():
        write_placeholder(paths.audit(name), "This model reads no image, or was left out.")
        return
    # Imported here because they take seconds, and a blind model does without them.
    from gte.inference.swapped_images import predict_swapped
    from gte.runtime.distributed import join_world
    from gte.swaps.plans import AuditSettings

    with join_world(params.get("device")) as world:
        predict_swapped(name, AuditSettings.read(params), paths, world)


if __name__ == "__main__":
    main(sys.argv[1])
