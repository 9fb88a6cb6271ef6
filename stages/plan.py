"""Decide which models run, and give each stage its settings."""

from gte.core.console import note
from gte.core.errors import friendly_errors
from gte.core.params import load_run
from gte.pipeline.plan import write_plans


@friendly_errors()
def main() -> None:
    params, _ = load_run()
    models = write_plans(params)["study"]["models"]
    note(f"Models that run: {', '.join(models) or 'none'}.")


if __name__ == "__main__":
    main()
