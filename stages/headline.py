"""Write the metrics and plot data of the model that `model` names."""

from gte.core.console import note
from gte.core.errors import friendly_errors
from gte.core.params import load_run
from gte.report.headline import write_headline
from gte.training.model_folders import why_left_out


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    model = params.get("model")
    if reason := why_left_out(paths.model(model)):
        note(f"{model} has no scores, because {reason}. Choose another with -S model=NAME.")
    write_headline(model, paths, paths.reports.parent, reason)


if __name__ == "__main__":
    main()
