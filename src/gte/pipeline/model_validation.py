"""Checking the entries under `models` in `params.yaml`."""

import ast
import re
from pathlib import Path

from gte.core.errors import UserError
from gte.core.params import FILE, Params, parse, unknown
from gte.core.roster import ENSEMBLE, members_of, switched_off
from gte.core.switches import switched_on
from gte.models import ensemble
from gte.scoring.twins import blind_twins
from gte.training.folders import RECEIPTS
from gte.training.spec import Entry, Spec, architecture

SHARED_LAYERS = (
    "architecture",
    "dropout",
    "encoders",
    "masked",
    "stepwise",
)  # All models depend on these.
_NAME = re.compile(r"\w[\w.-]*")  # Names become paths, and a model's is an argument of a command.


def _own_layers(arch: str) -> set[str]:
    source = Path(str(architecture(arch).__file__)).read_text(encoding="utf-8")
    imports = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom))
    modules = {str(node.module).rpartition(".") for node in imports}
    return {name for package, _, name in modules if package == "gte.layers"} - set(SHARED_LAYERS)


def _check_entry(params: Params, name: str) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise UserError(f'"{name}" cannot name a model.', "Use letters, digits, - and _.", FILE)
    entry = params.section(Entry, "models", name)
    for preset in entry.enabled if isinstance(entry.enabled, list) else ():
        if preset not in params.get("presets"):
            raise unknown(f"preset in models.{name}.enabled", preset, params.get("presets"))
    if entry.arch == ENSEMBLE:
        parse(ensemble.Settings, entry.settings or {}, f"models.{name}.settings")


def _check_ensemble(params: Params, name: str) -> None:
    entry, models = params.get("models", name), params.get("models")
    watched = f"{RECEIPTS}/none"
    params.get("settings", ENSEMBLE, params.preset)  # DVC looks for it.
    if (entry["features"], entry["layers"], entry["foils"]) != (watched, "attention", "none"):
        cause = f"models.{name} names the wrong inputs for an ensemble."
        remedy = f"Set its features to {watched}, its layers to attention and its foils to none."
        raise UserError(cause, remedy, FILE)
    usable = [n for n, other in models.items() if other["features"] == "none"]
    members = [member for member in members_of(entry) if member in models]
    if not usable or any(
        m not in usable or models[m]["grounding"] != entry["grounding"] for m in members
    ):
        cause = f"the members of {name} must be models with its grounding and `features: none`."
        raise UserError(cause, f"Correct models.{name}, or remove it.", FILE)
    if len(set(members)) < len(members):
        raise UserError(f"{name} lists a member twice.", "List each once.", FILE)
    if not switched_off(params, name):
        seeds = {tuple(Spec.read(params, member).seeds(params)) for member in members}
        if len(seeds) > 1:
            remedy = f"Give them the same, or set models.{name}.enabled to false."
            raise UserError(f"the members of {name} differ in seeds.", remedy, FILE)


def _check_twins(params: Params) -> None:
    running = switched_on(params)
    for pair in blind_twins(params.get("models")).items():
        if set(pair) <= running.keys():
            counts = {len(Spec.read(params, name).seeds(params)) for name in pair}
            if len(counts - {1}) > 1:
                cause = f"the runs of {' and '.join(pair)} cannot be paired."
                raise UserError(cause, "Give them equally many seeds.", FILE)


def _check_chosen(params: Params) -> None:
    name = params.get("model")
    if not (off := switched_off(params, name)):
        return
    if absent := [one for one in off if one not in params.get("models")]:
        raise unknown(f"member of {name}", absent[0], params.get("models"))
    switches = " ".join(f"-S models.{one}.enabled=true" for one in off)
    cause = f"{name} is switched off." if name in off else f"{name} needs {off[0]}, which is off."
    raise UserError(cause, f"Switch it on with: dvc exp run {switches} -S model={name}", FILE)


def _check_model(params: Params, name: str) -> None:
    spec = Spec.read(params, name)
    if spec.settings.seeds and len(set(spec.settings.seeds)) < len(spec.settings.seeds):
        raise UserError(f"the seeds of {name} repeat.", "List each once.", FILE)
    if spec.settings.shuffle_images and not (params.get("models", name).get("settings") or {}).get(
        "shuffle_images"
    ):
        cause = "shuffle_images would turn every model of an architecture into a control."
        raise UserError(cause, "Set it for one entry, under models.NAME.settings.", FILE)
    entry = params.section(Entry, "models", name)
    own = _own_layers(entry.arch)
    if own - {entry.layers}:
        raise UserError(
            f"models.{name}.layers is {entry.layers}, and {entry.arch}.py imports "
            f"{' and '.join(sorted(own))}, so DVC would miss an edit there.",
            f"Import one file of gte.layers beside {', '.join(SHARED_LAYERS)}, and name it.",
            FILE,
        )


def check_models(params: Params) -> None:
    for name in params.get("models"):
        _check_entry(params, name)
    for name, entry in params.get("models").items():
        # DVC resolves the stages of a model that is off too, so its entry must be as sound.
        (_check_ensemble if entry["arch"] == ENSEMBLE else _check_model)(params, name)
    _check_twins(params)
    _check_chosen(params)
