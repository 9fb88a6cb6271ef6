"""Does a model react to the image, benefit from the right one, and combine it with the text?"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from gte.audit.verdict import Loss, judge, judge_foils
from gte.core.errors import UserError
from gte.scoring.bootstrap import Estimate, estimate
from gte.scoring.comparison import compare
from gte.scoring.outcomes import Outcomes
from gte.scoring.significance import randomisation
from gte.swaps.plans import LEAST_SIMILAR, MOST_SIMILAR, AuditSettings
from gte.tagging.tags import Tags

Entry = dict[str, Any]
_TRIALS_PER_IMAGE = 10  # Further pairs on one image say little more about other images.


@dataclass(frozen=True)
class Evidence:
    """All but `emap` cover the same pairs, in the same order."""

    original: Outcomes
    random: Sequence[Outcomes] = ()
    fixed: Mapping[str, Outcomes] = field(default_factory=dict)  # least_similar, most_similar, mean
    baselines: Mapping[str, Outcomes] = field(default_factory=dict)  # blind_twin, shuffled_control
    emap: Outcomes | None = None  # the additive projection's answers, on some of the pairs
    tags: Mapping[str, Tags] = field(default_factory=dict)


def _rounded(*values: float) -> list[float]:
    return [round(value, 4) + 0 for value in values]


def _change(gains: np.ndarray, pairs: pd.DataFrame) -> Estimate:
    """Resampling shows no doubt about changes that were never seen, so the interval has a floor."""
    trials = min(len(pairs), _TRIALS_PER_IMAGE * pairs["image_id"].nunique())
    found, unseen = Estimate(0, None, 0, 0, *gains.shape), 100 * (1 - 0.025 ** (1 / trials))
    if gains.any():
        found = estimate(gains, pairs["image_id"])
    low, high = min(found.low, found.mean - unseen), max(found.high, found.mean + unseen)
    return replace(found, low=max(-100, low), high=min(100, high))


def _effect(original: Outcomes, swaps: Sequence[Outcomes], keep: np.ndarray) -> Entry:
    """Accuracy under the swaps minus that without, as a mean over swaps and runs."""
    gains = np.concatenate(
        [one.right[:, keep].astype(int) - original.right[:, keep] for one in swaps]
    )
    flips = np.concatenate([(one.predicted != original.predicted)[:, keep] for one in swaps])
    found = _change(gains, original.pairs[keep])
    change, flipped, *ci = _rounded(found.mean, 100 * float(flips.mean()), found.low, found.high)
    return {"change": change, "ci": ci, "flipped": flipped, "n": found.n}


def _breakdown(evidence: Evidence, swaps: Sequence[Outcomes]) -> Entry:
    original, ids = evidence.original, evidence.original.pairs["pair_id"].tolist()

    def parts(masks: Mapping[str, np.ndarray]) -> Entry:
        return {name: _effect(original, swaps, keep) for name, keep in masks.items() if keep.any()}

    return {
        "accuracy": round(100 * float(np.mean([one.right.mean() for one in swaps])), 4),
        **_effect(original, swaps, np.ones(len(original), bool)),
        "by_class": parts({x: original.gold == code for code, x in enumerate(original.labels)}),
        "by_tag": {
            kind: parts({tag: tags.having(tag, ids) for tag in sorted(tags.names())})
            for kind, tags in evidence.tags.items()
        },
    }


def concentration(swapped: Outcomes) -> Entry | None:
    """How few pictures stand in for all the rest; None if the file does not name them."""
    if "shown" not in swapped.pairs or swapped.pairs["shown"].equals(swapped.pairs["image_id"]):
        return None
    counts = swapped.pairs["shown"].value_counts()
    return {
        "images": swapped.pairs["image_id"].nunique(),
        "distinct": len(counts),
        "largest_share": round(100 * int(counts.max()) / len(swapped), 4),  # of the pairs
    }


def _loss(evidence: Evidence, effect: Entry) -> Loss:
    image_of, _ = pd.factorize(evidence.original.pairs["image_id"])
    conditions = (evidence.original, *evidence.random)
    right = np.stack([np.bincount(image_of, one.right.sum(0)) for one in conditions], axis=1)
    (low, high), p_value = effect["ci"], randomisation(right.astype(int))
    return Loss(0 - effect["change"], 0 - high, 0 - low, p_value, effect["flipped"], effect["n"])


def _gain(a: Outcomes, b: Outcomes) -> Entry:
    found = compare(a, b)
    gain, *ci = _rounded(found.difference.mean, found.difference.low, found.difference.high)
    return {"gain": gain, "ci": ci, "p_value": found.p_value}


def _combining(original: Outcomes, projected: Outcomes) -> Entry:
    places = pd.Index(original.pairs["pair_id"]).get_indexer(pd.Index(projected.pairs["pair_id"]))
    own = replace(projected, predicted=original.predicted[:, places], seeds=original.seeds)
    return {
        "examples": len(own),
        "accuracy": own.score()["overall"],
        "emap_accuracy": projected.score()["overall"],
        **_gain(own, projected),
        "changed": round(compare(own, projected).flipped, 4),
    }


def audit_entry(evidence: Evidence, settings: AuditSettings) -> Entry:
    """One entry of audit.json; docs/audit.md describes it."""
    original = evidence.original
    conditions = {"random": evidence.random} if evidence.random else {}
    conditions |= {name: [one] for name, one in evidence.fixed.items()}
    if not evidence.random and LEAST_SIMILAR not in evidence.fixed:
        cause = "an audit needs predictions under random swaps, or at least with foils."
        raise UserError(cause, "`gte swaps` writes the pairs to predict.")
    # A swap changes the image alone, so each run must be compared with itself.
    if counts := {len(one.seeds) for swaps in conditions.values() for one in swaps} - {
        len(original.seeds)
    }:
        cause = f"the predictions have {len(original.seeds)} runs, and swapped ones {counts.pop()}."
        raise UserError(cause, "Predict every swap with the same runs, or choose one with --seed.")
    swaps = {name: _breakdown(evidence, found) for name, found in conditions.items()}
    for name in {LEAST_SIMILAR, MOST_SIMILAR} & swaps.keys():
        swaps[name]["concentration"] = concentration(evidence.fixed[name])
    benefits = {name: _gain(original, baseline) for name, baseline in evidence.baselines.items()}
    main = swaps["random" if evidence.random else LEAST_SIMILAR]
    if evidence.random:
        main["count"], loss = len(evidence.random), _loss(evidence, main)
        verdict = judge(loss, settings)
        over_swaps = {"gain": loss.mean, "ci": [loss.low, loss.high], "p_value": loss.p_value}
        benefits = {"random": over_swaps, **benefits}
    else:
        verdict = judge_foils(main["change"], main["flipped"], settings)
    return {
        **asdict(verdict),
        "n": len(original),
        "runs": len(original.seeds),
        "accuracy": original.score()["overall"],
        "margin": settings.margin,
        "max_flips": settings.max_flips,
        "reacts": {"flipped": main["flipped"], "reacts": main["flipped"] >= settings.max_flips},
        "benefits": benefits,
        "combines": evidence.emap and _combining(original, evidence.emap),
        "swaps": swaps,
    }
