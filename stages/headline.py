"""Write the metrics and plot data of the model that `model` names."""

from gte.artifacts.task import Task
from gte.core.console import note
from gte.core.errors import friendly_errors
from gte.core.params import load_run
from gte.core.schema import Grounding
from gte.report.headline import write_headline


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    model = params.get("model")
    grounding = Grounding(params.get("models", model, "grounding"))
    if obstacle := Task.read(paths.task).obstacle(grounding):
        note(f"{model} has no scores, because {obstacle}. Choose another with -S model=NAME.")
    write_headline(model, paths, paths.reports.parent, obstacle)


if __name__ == "__main__":
    main()
