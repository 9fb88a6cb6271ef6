"""Hashes of the code and settings behind a report. Unlike a commit, they survive a rebase."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gte.core.errors import UserError, examples
from gte.core.files import fingerprint, source_checksum
from gte.core.params import Params
from gte.pipeline.model_choice import members_of, settings_of
from gte.pipeline.project import shipped_file
from gte.report.provenance import analysis_hash

Hashes = dict[str, dict[str, Any]]  # by model: of its code, of each package, and of its settings

# With a model's own file and the stages' scripts, all that can change a prediction.
BEHIND_PREDICTIONS = ("core", "data", "batching", "vision", "layers", "training", "inference")


def without_seeds(settings: Mapping[str, Any]) -> dict[str, Any]:
    """One seed's predictions do not depend on which others ran."""
    return {key: value for key, value in settings.items() if key != "seeds"}


def _design(params: Params, name: str) -> dict[str, Any]:
    entry = params.get("models", name)
    settings = without_seeds(settings_of(params, entry))
    return settings | {"arch": entry["arch"], "grounding": entry["grounding"]}


def model_hashes(params: Params, names: Iterable[str]) -> Hashes:
    shared = {package: source_checksum(package) for package in BEHIND_PREDICTIONS}
    shared["stages"] = source_checksum(str(shipped_file("stages")))
    preset, hashes = without_seeds(params.get("presets", params.preset)), {}
    for name in names:
        entry = params.get("models", name)
        designs = [_design(params, member) for member in members_of(entry) or [name]]
        files = [f"models/{design['arch']}.py" for design in (entry, *designs)]
        packages = shared | {file: source_checksum(file) for file in files}
        hashes[name] = {
            "code": fingerprint(packages),
            "packages": packages,
            "settings": fingerprint(preset, params.get("precision"), designs),
        }
    return hashes


def _hashes_now(params: Params, name: str, before: dict[str, Any]) -> dict[str, Any]:
    try:
        return model_hashes(params, [name])[name]
    except UserError:  # params.yaml has lost the model, or its preset.
        return before | {"settings": ""}


def describe_differences(params: Params, run: Mapping[str, Any]) -> Iterator[str]:
    """How the checkout differs from what made the report that has this run.json."""
    if not (hashes := run.get("hashes")):
        return
    # The report on the authors' predictions has no precision.
    own = {key: run[key] for key in ("preset", "precision") if key in run}
    as_it_ran, before = Params(params.values | own), hashes["models"]
    now = {name: _hashes_now(as_it_ran, name, before[name]) for name in before}
    for kind in ("code", "settings"):
        if names := [name for name in before if before[name][kind] != now[name][kind]]:
            yield f"the predictions of {examples(names)} were made with other {kind}."
    if hashes["analysis"] != analysis_hash():
        yield "the tables were computed with other code."
