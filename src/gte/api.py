"""The Python interface. A mistake in the input raises `UserError`; docs/python.md has examples."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, cast

import numpy as np
import pandas as pd

from gte.audit.user_models import ORIGINAL, audit_predictions, plans
from gte.core.errors import UserError
from gte.core.params import parse
from gte.corpus.labels import spelling
from gte.scoring.results import comparison_of, score_of
from gte.scoring.selection import Predictions, Selection
from gte.swaps.plans import AuditSettings

if TYPE_CHECKING:
    from gte.inference.predictor import Predictor

__all__ = ["Comparison", "Score", "UserError", "audit", "compare", "load_model", "score"]

# Premises, hypotheses and image paths to probabilities: rows of numbers, or of label: number.
Model = Callable[[list[str], list[str], list[str]], Any]
_ROWS = "Return a row for each pair, with a probability for each label."


class Score(TypedDict):
    """Percentages. It also has each label's accuracy, under that label's name."""

    overall: float
    n: int
    ci: list[float]
    runs: int
    sd: float | None
    f1: NotRequired[float | None]
    log_loss: NotRequired[float | None]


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


def _selection(
    data: Path | str,
    split: str,
    with_image: bool,
    partial: bool,
    labels: Sequence[str] | None,
    seed: int | None,
) -> Selection:
    return Selection(
        Path(data), split, with_image, partial, labels, None if seed is None else str(seed)
    )


def score(
    predictions: Predictions,
    data: Path | str,
    split: str = "test",
    *,
    with_image: bool = False,
    partial: bool = False,
    labels: Sequence[str] | None = None,
    seed: int | None = None,
) -> Score:
    """`gte score`, on a file or a data frame of the same columns."""
    selection = _selection(data, split, with_image, partial, labels, seed)
    return cast(Score, score_of(*selection.outcomes(predictions)))


def compare(
    a: Predictions,
    b: Predictions,
    data: Path | str,
    split: str = "test",
    *,
    with_image: bool = False,
    partial: bool = False,
    labels: Sequence[str] | None = None,
    seed: int | None = None,
) -> Comparison:
    """`gte compare`: A minus B."""
    selection = _selection(data, split, with_image, partial, labels, seed)
    return cast(Comparison, comparison_of(*selection.outcomes(a, b)))


def _ask(
    model: Model, plan: pd.DataFrame, labels: Sequence[str] | None, batch_size: int
) -> pd.DataFrame:
    parts = []
    for start in range(0, len(plan), batch_size):
        rows = plan[start : start + batch_size]
        answer = model(*(rows[name].tolist() for name in ("premise", "hypothesis", "image")))
        answer = answer.detach().float().cpu().numpy() if hasattr(answer, "detach") else answer
        try:
            part = pd.DataFrame(answer)
        except (TypeError, ValueError) as error:
            raise UserError(f"the model's answer is no table ({error}).", _ROWS) from None
        if isinstance(part.columns, pd.RangeIndex) and labels is None:
            cause = "the model gives bare numbers, and labels have no standard order."
            raise UserError(cause, "Pass yours as labels=[...], or return a dict for each pair.")
        bare = labels is not None and isinstance(part.columns, pd.RangeIndex)
        if len(part) != len(rows) or (bare and part.shape[1] != len(labels or ())):
            cause = f"the model gave {np.shape(part)} numbers for {len(rows):,} pairs."
            raise UserError(cause, _ROWS)
        parts.append(part.set_axis(list(labels or ()), axis=1) if bare else part)
    return pd.concat(parts, ignore_index=True).assign(
        pair_id=plan["pair_id"], image_id=plan["image_id"]
    )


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
) -> dict[str, Any]:
    """One entry of audit.json, for any function of premises, hypotheses and image paths.

    `labels` names its columns, unless it has a `labels` attribute or returns dicts. `features`
    is a store of image vectors, for the least and the most similar image. EMAP costs
    `emap_examples` squared predictions; None leaves it out.
    """
    values = {"swaps": swaps, "margin": margin, "max_flips": max_flips, "seed": seed}
    values |= {} if emap_examples is None else {"emap_examples": emap_examples}
    settings = parse(AuditSettings, values, "", Path("audit()"))
    selection, labels = (
        Selection(Path(data), split, with_image),
        getattr(model, "labels", None) if labels is None else labels,
    )
    labels = None if labels is None else [spelling(str(label)) for label in labels]
    if labels is not None and sorted(labels) != sorted(known := selection.gold.task.labels):
        raise UserError(
            f"the model's labels are {', '.join(labels)}.", f"The dataset has {', '.join(known)}."
        )
    with TemporaryDirectory() as cache:
        inputs = plans(
            selection.gold, settings, None if features is None else Path(features), Path(cache)
        )
        if absent := int(inputs[ORIGINAL]["image"].isna().sum()):
            cause = f"{absent:,} pairs have no readable image."
            raise UserError(cause, "Add the images, or pass with_image=True.", data)
        answers = {
            name: _ask(model, plan, labels, batch_size or len(plan))
            for name, plan in inputs.items()
            if name != "emap" or emap_examples
        }
    original = answers.pop(ORIGINAL)
    random = [answers.pop(name) for name in list(answers) if name.startswith("random")]
    further: dict[str, Predictions] = {
        **answers,
        **({} if blind is None else {"blind_twin": blind}),
    }
    return audit_predictions(selection, original, random, further, settings)
