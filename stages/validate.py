"""Check the settings before anything slow runs."""

from pathlib import Path

from gte.errors import friendly_errors
from gte.files import write_text
from gte.params import load_run
from gte.validation import validate


@friendly_errors()
def main() -> None:
    params, _ = load_run()
    validate(params)
    # Other stages depend on this file so that they run later. It never changes, so none reruns.
    write_text(Path("build/validated"), "params.yaml is valid.\n")


if __name__ == "__main__":
    main()
