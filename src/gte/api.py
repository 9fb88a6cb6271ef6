"""The Python interface. A mistake in the input raises `UserError`; see docs/commands.md."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, cast

from gte.audit.file_audit import audit_files
from gte.audit.python_model import Model, ask_function
from gte.core.errors import UserError
from gte.core.params import parse
from gte.data.answer_file import Predictions
from gte.data.conditions import EMAP, ORIGINAL, conditions, is_random, picture_files
from gte.data.corpus.labels import spelling
from gte.data.sampling import Sampling
from gte.data.swaps import BLANK, NO_IMAGE, AuditSettings
from gte.scoring.marking import TOLERANCE
from gte.scoring.results import comparison_of, score_of
from gte.scoring.selection import Selection

if TYPE_CHECKING:
    from gte.inference.predictor import Predictor

__all__ = ["Comparison", "Score", "UserError", "audit", "compare", "load_model", "score"]


class Score(TypedDict):
    """Percentages. It also has each label's accuracy, under that label's name."""

    overall: float
    n: int
    ci: list[float]
    runs: int
    sd: float | None
    f1: NotRequired[float | None]
    log_loss: NotRequired[float | None]
    unparsed: NotRequired[int]


class Comparison(TypedDict):
    only_a: float
    only_b: float
    difference: float
    ci: list[float]
    p_value: float
    sd: float | None
    n: int
    a: dict[str, Any]
    b: dict[str, Any]
    runs: list[dict[str, Any]]


def load_model(
    folder: Path | str,
    *,
    seed: int | None = None,
    device: str = "auto",
    network: Path | str | None = None,
) -> "Predictor":
    """A model that the pipeline saved, such as build/demo/models/v_bimpm."""
    from gte.inference.predictor import Predictor  # Scoring does without PyTorch.

    return Predictor(Path(folder), seed, device, None if network is None else Path(network))


def score(
    predictions: Predictions,
    data: Path | str | None = None,
    split: str = "test",
    *,
    with_image: bool = False,
    partial: bool = False,
    labels: Sequence[str] | None = None,
    seed: int | None = None,
    columns: str | None = None,
    images: Path | str | None = None,
    marks: str | None = None,
    tolerance: float = TOLERANCE,
) -> Score:
    """`gte score`, on a file or a data frame of the same columns."""
    path, run = Path(data) if data else None, None if seed is None else str(seed)
    selection = Selection(
        path, split, with_image, partial, labels, run, columns, images, marks, tolerance
    )
    return cast(Score, score_of(*selection.outcomes(predictions)))


def compare(
    a: Predictions,
    b: Predictions,
    data: Path | str | None = None,
    split: str = "test",
    *,
    with_image: bool = False,
    partial: bool = False,
    labels: Sequence[str] | None = None,
    seed: int | None = None,
    columns: str | None = None,
    images: Path | str | None = None,
    marks: str | None = None,
    tolerance: float = TOLERANCE,
) -> Comparison:
    """`gte compare`: A minus B."""
    path, run = Path(data) if data else None, None if seed is None else str(seed)
    selection = Selection(
        path, split, with_image, partial, labels, run, columns, images, marks, tolerance
    )
    return cast(Comparison, comparison_of(*selection.outcomes(a, b)))


def _in_the_datas_spelling(labels: Sequence[str], known: Sequence[str]) -> list[str]:
    spelled = {spelling(label): label for label in known}
    labels = [spelling(str(label)) for label in labels]
    if sorted(labels) != sorted(spelled):
        cause = f"the model's labels are {', '.join(labels)}."
        raise UserError(cause, f"The dataset has {', '.join(known)}.")
    return [spelled[label] for label in labels]


def audit(
    model: Model,
    data: Path | str,
    split: str = "test",
    *,
    labels: Sequence[str] | None = None,
    with_image: bool = False,
    blind: Predictions | None = None,
    features: Path | str | None = None,
    swaps: int = 5,
    emap_examples: int | None = 100,
    margin: float = 1,
    max_flips: float = 2,
    seed: int = 0,
    batch_size: int | None = None,
    no_image: bool = False,
    blank: bool = False,
    limit: int | None = None,
    partial: bool = False,
    by: Sequence[str] = (),
    columns: str | None = None,
    images: Path | str | None = None,
    tolerance: float = TOLERANCE,
) -> dict[str, Any]:
    """One entry of audit.json, for any function of premises, hypotheses and image paths.

    On a benchmark it is given hints, questions with their options, and paths, and returns replies.
    `labels` says what its numbers mean, unless it has a `labels` attribute. `features` is a store
    of image vectors, for the least and the most similar image. EMAP needs probabilities, and costs
    `emap_examples` squared predictions; None leaves it out. With `no_image`, the function is also
    called with None for each path; with `blank`, with the path of a grey picture.
    """
    values = {"swaps": swaps, "margin": margin, "max_flips": max_flips, "seed": seed}
    values |= {} if emap_examples is None else {"emap_examples": emap_examples}
    settings = parse(AuditSettings, values, "", Path("audit()"))
    selection = Selection(
        Path(data), split, with_image, partial, columns=columns, images=images, tolerance=tolerance
    )
    examples = selection.source(Path(data), Sampling(limit, seed)).examples(needs_pictures=True)
    labels = getattr(model, "labels", None) if labels is None else labels
    labels = None if labels is None else _in_the_datas_spelling(labels, examples.labels)
    wanted = {NO_IMAGE: no_image, BLANK: blank, EMAP: emap_examples and examples.are_pairs}
    vectors = None if features is None else Path(features)
    planned = conditions(examples, settings, [name for name in wanted if wanted[name]], vectors)

    answers: dict[str, Predictions] = {}
    with TemporaryDirectory() as folder:
        files = picture_files(examples, Path(folder), with_blank=blank)
        for name, rows in planned.items():
            if name == EMAP and not selection.read(answers[ORIGINAL], examples).has_scores:
                continue
            answers[name] = ask_function(model, rows, files, labels, examples.labels, batch_size)
    original = answers.pop(ORIGINAL)
    random = [answers.pop(name) for name in list(answers) if is_random(name)]
    answers |= {} if blind is None else {"blind_twin": blind}
    return audit_files(selection, examples, original, random, answers, settings, by).audit.as_json()
