"""Draw the report's figures."""

from gte.analysis.study import load_study
from gte.errors import friendly_errors
from gte.params import load_run
from gte.report.plots import write_plots


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    write_plots(load_study(params, audited=True), paths.reports / "plots")


if __name__ == "__main__":
    main()
