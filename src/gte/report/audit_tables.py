"""The audit's tables. They show audit.json, and compute nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gte.report.table import (
    BLANK,
    Cell,
    Panel,
    Row,
    Table,
    count_cell,
    plain_columns,
    text_cell,
    title_of,
    title_of_tag,
)
from gte.scoring.study import Study

SWAPS = {
    "random": "Random",
    "least_similar": "Least similar",
    "most_similar": "Most similar",
    "mean": "Mean feature",
}
_INTERVALS = (
    "Brackets hold 95% intervals, by a bootstrap over images, uncorrected for the number of cells."
)


def change_cell(found: Mapping[str, Any] | None, key: str = "change") -> Cell:
    if not found:
        return BLANK
    (low, high), value = found["ci"], float(found[key])
    details = {"ci_low": float(low), "ci_high": float(high)}
    details |= {name: found[name] for name in ("n", "flipped", "p_value") if name in found}
    shown = [round(number, 1) + 0 for number in (value, low, high)]
    return Cell("{:+.1f} [{:.1f}, {:.1f}]".format(*shown), value, details)


def _share_cell(value: float) -> Cell:
    return Cell(f"{value:.1f}", float(value))


def filled_panel(stubs: list[str], rows: list[tuple[list[str], dict[str, Cell]]]) -> Panel:
    """Without the columns that are blank throughout."""
    names = dict.fromkeys(name for _, cells in rows for name in cells)
    kept = [name for name in names if any(cells.get(name, BLANK) is not BLANK for _, cells in rows)]
    body = [Row(labels, [cells.get(name, BLANK) for name in kept]) for labels, cells in rows]
    return Panel("", stubs, plain_columns(*kept), body)


def _verdicts(audits: Mapping[str, Any], split: str) -> Table:
    rows = []
    for model, entry in audits.items():
        gains = entry["benefits"]
        cells = {
            "Verdict": text_cell(entry["verdict"]),
            "Flips (%)": _share_cell(entry["reacts"]["flipped"]),
            "Over random swaps": change_cell(gains.get("random"), "gain"),
            "Over blind twin": change_cell(gains.get("blind_twin"), "gain"),
            "Over shuffled control": change_cell(gains.get("shuffled_control"), "gain"),
            "Over EMAP": change_cell(entry["combines"], "gain"),
        }
        rows.append(([title_of(model)], cells))
    first = next(iter(audits.values()))
    caption = (
        f"On the {split} split: whether each model reacts to the image (flips), and benefits from "
        "the right one"
    )
    notes = [_INTERVALS]
    if first["combines"]:
        caption += ", and combines it with the text (EMAP)"
        notes.append(
            "EMAP is the model's nearest sum of a text score and an image score, on "
            f"{first['combines']['examples']:,} pairs. "
            f"Flips are under {first['swaps']['random']['count']} random swaps."
        )
    elif "random" in first["swaps"]:
        notes.append("Flips are under random swaps. There are too few pairs for EMAP.")
    else:
        notes.append(
            "Flips are under foils. There are no predictions under random swaps, so no verdict "
            "can be reached."
        )
    return Table(
        "audit", f"{caption}. Gains are in points.", [filled_panel(["Model"], rows)], notes
    )


def _swaps(audits: Mapping[str, Any], split: str) -> Table:
    rows = []
    for model, entry in audits.items():
        cells = {title: change_cell(entry["swaps"].get(name)) for name, title in SWAPS.items()}
        flipped = {
            t: Cell(f"{c.text}, {c.details['flipped']:.0f}%", c.value, c.details)
            for t, c in cells.items()
            if c.details
        }
        rows.append(([title_of(model)], flipped))
    caption = (
        f"Change in accuracy on the {split} split under each kind of swap, in points, and the "
        "share of predictions that flip."
    )
    return Table("swaps", caption, [filled_panel(["Model"], rows)], [_INTERVALS])


def _parts(audits: Mapping[str, Any], split: str, by: str) -> list[Table]:
    def parts(swap: Mapping[str, Any]) -> dict[str, Any]:
        if by == "class":
            return {label.capitalize(): found for label, found in swap["by_class"].items()}
        kinds = swap["by_tag"].items()
        return {
            f"{title_of_tag(tag)} ({kind})": found
            for kind, tags in kinds
            for tag, found in tags.items()
        }

    rows = []
    for model, entry in audits.items():
        found = {
            title: parts(entry["swaps"][name])
            for name, title in SWAPS.items()
            if name in entry["swaps"]
        }
        for part, first in next(iter(found.values())).items():
            cells = {title: change_cell(own[part]) for title, own in found.items()}
            rows.append(([title_of(model), part], {"Pairs": count_cell(first["n"]), **cells}))
    caption = (
        f"Change in accuracy on the {split} split under each kind of swap, by {by}, in points."
    )
    return (
        [
            Table(
                f"swaps_by_{by}",
                caption,
                [filled_panel(["Model", by.capitalize()], rows)],
                [_INTERVALS],
            )
        ]
        if rows
        else []
    )


def concentration_notes(study: Study) -> list[str]:
    notes: dict[str, None] = {}
    for entry in study.audits.values():
        for name, swap in entry["swaps"].items():
            if spread := swap.get("concentration"):
                notes[
                    f"{SWAPS[name]} image: the {spread['images']:,} images of {entry['split']} "
                    "have "
                    f"{spread['distinct']:,} stand-ins, and one covers "
                    f"{spread['largest_share']:.1f}% of the pairs."
                ] = None
    return list(notes)


def audit_tables(study: Study) -> list[Table]:
    if not (audits := study.audits):
        return []
    split = next(iter(audits.values()))["split"]
    swaps = _swaps(audits, split)
    swaps = replace(swaps, notes=[*swaps.notes, *concentration_notes(study)])
    return [
        _verdicts(audits, split),
        swaps,
        *_parts(audits, split, "class"),
        *_parts(audits, split, "tag"),
    ]
