"""`gte run`."""

from functools import partial

from dvc.exceptions import DvcException
from dvc.repo import Repo

from gte.cli.output import Output
from gte.core.errors import UserError
from gte.core.params import Params
from gte.pipeline.experiment import save_experiment, set_params
from gte.pipeline.plan import discard_outdated_plans, is_left_out
from gte.pipeline.runner import run_stages
from gte.pipeline.slots import make_slots


def bring_up_to_date(
    params: Params, targets: list[str], jobs: int | None, as_experiment: bool = False
) -> tuple[list[str], str | None]:
    """The stages that changed, and the experiment's name."""
    slots = make_slots(params, jobs)
    discard_outdated_plans(params)
    try:
        with Repo() as repo:
            changed = run_stages(repo, targets, slots, partial(is_left_out, params))
            return changed, save_experiment(repo, targets) if as_experiment else None
    except DvcException as error:
        remedy = "`dvc stage list` names the stages, and `dvc status` what each lacks."
        raise UserError(f"DVC stopped: {error}", remedy) from None


def run_pipeline(targets: list[str], settings: list[str], jobs: int | None) -> Output:
    if settings:
        set_params(settings)
    changed, experiment = bring_up_to_date(Params.read(), targets, jobs, bool(settings))
    text = f"{len(changed)} stages were brought up to date." if changed else "All is up to date."
    if experiment:
        text += f" The experiment is {experiment}."
    return {"stages": changed, "experiment": experiment}, text
