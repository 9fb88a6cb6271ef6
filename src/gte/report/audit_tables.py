"""The audit's tables. They show audit.json, and compute nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from gte.audit.result import Audit, Effect, Gain, Swap
from gte.audit.study import Study
from gte.report.gaps import describe_stand_ins, scope_note, twin_notes
from gte.report.table import BLANK, Cell, Panel, Row, Table, title_of
from gte.scoring.seeds import RUNS_AT_HAND
from gte.scoring.tagging.tags import title_of_tag

SWAPS = {
    "random": "Random",
    "least_similar": "Least similar",
    "most_similar": "Most similar",
    "mean": "Mean feature",
    "no_image": "No image",
    "blank": "Blank image",
}
_INTERVALS = f"Brackets hold 95% intervals, uncorrected for the number of cells. {RUNS_AT_HAND}"


def _gain_cell(gain: Gain | None, **details: float) -> Cell:
    return Cell.difference(gain.gain, gain.ci, **details, p_value=gain.p_value) if gain else BLANK


def effect_cell(effect: Effect | None) -> Cell:
    """What the right image gains over a swap."""
    return _gain_cell(effect.as_gain(), n=effect.n, flipped=effect.flipped) if effect else BLANK


def _verdict(model: str, audit: Audit) -> dict[str, str | Cell]:
    random, harm = audit.benefits.get("random"), audit.wrong_image
    by_run = random.by_run if random and audit.runs > 1 else None
    return {
        "Model": title_of(model),
        "Verdict": Cell.words(audit.verdict),
        "Flips (%)": Cell.percent(audit.reacts.flipped),
        "Over random swaps": _gain_cell(random),
        "Holm": Cell.p(random.p_holm) if random else BLANK,
        "By run": Cell.words(", ".join(f"{x:z.1f}" for x in by_run)) if by_run else BLANK,
        "Over blind twin": _gain_cell(audit.benefits.get("blind_twin")),
        "Harm of a wrong image": Cell.difference(harm.loss, harm.ci) if harm else BLANK,
        "Over shuffled control": _gain_cell(audit.benefits.get("shuffled_control")),
        "Over EMAP": _gain_cell(audit.combines),
    }


def _verdicts(study: Study, first: Audit) -> Table:
    """All of a study's audits have the split, random swaps and EMAP sample of the `first`."""
    audits, notes = study.audits, [_INTERVALS]
    by_model = [*study.twins.items(), *study.controls.items()]
    if baselines := [name for pair in by_model if pair[0] in audits for name in pair]:
        scope = scope_note(study, baselines, f"{first.split}")
        notes.append(f"A gain over a twin or a control compares two trainings. {scope}")
    if "random" in first.swaps:
        notes.append(
            f"Flips are the answers that change under {first.swaps['random'].count} random swaps. "
            "The verdict rests on the gain over those swaps, and Holm is its p after correction "
            f"for the number of models audited ({len(audits)}). That gain has two parts: the right "
            "image lifts a model above its blind twin, and a wrong one drops it below the twin."
        )
        notes.append(
            "EMAP is the model's nearest sum of a text score and an image score, here on "
            f"{first.combines.examples:,} pairs. A gain over it shows that the model combines them."
            if first.combines
            else "There are too few pairs for EMAP."
        )
    else:
        notes.append(
            "Flips are the answers that change under foils. There are no predictions under random "
            "swaps, so no verdict can be reached."
        )
        notes += _stand_ins(audits)
    caption = (
        f"Whether each model reacts to the image on the {first.split} split, and what the right "
        "image gains, in points of accuracy."
    )
    panel = Panel.of([_verdict(model, audit) for model, audit in audits.items()])
    return Table("audit", caption, [panel], [*notes, *twin_notes(study)])


def _stand_ins(audits: Mapping[str, Audit]) -> list[str]:
    return describe_stand_ins(
        (f"{SWAPS[name]} image", audit.split, model, swap.concentration)
        for model, audit in audits.items()
        for name, swap in audit.swaps.items()
        if swap.concentration
    )


def _swap_cell(swap: Swap | None) -> Cell:
    cell = effect_cell(swap)
    return replace(cell, text=f"{cell.text}, {swap.flipped:.0f}%") if swap else BLANK


def _parts_of(swap: Swap, by: str) -> dict[str, Effect]:
    if by == "class":
        return {label.capitalize(): effect for label, effect in swap.by_class.items()}
    return {
        f"{title_of_tag(tag)} ({kind})": effect
        for kind, tags in swap.by_tag.items()
        for tag, effect in tags.items()
    }


def _parts(model: str, audit: Audit, by: str) -> Iterator[dict[str, str | Cell]]:
    swaps = {title: _parts_of(audit.swaps[x], by) for x, title in SWAPS.items() if x in audit.swaps}
    for part, first in next(iter(swaps.values())).items():
        gains = {title: effect_cell(effects[part]) for title, effects in swaps.items()}
        yield {"Model": title_of(model), by.title(): part, "Pairs": Cell.count(first.n), **gains}


def audit_tables(study: Study) -> Iterator[Table]:
    if not (audits := study.audits):
        return
    first = next(iter(audits.values()))
    yield _verdicts(study, first)

    caption = (
        f"The points of accuracy that the right image gains over each kind of swap on the "
        f"{first.split} split"
    )
    notes, warning = [_INTERVALS, *_stand_ins(audits)], []
    if any("no_image" in audit.swaps for audit in audits.values()):
        warning.append(
            "With no image, a model gets features of zero. That input, like a blank image, may be "
            "new to it, so a gain over either does not show that the image helps."
        )
    rows: list[Row] = [
        [title_of(model), *(_swap_cell(audit.swaps.get(name)) for name in SWAPS)]
        for model, audit in audits.items()
    ]
    panel = Panel(["Model", *SWAPS.values()], rows).without_blanks()
    whole = f"{caption}, and the share of answers that the swap changes."
    yield Table("swaps", whole, [panel], notes + warning)
    for by in ("class", "tag"):
        if parts := [row for model, audit in audits.items() for row in _parts(model, audit, by)]:
            yield Table(f"swaps_by_{by}", f"{caption}, by {by}.", [Panel.of(parts)], notes)
