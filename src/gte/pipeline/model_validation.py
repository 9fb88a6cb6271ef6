"""Checking each model in `params.yaml` against its architecture."""

import posixpath

from gte.core.errors import UserError
from gte.core.params import FILE, Params, parse, suggestion, unknown
from gte.core.stored.pretrained import WEIGHTS
from gte.pipeline.model_choice import ENSEMBLE, members_of, switched_off, switched_on
from gte.pipeline.outline_validation import Entry, check_outline, require_among
from gte.scoring.twins import CONTROLS, blind_twins
from gte.training.model_folders import RECEIPTS
from gte.training.spec import Spec, architecture, architectures


def read_spec(params: Params, name: str) -> Spec:
    entry = params.section(Entry, "models", name)
    module = architecture(entry.arch)
    require_among(module.Model.groundings, f"models.{name}.grounding", entry.grounding)
    settings = params.section(module.Settings, "settings", entry.arch, params.preset)
    if entry.settings:
        values = settings.model_dump() | entry.settings
        settings = parse(module.Settings, values, f"models.{name}.settings")
    return Spec(entry.arch, entry.grounding, settings)


def _seeds(params: Params, name: str) -> list[int]:
    return read_spec(params, name).settings.seeds or params.get("presets", params.preset, "seeds")


def _require_inputs(params: Params, name: str, features: str, foils: str, kind: str) -> None:
    if [params.get("models", name, key) for key in ("features", "foils")] != [features, foils]:
        remedy = f"Set its features to {features} and its foils to {foils}."
        raise UserError(f"models.{name} names the wrong inputs for {kind}.", remedy, FILE)


def _check_ensemble(params: Params, name: str) -> None:
    entry, models = params.get("models", name), params.get("models")
    _require_inputs(params, name, f"{RECEIPTS}/none", "none", "an ensemble")
    usable = [n for n, other in models.items() if other["features"] == "none"]
    members = [member for member in members_of(entry) if member in models]
    if not usable or any(
        m not in usable or models[m]["grounding"] != entry["grounding"] for m in members
    ):
        cause = f"the members of {name} must be models with its grounding and `features: none`."
        raise UserError(cause, f"Correct models.{name}, or remove it.", FILE)
    if len(set(members)) < len(members):
        raise UserError(f"{name} lists a member twice.", "List each once.", FILE)
    if not switched_off(params, name) and len({tuple(_seeds(params, m)) for m in members}) > 1:
        remedy = f"Give them the same, or set models.{name}.enabled to false."
        raise UserError(f"the members of {name} differ in seeds.", remedy, FILE)


def _check_constant_image(spec: Spec, name: str) -> None:
    if not spec.takes_constant_image:
        cause = f"models.{name} cannot take a constant image."
        remedy = "Remove constant_image. With grounding none or h, a model is blind without it."
        raise UserError(cause, remedy, FILE)
    if spec.settings.shuffle_images:
        cause = f"models.{name} has both constant_image and shuffle_images."
        raise UserError(cause, "Keep one, and give the other an entry of its own.", FILE)


def _check_model(params: Params, name: str) -> None:
    spec = read_spec(params, name)
    for switch in CONTROLS:
        if params.get("settings", spec.arch, params.preset).get(switch):
            cause = f"{switch} would turn every model of an architecture into a control."
            raise UserError(cause, "Set it for one entry, under models.NAME.settings.", FILE)
    if spec.settings.constant_image:
        _check_constant_image(spec, name)
    kinds = [kind for kind in (spec.features, spec.text_features) if kind and kind != "none"]
    features = posixpath.commonpath(kinds) if kinds else "none"  # the folder that holds them all
    foils = "vector" if spec.reads_image else "none"
    _require_inputs(params, name, features, foils, f"grounding {spec.grounding}")
    # Given a file, transformers would load the one of the usual name beside it.
    weights = getattr(spec.settings, "weights", None)
    if weights and not weights.is_dir() and name in switched_on(params):
        cause = f"the weights of {name}, {weights}, are not a folder."
        raise UserError(cause, f"Name the folder that holds its {WEIGHTS}.", FILE)
    seeds = spec.settings.seeds or []
    if len(set(seeds)) < len(seeds):
        raise UserError(f"the seeds of {name} repeat.", "List each once.", FILE)


def _check_twins(params: Params) -> None:
    running = switched_on(params)
    for pair in blind_twins(params.get("models")).items():
        if set(pair) <= running.keys():
            counts = {len(_seeds(params, name)) for name in pair}
            if len(counts - {1}) > 1:
                cause = f"the runs of {' and '.join(pair)} cannot be paired."
                raise UserError(cause, "Give them equally many seeds.", FILE)


def check_models(params: Params) -> None:
    check_outline(params)
    presets = params.get("presets")
    for arch, by_preset in params.get("settings").items():
        require_among(architectures(), "architecture under settings", arch)
        for name in by_preset if isinstance(by_preset, dict) else ():
            if name not in presets and suggestion(name, presets):
                raise unknown(f"preset under settings.{arch}", name, presets)
    # DVC resolves the stages of a model that is off too, so its entry must be as sound.
    for name, entry in params.get("models").items():
        if entry["arch"] == ENSEMBLE:
            _check_ensemble(params, name)
        else:
            _check_model(params, name)
    _check_twins(params)
