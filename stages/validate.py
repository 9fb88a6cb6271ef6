"""Check the settings before anything slow runs."""

from pathlib import Path

from gte.core.errors import friendly_errors
from gte.core.files import write_json, write_text
from gte.core.params import load_run
from gte.pipeline.project import check_current
from gte.pipeline.validation import validate
from gte.pipeline.wanted import wanted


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
