"""The audit of a model that runs here, or on a server."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from gte.audit.answering.ask import Answerer, without_folders
from gte.audit.answering.cache import CachedAnswers
from gte.audit.asking import PICTURES_DROPPED, Asker, cut_off_error
from gte.audit.judging import Audited, audit_answers
from gte.audit.prompts import template_for, words_for
from gte.audit.verdict import IGNORES
from gte.core.console import note
from gte.core.errors import UserError
from gte.core.errors import examples as listed
from gte.data.answers import CUT_OFF, REJECTED
from gte.data.conditions import ORIGINAL, REORDERED, conditions, picture_files, showing
from gte.data.examples import Examples, each_example
from gte.data.groups import groups_by
from gte.data.sources import Source
from gte.data.swaps import BLANK, NO_IMAGE, AuditSettings
from gte.scoring.marking import TOLERANCE, Answered
from gte.scoring.thresholds import choose_thresholds


def _dev_for_matching(source: Source, examples: Examples) -> Examples | None:
    """A matching model compares options with each other. One sentence's score needs thresholds."""
    rows = each_example(examples.rows)
    if all(0 < len(row.options) == len(row.choices) and all(row.options) for row in rows):
        return None
    if examples.split is None:
        cause = "this model only matches texts with the image, and some questions have no options."
        raise UserError(cause, "Use a generative model, or remove those questions.", source.path)
    if examples.split == "dev":
        raise UserError("this model's thresholds are chosen on dev.", "Audit it on test or hard.")
    return replace(source, split="dev", with_image=True).examples(needs_pictures=True)


def _by_thresholds(
    asker: Asker, dev: Examples, examples: Examples, answers: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The answers that the thresholds which are best on dev give, and those."""
    shown = showing(dev, dev.rows, dev.rows["image_id"]).assign(condition="dev")
    matches = asker.answers(shown)["match"]
    thresholds = choose_thresholds(matches.tolist(), dev.rows["label"].tolist())
    accuracy = 100 * float((matches.map(thresholds.label) == dev.rows["label"]).mean())
    labels = answers["match"].map(thresholds.label)
    gold = answers["pair_id"].map(examples.rows.set_index("pair_id")["label"])
    chosen = asdict(thresholds) | {"n": len(dev), "accuracy": round(accuracy, 4)}
    return answers.assign(prediction=labels, mark=(labels == gold).astype(float)), chosen


def _without_rejected(answers: pd.DataFrame, examples: Examples) -> tuple[pd.DataFrame, int]:
    """A question that the server rejects once is left out of every condition."""
    rejected = answers[answers["failure"] == REJECTED].drop_duplicates("pair_id")
    rows = examples.rows
    is_out = rows["pair_id"].isin(rejected["pair_id"])
    is_out |= rows["rotation_of"].isin(set(rows["rotation_of"][is_out]) - {""})
    if len(rejected):
        said = (
            f"the server rejected {len(rejected):,} of the {len(rows):,} {examples.noun} "
            f"({listed(rejected['pair_id'], 10)}): {rejected['reason'].iloc[0]!r}."
        )
        if 2 * is_out.sum() > len(rows):
            raise UserError(said, "Check that the model takes such prompts and pictures.")
        note(f"warning: {said} They are left out of every condition.")
    return answers[~answers["pair_id"].isin(rows["pair_id"][is_out])], int(is_out.sum())


@dataclass(frozen=True)
class ModelAudit:
    answerer: Answerer
    settings: AuditSettings
    cache: Path
    prompt: str | None = None
    tolerance: float = TOLERANCE

    def run(self, source: Source, examples: Examples, by: Sequence[str]) -> Audited:
        groups, folder = groups_by(examples, by), self.cache / "pictures"
        dev = template = thresholds = None
        if not self.answerer.needs_image:
            template, further = template_for(examples, self.prompt), [NO_IMAGE, BLANK, REORDERED]
        elif self.prompt is not None:
            raise UserError("this model matches texts with the image.", "Leave out --prompt.")
        else:
            dev, further = _dev_for_matching(source, examples), [BLANK]
        planned = conditions(examples, self.settings, further)
        files = picture_files(examples, folder, with_blank=True)
        files |= picture_files(dev, folder) if dev else {}

        cache = CachedAnswers(self.answerer, self.cache)
        asker = Asker(cache, template, files, self.tolerance)
        answers = asker.under_every_condition(planned)
        if dev:
            answers, thresholds = _by_thresholds(asker, dev, examples, answers)
        if any(cache.tokens_used.values()):
            counts = (f"{count:,} {kind}" for kind, count in cache.tokens_used.items())
            note(f"Tokens used: {' and '.join(counts)}.")
        answers, rejected = _without_rejected(answers, examples)
        own, cut = (answers[answers["condition"] == ORIGINAL], answers["failure"] == CUT_OFF)
        if cut.any():
            error = cut_off_error(answers, answers[cut])
            if 2 * (own["failure"] == CUT_OFF).sum() > len(own):
                raise error
            note(f"warning: {error.cause} {error.remedy}")

        answered = Answered(examples, answers.drop(columns=["reason", "match"]))
        audit = audit_answers(answered, self.settings, groups, {})
        if asker.may_drop_pictures and audit.verdict == IGNORES:
            raise PICTURES_DROPPED
        audit.rejected = rejected
        audit.forced = {
            name: int(rows["is_forced"].sum()) for name, rows in answered.by_condition.items()
        }
        if forced := sum(audit.forced.values()):
            audit.evidence += (
                f" In {forced:,} of all {len(answers):,} answers the choices together have under "
                "half of its probability, so another prompt may suit it better."
            )
        rows = each_example(examples.rows)
        words = (word for row in rows for word in words_for(row, template or ""))
        audit.setup = {
            "model": {key: without_folders(value) for key, value in self.answerer.identity.items()},
            "served_by": cache.served_by or None,
            "limit": source.sampling.limit,
            "seed": self.settings.seed,
            "prompt": template,
            "choices": list(dict.fromkeys(words)) if template else None,
            "thresholds": thresholds,
        }
        return Audited(audit, answered, groups)
