"""Write the metrics and plot data of the model that `model` names."""

from gte.errors import friendly_errors
from gte.params import load_run
from gte.report.headline import write_headline


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    write_headline(params.get("model"), paths, paths.reports.parent)


if __name__ == "__main__":
    main()
