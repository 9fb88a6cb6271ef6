"""The audit of each visual model of a study."""

from collections.abc import Mapping
from pathlib import Path

from gte.audit.entry import BLIND_TWIN, FIXED, SHUFFLED_CONTROL, audit_entry
from gte.audit.result import Audit
from gte.audit.study import Study, outcomes_of, read_outcomes
from gte.audit.verdict import judged_together
from gte.core.paths import Paths
from gte.core.stored import records
from gte.core.stored.plan import read_plan
from gte.data.conditions import EMAP, ORIGINAL
from gte.data.swaps import FEWEST_FOR_EMAP, LEAST_SIMILAR, AuditSettings
from gte.scoring.outcomes import Outcomes


def _audit(
    study: Study, model: str, split: str, swapped: Mapping[str, Outcomes], settings: AuditSettings
) -> Audit:
    own = study.outcomes[model]
    outcomes = {ORIGINAL: own[split], LEAST_SIMILAR: own[f"{split}_foil"], **swapped}
    for role, others in ((BLIND_TWIN, study.twins), (SHUFFLED_CONTROL, study.controls)):
        if baseline := study.baseline_on(others.get(model, ""), split):
            outcomes[role] = baseline
    audit = audit_entry(outcomes, settings, study.tags.sampled(), is_hard=split == "hard")
    audit.split, audit.blind_twin = split, study.twins.get(model)
    return audit


def audit_foils(study: Study) -> dict[str, Audit]:
    """For a study that has only the paper's foils, on the hard split."""
    models = (model for model in study.outcomes if study.get(model, "hard_foil"))
    return {model: _audit(study, model, "hard", {}, AuditSettings()) for model in models}


def _audits(study: Study, model: str, folder: Path, settings: AuditSettings) -> dict[str, Audit]:
    """By split, from the records in `folder`."""
    names = [f"random-{n + 1}" for n in range(settings.swaps)]
    # Features that came with the dataset have none for a blank picture.
    names += [name for name in FIXED if (folder / f"{name}.parquet").exists()]
    files = {x: read_outcomes(folder / f"{x}.parquet", study.pairs, study.labels) for x in names}
    # A hard split of under two images has no swaps.
    swapped = {split: {name: files[name][split] for name in names} for split in files["random-1"]}
    projected, test = records.EMAP.read_parquet(folder / "emap.parquet"), study.pairs["test"]
    sample = test[test["pair_id"].isin(projected["pair_id"])]
    if len(sample) >= FEWEST_FOR_EMAP:
        swapped["test"][EMAP] = outcomes_of(projected, sample, study.labels, folder)
    return {split: _audit(study, model, split, own, settings) for split, own in swapped.items()}


def audit_study(study: Study, paths: Paths) -> dict[str, Audit]:
    """The verdict is the test split's. Each audit holds the hard split's under `hard`."""
    settings = AuditSettings(**read_plan(paths.plan("audit")))
    models = [model for model in study.outcomes if study.get(model, "test_foil")]
    audits = {model: _audits(study, model, paths.audit(model), settings) for model in models}
    test, hard = (
        judged_together({m: own[split] for m, own in audits.items() if split in own})
        for split in ("test", "hard")
    )
    for model, audit in test.items():
        audit.hard = hard.get(model)
    return test
