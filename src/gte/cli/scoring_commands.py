"""The commands that score and audit any model's answers, or a dataset."""

import json
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option, Typer

from gte.cli import options
from gte.cli.options import AsJson, Columns, Images, Labels, Partial, WithImage
from gte.cli.output import Output, show
from gte.core.errors import UserError

if TYPE_CHECKING:
    from gte.data.swaps import AuditSettings
    from gte.scoring.selection import Selection

_DATA = "a dataset's folder, or a benchmark's file"

By = Annotated[list[str] | None, Option(metavar="COLUMN", help="also group by this column")]
Swaps = Annotated[int | None, Option(min=0, metavar="N", help="random swaps; default: 5")]
Limit = Annotated[int | None, Option(min=2, metavar="N", help="a random sample, drawn by --seed")]
Marks = Annotated[
    str | None,
    Option(
        metavar="COLUMN", help="the column of marks, or `replies` to have the replies read here"
    ),
]
Tolerance = Annotated[
    float | None,
    Option(min=0, metavar="PERCENT", help="by which an open answer's number may miss; default: 5"),
]

app = Typer()


def _file(meaning: str, *names: str) -> Any:
    return Option(*names, metavar="FILE", help=meaning)


def _folder(meaning: str) -> Any:
    return Option(metavar="DIR", help=meaning)


def _count(meaning: str, least: int = 0) -> Any:
    return Option(min=least, metavar="N", help=meaning)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _refuse(given: dict[str, Any], applies_to: str) -> None:
    for name in given:
        raise UserError(f"--{name.replace('_', '-')} is for {applies_to}.", "Leave it out.")


def _selection(
    data: Annotated[
        Path | None, Option(help=f"{_DATA}; not needed if the results hold the gold answers")
    ] = None,
    split: options.AnySplit = "test",
    with_image: WithImage = False,
    partial: Partial = False,
    labels: Labels = None,
    seed: options.RunSeed = None,
    columns: Columns = None,
    images: Images = None,
    marks: Marks = None,
    tolerance: Tolerance = None,
) -> "Selection":
    from gte.scoring.selection import Selection

    order, given = options.label_order(labels), _given(marks=marks, tolerance=tolerance)
    return Selection(data, split, with_image, partial, order, seed, columns, images, **given)


def _command_with_selection(work: Callable[..., Output]) -> None:
    """Add a command that has the options of `_selection` in place of its first, and --json."""
    shared = signature(_selection).parameters
    _, *own = signature(work).parameters.values()

    def command(as_json: AsJson = False, **values: Any) -> None:
        selection = _selection(**{name: values.pop(name) for name in shared})
        show(as_json, *work(selection, **values))

    every = [*shared.values(), *own, signature(command).parameters["as_json"]]
    by_name = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in every]
    command.__signature__ = Signature(by_name)  # type: ignore[attr-defined]
    app.command(work.__name__, help=work.__doc__)(command)


def _settings(**values: Any) -> "AuditSettings":
    from gte.core.params import parse
    from gte.data.swaps import AuditSettings

    return parse(AuditSettings, _given(**values), "", Path("the options"))


def _request_field(text: str) -> tuple[str, Any]:
    key, _, value = text.partition("=")
    try:
        return key, json.loads(value)
    except ValueError:
        if key and value.isidentifier():
            return key, value  # A word needs no quotation marks.
        raise BadParameter("write KEY=JSON, as in seed=1", param_hint="--request-field") from None


@_command_with_selection
def score(
    selection: "Selection", predictions: Annotated[Path, Argument(metavar="PRED")], by: By = None
) -> Output:
    """Score a prediction file."""
    from gte.cli.score import score

    return score(selection, predictions, by or [])


@_command_with_selection
def compare(
    selection: "Selection",
    a: Annotated[Path, Argument(metavar="A", help="a prediction file, or an audit's folder")],
    b: Annotated[Path, Argument(metavar="B", help="another")],
    by: By = None,
) -> Output:
    """Test whether A beats B."""
    from gte.cli.compare import compare

    return compare(selection, a, b, by or [])


@_command_with_selection
def errors(
    selection: "Selection",
    a: Annotated[
        Path, Argument(metavar="A", help="predictions, or a model's or an audit's folder")
    ],
    b: Annotated[Path | None, Argument(metavar="B", help="another")] = None,
    top: Annotated[int, _count("how many to print; 0 prints all")] = 20,
    csv: Annotated[Path | None, _file("a new file for the whole list")] = None,
    page: Annotated[Path | None, _folder("a new folder for an explorer page")] = None,
) -> Output:
    """List A's most confident errors, or where B differs."""
    from gte.cli.errors import errors

    return errors(selection, [a, b] if b else [a], top, csv, page)


@app.command()
def swaps(
    data: Annotated[Path, Option(help=_DATA)],
    out: Annotated[Path, _folder("a new folder for the plans")],
    split: options.ScoredSplit = "test",
    with_image: WithImage = False,
    swaps: Swaps = None,
    emap_examples: Annotated[int | None, _count("default and least: 100")] = None,
    seed: Annotated[int | None, _count("default: 0")] = None,
    features: Annotated[
        Path | None, _folder("image vectors, for the least and most similar")
    ] = None,
    no_image: Annotated[
        bool, Option("--no-image", help="add a plan with no image; a benchmark has one")
    ] = False,
    blank: Annotated[
        bool, Option("--blank", help="add one with a blank image; a benchmark has one")
    ] = False,
    partial: Annotated[
        bool, Option("--partial", help="leave out a benchmark's rows that cannot be used")
    ] = False,
    limit: Limit = None,
    columns: Columns = None,
    images: Images = None,
    as_json: AsJson = False,
) -> None:
    """Write the inputs for auditing your own model."""
    from gte.cli.swaps import swaps as write_swaps
    from gte.data.sampling import Sampling

    settings = _settings(swaps=swaps, emap_examples=emap_examples, seed=seed)
    selection = _selection(data, split, with_image, partial, columns=columns, images=images)
    source = selection.source(data, Sampling(limit, settings.seed))
    further = [name for name, wanted in (("no_image", no_image), ("blank", blank)) if wanted]
    show(as_json, *write_swaps(source, settings, further, features, out))


@_command_with_selection
def audit(
    selection: "Selection",
    predictions: Annotated[
        Path | None, Argument(metavar="PRED", help="with each pair's own image")
    ] = None,
    swapped: Annotated[
        list[Path] | None, Argument(metavar="SWAPPED", help="under one random swap each")
    ] = None,
    by: By = None,
    least_similar: Annotated[
        Path | None, _file("predictions with the paper's foils", "--least-similar", "--foil")
    ] = None,
    most_similar: Annotated[Path | None, _file("those with the most similar other image")] = None,
    mean: Annotated[Path | None, _file("predictions with the mean feature")] = None,
    no_image: Annotated[Path | None, _file("predictions with no image")] = None,
    blank: Annotated[Path | None, _file("predictions with a blank image")] = None,
    reordered: Annotated[Path | None, _file("a benchmark's results with the options moved")] = None,
    emap: Annotated[Path | None, _file("probabilities for the rows of emap.jsonl")] = None,
    blind_twin: Annotated[Path | None, _file("a blind model's predictions")] = None,
    shuffled_control: Annotated[
        Path | None, _file("those of the model retrained on shuffled images")
    ] = None,
    margin: Annotated[
        float | None, Option(metavar="POINTS", help="a gain under this is none; default: 1")
    ] = None,
    max_flips: Annotated[
        float | None, Option(metavar="PERCENT", help="for ignores_image; default: 2")
    ] = None,
    out: Annotated[Path | None, _folder("for the report; with --model, audits/DATA/MODEL")] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="KIND:NAME",
            help="run hf:NAME, openai:NAME or siglip:NAME, in place of PRED and SWAPPED. "
            "The options below go with it",
        ),
    ] = None,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="the server of an openai: model")
    ] = None,
    limit: Limit = None,
    swaps: Swaps = None,
    prompt: Annotated[
        str | None, Option(metavar="TEMPLATE", help="a template, or a file that holds one")
    ] = None,
    cache: Annotated[Path | None, _folder("of answers; default: local/cache in --out")] = None,
    device: Annotated[options.DeviceName | None, Option(help="default: auto")] = None,
    requests: Annotated[int | None, _count("the most in flight; default: 4")] = None,
    max_tokens: Annotated[int | None, _count("the longest reply", 1)] = None,
    request_field: Annotated[
        list[str] | None, Option(metavar="KEY=JSON", help="a further field of each request")
    ] = None,
    precision: Annotated[
        Literal["auto", "float32", "bfloat16", "float16"] | None, Option(help="of a local model")
    ] = None,
) -> Output:
    """Judge whether a model uses the image."""
    from gte.cli.audit import audit_model, audit_results

    further = _given(least_similar=least_similar, most_similar=most_similar, mean=mean, emap=emap)
    further |= _given(no_image=no_image, blank=blank, reordered=reordered)
    further |= _given(blind_twin=blind_twin, shuffled_control=shuffled_control)
    running = _given(base_url=base_url, device=device, requests=requests)
    running |= _given(max_tokens=max_tokens, precision=precision)
    seed = selection.seed if model else None  # With files, it names a run.
    settings = _settings(swaps=swaps, seed=seed, margin=margin, max_flips=max_flips)
    if model and not predictions:
        further |= _given(labels=selection.labels, marks=selection.marks)
        _refuse(further, "files of predictions, not --model")
        running["request_fields"] = dict(map(_request_field, request_field or []))
        return audit_model(selection, model, running, settings, limit, prompt, by or [], out, cache)
    if predictions and not model:
        running |= _given(limit=limit, swaps=swaps, prompt=prompt, cache=cache)
        _refuse(running | _given(request_field=request_field or None), "--model")
        return audit_results(
            selection, predictions, swapped or [], further, settings, by or [], out
        )
    remedy = "Name files of predictions, or a --model."
    raise UserError("an audit needs one source of answers.", remedy)


@app.command()
def audit_data(
    data: Annotated[Path, Argument(metavar="DATA", help=_DATA)],
    more_audits: Annotated[list[Path] | None, Argument(hidden=True, metavar="")] = None,
    audits: Annotated[
        list[Path] | None,
        Option(
            metavar="DIR...", help="audits' folders, to find the questions that need no picture"
        ),
    ] = None,
    with_image: WithImage = False,
    partial: Partial = False,
    out: Annotated[Path | None, _folder("a new folder for the subset")] = None,
    selector: Annotated[
        Path | None, Option(metavar="PRED", help="a blind model's predictions, to choose it")
    ] = None,
    labels: Labels = None,
    columns: Columns = None,
    images: Images = None,
    as_json: AsJson = False,
) -> None:
    """Judge whether a dataset needs its images."""
    selection = _selection(data, "test", with_image, partial, labels, None, columns, images)
    if audits:
        from gte.cli.benchmark import clean_benchmark

        given = _given(selector=selector, labels=labels)
        _refuse(given, "the subset that is chosen without --audits")
        show(as_json, *clean_benchmark(selection, data, [*audits, *(more_audits or [])], out))
    elif more_audits:
        remedy = "Put --audits before the audits."
        raise UserError(f"{more_audits[0]} is one name too many.", remedy)
    else:
        from gte.cli.audit_data import audit_data

        show(as_json, *audit_data(selection, data, selector, out))
