"""`gte doctor`."""

from dataclasses import asdict
from typing import Any

from gte.cli.output import Output
from gte.core.params import FILE, Params
from gte.pipeline.doctor import machine
from gte.pipeline.doctor.examine import Examination
from gte.pipeline.doctor.size import VSNLI
from gte.pipeline.model_validation import check_models
from gte.pipeline.progress import duration, side_by_side
from gte.pipeline.project import shipped_file


def _params(settings: dict[str, str | None]) -> Params:
    """This project's, or elsewhere those that `gte init` would write, under the flags."""
    params = Params.read(FILE if FILE.exists() else shipped_file(FILE.name))
    if not FILE.exists():  # There is no demo to read.
        params.values["dataset"] = VSNLI
    for key, value in settings.items():
        params.values[key] = value or params.get(key)
    check_models(params)
    return params


def _span(*ends: object) -> str:
    return " to ".join(map(str, dict.fromkeys(ends)))


def _assumptions(study: Examination) -> list[str]:
    size, lanes = study.size, study.lanes
    whose = "synthetic pairs of SNLI's lengths" if size.synthetic else "its own pairs"
    return [
        f"{study.params.paths.dataset} has {size.pairs['train']:,} training pairs and "
        f"{size.images:,} images. Steps are timed on {whose}, with random features.",
        "Feature networks are timed in float32.",
        "The lower figure has early stopping end each training as soon as it can; the upper "
        "has every epoch run.",
        f"Models train {lanes} at a time, each as fast as one alone."
        if study.device.type == "cpu"
        else f"Each of {lanes} GPUs is like this one, and gains nothing from being shared.",
        "Nothing is computed yet, and the machine stays as busy as it is now.",
    ]


def _left_out(study: Examination) -> list[str]:
    parts = [f"{name}, {why}" for name, why in study.untimed.items()]
    if "regions" in study.features and study.preset.regions.boxes == "detected":
        parts.append("DETR's transformer, since only its ResNet is timed")
    return [
        *parts,
        "downloads, reading the data and decoding pictures, a made hard split, foils, "
        "checkpoints, reports, and the start of each stage",
    ]


def _estimate(study: Examination) -> tuple[dict[str, Any], list[str]]:
    features = {stage: one.seconds for stage, one in study.features.items()}
    training = ([one.bounds[end] for one in study.times.values()] for end in (0, 1))
    least, most = (sum(features.values()) + side_by_side(one, study.lanes) for one in training)
    result = {
        "least_seconds": None if study.untimed else least,
        "most_seconds": None if study.untimed else most,
        "features": features,
        "models": {name: asdict(one) for name, one in study.times.items()},
        "assumptions": _assumptions(study),
        "untimed": list(study.untimed),
        "left_out": _left_out(study),
    }
    rows = {stage: duration(seconds) for stage, seconds in features.items()}
    for name, one in study.times.items():
        epochs = f"{_span(one.fewest_epochs, one.most_epochs)} epochs of {duration(one.epoch)}"
        rows[name] = f"{_span(*map(duration, one.bounds)):<20}  {one.seeds} × {epochs}"
    total = f"The study takes an estimated {_span(duration(least), duration(most))}."
    if study.untimed:
        total = f"There is no estimate of the whole study without {', '.join(study.untimed)}."
    table = [f"  {name:<24}{row}" for name, row in rows.items()]
    left_out = f"Left out: {'; '.join(_left_out(study))}."
    return result, ["", *table, "", total, *_assumptions(study), left_out]


def check_machine(settings: dict[str, str | None], jobs: int | None) -> Output:
    params = _params(settings)
    usable, device = machine.device(params)
    checks = [machine.installation(), usable]
    study = Examination(params, device, jobs) if device else None
    checks += study.run() if study else []
    estimate, described = _estimate(study) if study else (None, [])
    heading = f"For {params.paths.dataset}, preset {params.preset}:"
    lines = [f"{'ok' if c.passed else 'FAILED':<8}{c.name}: {c.detail}" for c in checks]
    result = {
        "passed": all(check.passed for check in checks),
        "dataset": params.paths.dataset,
        "preset": params.preset,
        "checks": list(map(asdict, checks)),
        "estimate": estimate,
    }
    return result, "\n".join([heading, *lines, *described])
