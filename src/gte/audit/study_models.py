"""The audit of each visual model of a study."""

from dataclasses import replace

from gte.artifacts.plan import read_plan
from gte.artifacts.records import EMAP
from gte.audit.entry import Entry, Evidence, audit_entry
from gte.core.paths import Paths
from gte.scoring.study import Study, outcomes_of, read_outcomes
from gte.swaps.plans import FEWEST_FOR_EMAP, LEAST_SIMILAR, MEAN, MOST_SIMILAR, AuditSettings


def _evidence(study: Study, model: str, split: str, control: str = "") -> Evidence:
    baselines = {
        "blind_twin": study.twin_on(model, split),
        "shuffled_control": study.get(control, split),
    }
    return Evidence(
        study.outcomes[model][split],
        fixed={LEAST_SIMILAR: study.outcomes[model][f"{split}_foil"]},
        baselines={role: found for role, found in baselines.items() if found},
        tags=study.tags.sampled(),
    )


def _entry(
    study: Study, model: str, split: str, evidence: Evidence, settings: AuditSettings
) -> Entry:
    return audit_entry(evidence, settings) | {"split": split, "blind_twin": study.twins.get(model)}


def audit_foils(study: Study) -> dict[str, Entry]:
    """For a study that has only the paper's foils, on the hard split."""
    models = (model for model in study.outcomes if study.get(model, "hard_foil"))
    return {
        m: _entry(study, m, "hard", _evidence(study, m, "hard"), AuditSettings()) for m in models
    }


def audit_study(study: Study, paths: Paths) -> dict[str, Entry]:
    """The verdict is the test split's. Each entry holds the hard split's under `hard`."""
    settings = AuditSettings(**read_plan(paths.plan("audit")))
    controls = read_plan(paths.plan("study"))["controls"]
    random, audits = [f"random-{n + 1}" for n in range(settings.swaps)], {}
    for model in (model for model in study.outcomes if study.get(model, "test_foil")):
        folder, entries = paths.audit(model), {}
        files = {
            plan: read_outcomes(folder / f"{plan}.parquet", study.pairs, study.labels)
            for plan in (*random, MOST_SIMILAR, MEAN)
        }
        projected, test = EMAP.read_parquet(folder / "emap.parquet"), study.pairs["test"]
        sample = test[test["pair_id"].isin(projected["pair_id"])]
        for split in (split for split in study.pairs if study.get(model, split)):
            evidence = _evidence(study, model, split, controls.get(model, ""))
            evidence = replace(
                evidence,
                random=[files[plan][split] for plan in random],
                fixed={**evidence.fixed, **{p: files[p][split] for p in (MOST_SIMILAR, MEAN)}},
                emap=outcomes_of(projected, sample, study.labels, folder)
                if split == "test" and len(sample) >= FEWEST_FOR_EMAP
                else None,
            )
            entries[split] = _entry(study, model, split, evidence, settings)
        audits[model] = entries["test"] | {"hard": entries.get("hard")}
    return audits
