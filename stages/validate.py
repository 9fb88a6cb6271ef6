"""Check the settings before anything slow runs."""

from pathlib import Path

from gte.errors import friendly_errors
from gte.files import write_json, write_text
from gte.params import load_run
from gte.project import check_current
from gte.validation import validate
from gte.wanted import wanted


@friendly_errors()
def main() -> None:
    params, _ = load_run()
    check_current(Path())
    validate(params)
    # Other stages depend on this file so that they run later. It never changes, so none reruns.
    write_text(Path("build/validated"), "params.yaml is valid.\n")
    for stage, work in wanted(params).items():
        write_json(Path("build/wanted") / f"{stage}.json", work)


if __name__ == "__main__":
    main()
