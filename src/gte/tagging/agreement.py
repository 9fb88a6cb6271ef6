"""Agreement between annotators, beyond chance."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import combinations
from statistics import fmean

Answers = Mapping[str, Hashable]  # one annotator's answer for each item that they judged
Two = Sequence[tuple[Hashable, Hashable]]


def raw_agreement(answers: Two) -> float:
    return fmean(a == b for a, b in answers)


def _beyond_chance(
    answers: Two, first: Counter[Hashable], second: Counter[Hashable]
) -> float | None:
    by_chance = sum(first[answer] * second[answer] for answer in first)
    expected = by_chance / (first.total() * second.total())
    return None if expected == 1 else (raw_agreement(answers) - expected) / (1 - expected)


def cohens_kappa(answers: Two) -> float | None:
    """Chance comes from each annotator's own habits. None if there is only one answer."""
    return _beyond_chance(answers, Counter(a for a, _ in answers), Counter(b for _, b in answers))


def scotts_pi(answers: Two) -> float | None:
    """Chance comes from both annotators' answers together."""
    pooled = Counter(answer for two in answers for answer in two)
    return _beyond_chance(answers, pooled, pooled)


def krippendorffs_alpha(annotators: Sequence[Answers]) -> float | None:
    """For nominal answers, any number of annotators, and items that some skipped."""

    def disagreements(counts: Counter[Hashable]) -> float:
        total = counts.total()
        return (total**2 - sum(count**2 for count in counts.values())) / (total - 1)

    items = dict.fromkeys(item for answers in annotators for item in answers)
    units = [Counter(answers[item] for answers in annotators if item in answers) for item in items]
    units = [unit for unit in units if unit.total() > 1]
    pooled = Counter(answer for unit in units for answer in unit.elements())
    return None if len(pooled) < 2 else 1 - sum(map(disagreements, units)) / disagreements(pooled)


def agreement(annotators: Sequence[Answers]) -> dict[str, float | None]:
    """All but alpha are means over each two annotators, on the items that both judged."""
    twos = [[(a[item], b[item]) for item in a if item in b] for a, b in combinations(annotators, 2)]

    def mean(measure: Callable[[Two], float | None]) -> float | None:
        values = [value for two in twos if two and (value := measure(two)) is not None]
        return fmean(values) if values else None

    return {
        "raw": mean(raw_agreement),
        "kappa": mean(cohens_kappa),
        "pi": mean(scotts_pi),
        "alpha": krippendorffs_alpha(annotators),
    }
