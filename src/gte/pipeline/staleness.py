"""Which stages' code, settings or inputs differ from those that `dvc.lock` recorded."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gte.core.params import Params
from gte.pipeline.plan import run_settings
from gte.pipeline.runner import open_repo
from gte.pipeline.worker import Stage

_SETTING_NAMES = {
    "preset_settings": "presets.{preset}.{key}",
    "settings": "settings.{key}.{preset}",
    "models": "models.{key}",
}


def _causes(stage: Stage, made: dict[str, str | None], source: Path) -> Iterator[str]:
    """`made` has the hash that dvc.lock records for each output."""
    if stage.changed_stage():
        yield "its command"
    for dep in stage.deps:
        for name, state in dep.status().items():
            # A fresh clone has the reports, but neither build/ nor perhaps the data.
            rebuilt = Path(name).is_relative_to("build") or Path(name) == source
            if isinstance(state, dict):
                yield from state  # the names of settings
            elif not (rebuilt and state == "deleted"):
                yield name
        # An input that was remade after the stage read it. A fresh clone shows that only here.
        if made.get(str(dep)) not in (None, dep.hash_info.value):
            yield str(dep)


def _changed_settings(params: Params, run: dict[str, Any]) -> Iterator[str]:
    """`plan` watches all of params.yaml, but only what run.json records can change the report."""
    for section, now in run_settings(params).items():
        before = run.get(section, now)
        if isinstance(now, dict) and isinstance(before, dict):
            keys = [key for key in now | before if now.get(key) != before.get(key)]
            yield from (_SETTING_NAMES[section].format(key=k, preset=params.preset) for k in keys)
        elif now != before:
            yield section


def stale_stages(params: Params, run: dict[str, Any]) -> dict[str, list[str]]:
    """`run` is the chosen dataset's run.json."""
    ignored = "settings", "validate"  # They watch every setting, and affect no result.
    with open_repo() as repo:
        made = {str(out): out.hash_info.value for out in repo.index.outs}
        causes = {
            stage.addressing: list(dict.fromkeys(_causes(stage, made, params.paths.source)))
            for stage in repo.index.stages
            if not stage.frozen and stage.addressing not in ignored
        }
    causes.setdefault("plan", []).extend(_changed_settings(params, run))
    return {stage: found for stage, found in causes.items() if found}
