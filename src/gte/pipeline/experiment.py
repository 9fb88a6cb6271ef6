"""`-S` for `gte run`: changing params.yaml, and recording the run, as `dvc exp run` does."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.utils.hydra import apply_overrides
from scmrepo.exceptions import SCMError

from gte.core.console import note
from gte.core.errors import UserError
from gte.core.params import FILE, Params


def _dotted_keys(values: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        yield f"{prefix}{key}"
        if isinstance(value, dict):
            yield from _dotted_keys(value, f"{prefix}{key}.")


def _unknown_key(key: str, known: list[str], preset: str) -> UserError:
    endings = [one for one in known if one.endswith(f".{preset}.{key}")]
    near = endings or get_close_matches(key, known, n=1)
    remedy = f'Did you mean "{near[0]}"? ' if near else ""
    return UserError(f'no setting "{key}".', f"{remedy}To add a key, put + before it.", FILE)


def set_params(settings: Sequence[str]) -> None:
    params = Params.read()
    known = list(_dotted_keys(params.values))
    for setting in settings:
        key = setting.partition("=")[0]
        if not key.startswith(("+", "~")) and key not in known:
            raise _unknown_key(key, known, params.preset)
    try:
        apply_overrides(FILE, list(settings))
    except DvcException as error:
        raise UserError(
            f"cannot apply -S {' -S '.join(settings)} ({str(error.__cause__).splitlines()[0]}).",
            "Write KEY=VALUE, and a list in brackets and quotes, as in -S 'only=[esim,v_esim]'.",
        ) from None


def save_experiment(repo: Repo, targets: Sequence[str]) -> str | None:
    """Its name; None if git cannot take it, which loses nothing in the workspace."""
    reports = [out.fs_path for out in repo.index.outs if not out.use_cache and out.exists]
    try:
        # DVC records every stage that it saves as up to date, so it may save only those that are.
        commit = repo.experiments.save(targets, include_untracked=[*reports, "dvc.lock"])
    except (DvcException, SCMError) as error:
        note(f"warning: the run is done, but is not recorded as an experiment: {error}")
        return None
    return repo.experiments.get_exact_name([commit])[commit]
