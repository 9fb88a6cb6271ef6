"""The commands that set up the study, run it and use its models."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from gte.cli.options import AsJson, Columns, DeviceName, Images, Jobs, WithImage
from gte.cli.output import show
from gte.core.errors import UserError, examples

DOWNLOADS = (
    "paper",
    "snli",
    "snli-dev-test",
    "hard",
    "glove",
    "wordnet",
    "tags",
    "predictions",
    "flickr30k",
)

Folder = Annotated[Path, Argument(metavar="DIR")]
Setting = Annotated[str | None, Option(help="default: as in params.yaml")]

app = Typer()


@app.command()
def init(folder: Folder, as_json: AsJson = False) -> None:
    """Make a project, or update one after an upgrade."""
    from gte.pipeline.project import create, is_project, refresh

    existed = is_project(folder)
    notes = refresh(folder) if existed else create(folder)
    done = "now uses this installation's pipeline" if existed else "is a new project with the demo"
    lines = [f"{folder} {done}.", *notes, f"Next: cd {shlex.quote(str(folder))} && gte run"]
    show(as_json, {"folder": str(folder), "created": not existed, "notes": notes}, "\n".join(lines))


@app.command()
def download(
    names: Annotated[list[str], Argument(metavar="NAME", help=", ".join(DOWNLOADS))],
    to: Annotated[Path, Option(metavar="DIR", help="where to put them")] = Path("data/vsnli"),
    mirror: Annotated[
        str | None,
        Option(metavar="URL", help="a served copy of such a folder, in place of the sources"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fetch the study's public files."""
    from gte.data.download.catalogue import download_named

    for name in names:
        if name not in DOWNLOADS:
            raise UserError(f'unknown download "{name}".', f"Use any of: {', '.join(DOWNLOADS)}.")
    paths = download_named(names, to, mirror)
    text = f"{len(paths):,} verified file{'s' * (len(paths) != 1)} in {to}."
    show(as_json, {"files": list(map(str, paths))}, text)


@app.command()
def check(
    folder: Folder,
    strict: Annotated[
        bool, Option("--strict", help="exit 2 on any problem that would stop a run")
    ] = False,
    partial: Annotated[
        bool, Option("--partial", help="leave out a benchmark's faulty rows")
    ] = False,
    columns: Columns = None,
    images: Images = None,
    as_json: AsJson = False,
) -> None:
    """Report on a dataset or a benchmark, and all its problems."""
    from gte.cli.benchmark import describe_benchmark, has_questions
    from gte.cli.check import check_dataset
    from gte.data.benchmark.layout import Layout
    from gte.data.sources import Source

    layout = Layout.parse(columns, images)
    if has_questions(folder, layout) or layout != Layout():
        show(as_json, *describe_benchmark(Source(folder, partial=partial, layout=layout)))
    else:
        show(as_json, *check_dataset(folder, strict))


@app.command()
def doctor(
    preset: Setting = None,
    dataset: Setting = None,
    data_root: Setting = None,
    device: Setting = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Check this machine, and estimate the study's time."""
    from gte.cli.doctor import check_machine

    settings = {"preset": preset, "dataset": dataset, "data_root": data_root, "device": device}
    result, text = check_machine(settings, jobs)
    show(as_json, result, text)
    if not result["passed"]:
        raise Exit(1)


@app.command()
def run(
    targets: Annotated[list[str] | None, Argument(metavar="STAGE", help="default: all")] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "-S",
            "--set-param",
            metavar="KEY=VALUE",
            help="change params.yaml, and record the run as a DVC experiment",
        ),
    ] = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Run the pipeline's stages side by side, on every core and GPU."""
    from gte.core.params import Params
    from gte.pipeline.experiment import set_params
    from gte.pipeline.runner import bring_up_to_date

    if settings:
        set_params(settings)
    changed, experiment = bring_up_to_date(Params.read(), targets or [], jobs, bool(settings))
    text = f"{len(changed)} stages were brought up to date." if changed else "All is up to date."
    if experiment:
        text += f" The experiment is {experiment}."
    show(as_json, {"stages": changed, "experiment": experiment}, text)


@app.command()
def export(
    models: Annotated[
        list[str] | None, Argument(metavar="MODEL", help="default: all that run")
    ] = None,
    to: Annotated[Path, Option(metavar="DIR", help="where to put them")] = Path("published/ours"),
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Run models, and copy their predictions out for publication."""
    from gte.core.params import Params
    from gte.pipeline.export import export as export_models
    from gte.report.published.exported import Exported

    params = Params.read()
    out = Exported(params.paths.data_root, params.paths.dataset, to)
    new, kept = export_models(params, out, models or [], jobs)
    text = f"{out.build} has {len(new)} new models, and held {len(kept)} already."
    if older := [name for name, differences in kept.items() if differences]:
        text += (
            f" It keeps {examples(older)} from other code or settings. To export one again, delete "
            "its file under predictions, and its twin's."
        )
    show(as_json, {"folder": str(out.build), "exported": new}, text)


@app.command()
def predict(
    model: Annotated[Path, Argument(metavar="MODEL_DIR")],
    premise: Annotated[str | None, Option(metavar="P")] = None,
    hypothesis: Annotated[str | None, Option(metavar="H")] = None,
    image: Annotated[Path | None, Option(metavar="F")] = None,
    file: Annotated[Path | None, Option(help="a table of pairs, in place of those three")] = None,
    images: Annotated[
        Path | None, Option(metavar="DIR", help="its images' folder; default: the table's")
    ] = None,
    with_image: WithImage = False,
    out: Annotated[Path | None, Option(metavar="CSV", help="default: standard output")] = None,
    seed: Annotated[int | None, Option(min=0, help="default: the first that was trained")] = None,
    device: DeviceName = "auto",
    network: Annotated[
        Path | None, Option(metavar="DIR", help="the image network, if the model lacks its copy")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a saved model on a pair or a file."""
    is_mixed = (
        (premise or hypothesis or image) if file else (hypothesis is None or out or with_image)
    )
    if is_mixed:
        remedy = "Use --hypothesis, or --file and perhaps --out and --with-image."
        raise UserError("give either one pair or a file.", remedy)

    from gte.cli.predict import predict_file, predict_pair
    from gte.inference.predictor import Predictor

    predictor = Predictor(model, seed, device, network)
    if file:
        show(as_json, *predict_file(predictor, file, images or file.parent, with_image, out))
    else:
        show(as_json, *predict_pair(predictor, premise, hypothesis or "", image))


@app.command()
def regress(
    base: Annotated[str, Argument(metavar="BASE", help="a branch, tag or commit")],
    accept_incomparable: Annotated[
        bool,
        Option("--accept-incomparable", help="pass although the base used another preset or data"),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Fail if a model lost accuracy, or its use of the image, since a revision."""
    from gte.core.params import Params
    from gte.pipeline.gate_summary import gate_summary
    from gte.pipeline.regress import regress as compare_with

    verdict = compare_with(base, Params.read(), accept_incomparable)
    show(as_json, {"passed": verdict.passed, **asdict(verdict)}, gate_summary(verdict))
    if not verdict.passed:
        raise Exit(1)
