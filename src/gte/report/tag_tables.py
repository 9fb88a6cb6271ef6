"""Tables 2, 3, 4, 7 and 8: the tags that people and the tagger gave to the pairs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from gte.audit.study import Study
from gte.report.gaps import scope_note
from gte.report.table import BLANK, Cell, Panel, Row, Table, p_claim, p_text
from gte.scoring.comparison import compare, hurt
from gte.scoring.intervals import estimate
from gte.scoring.significance import ALPHA, ChiSquare, chi_square, holm
from gte.scoring.tagging.tags import (
    AUTOMATIC,
    IMAGE_MISMATCH,
    INCORRECT,
    JUDGEMENTS,
    PHENOMENA,
    Tags,
    title_of_tag,
)

_NO_MANUAL_TAGS = (
    "Missing: manual tags. Put a manual_tags.tsv in the dataset's folder; the command "
    "gte annotate helps people to make one."
)
_SNLI_PAIR_ID = r"\d+\.jpg#\d"
_NO_BIMPMS = "Missing: this table needs both BiMPM and V-BiMPM on a hard split."
_LEGEND = (
    "An arrow marks p < 0.05 in Pearson's chi-square test, uncorrected as in the paper. "
    "† marks an expected count under 5, where that test is unreliable."
)


def _credit(tags: Tags) -> str:
    return tags.source + (" (Vu et al. 2018)" if tags.source.startswith("VSNLI_1.0") else "")


def _share_cell(tags: Tags, tag: str, pairs: pd.DataFrame, decimals: int, unit: str = "") -> Cell:
    """The percentage of `pairs`, all of which `tags` covers, that have `tag`."""
    if pairs.empty:
        return BLANK
    having = tags.having(tag, pairs["pair_id"])
    share = estimate(having[None], pairs)
    details = {"count": int(having.sum()), "n": share.n, "ci_low": share.low, "ci_high": share.high}
    return Cell(Cell.estimate(share, decimals).text + unit, share.mean, details)


def covered(tags: Tags, pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs[tags.covers(pairs["pair_id"])]


def hard_against_test(study: Study, tags: Tags, tag: str) -> tuple[ChiSquare, ChiSquare]:
    """The paper's test, of hard against the whole test split; and hard against the rest of it."""
    test, hard = (covered(tags, pairs)["pair_id"] for pairs in study.pairs.values())
    on_test, on_hard, on_rest = (
        (int(tags.having(tag, ids).sum()), len(ids)) for ids in (test, hard, test[~test.isin(hard)])
    )
    return chi_square(*on_test, *on_hard), chi_square(*on_rest, *on_hard)


def wrong_label_table(study: Study) -> Table:
    caption = (
        "Gold labels marked as wrong, in percent of each class's annotated pairs: wrong for the "
        "text (ungrounded), or wrong only once the image is seen (grounded)."
    )
    tags = study.tags.manual
    if tags is None:
        return Table("table02", caption, [], [_NO_MANUAL_TAGS])
    settings = {"Ungrounded": INCORRECT, "Grounded": IMAGE_MISMATCH}
    rows: list[Row] = []
    sizes = []
    for split, pairs in study.pairs.items():
        annotated = covered(tags, pairs)
        classes = [annotated[annotated["label"] == label] for label in study.labels]
        cells = (_share_cell(tags, x, part, 0, "%") for x in settings.values() for part in classes)
        rows.append([split, *cells])
        sizes.append(f"{', '.join(f'{len(part):,}' for part in classes)} in {split}")
    notes = [f"Annotated pairs by class: {'; '.join(sizes)}. Tags: {_credit(tags)}."]
    for setting, tag in settings.items():
        test, _ = hard_against_test(study, tags, tag)
        if test.p_value is not None:
            caveat = " (unreliable: an expected count is under 5)" if test.small_counts else ""
            claim = f"Pearson's chi-square test gives {p_claim(test.p_value)}{caveat}"
            notes.append(f"{setting}, hard against test over all classes: {claim}.")
    return Table(
        "table02", caption, [Panel(["Split", *product(settings, study.labels)], rows)], notes
    )


def tag_example_table(study: Study) -> Table:
    tags, pairs = study.tags.manual, study.pairs["test"]
    notes = [_NO_MANUAL_TAGS]
    if tags is not None:
        pairs = covered(tags, pairs)
        pairs = pairs[~tags.having(INCORRECT, pairs["pair_id"])]
        # The clearest example has few other tags, and is short.
        others = [len(tags.of_pair[pair]) for pair in pairs["pair_id"]]
        lengths = (pairs["premise"] + pairs["hypothesis"]).str.len()
        pairs = pairs.iloc[np.lexsort(np.array([lengths, others]))]
        notes = [f"Tags: {_credit(tags)}. A dash means that no annotated pair has the tag."]
        if pairs["pair_id"].str.match(_SNLI_PAIR_ID).any():
            notes.append("Examples are from SNLI (Bowman et al. 2015), under CC BY-SA 4.0.")
    examples = "P: " + pairs["premise"] + " H: " + pairs["hypothesis"]
    rows: list[Row] = []
    for tag, meaning in PHENOMENA.items():
        tagged = examples[tags.having(tag, pairs["pair_id"])].tolist() if tags else []
        example = Cell.words(tagged[0]) if tagged else BLANK
        rows.append([title_of_tag(tag), Cell.words(meaning), example])
    panel = Panel(["Tag", "Description", "Example"], rows)
    caption = "The manual tags, each with an example from the data."
    return Table("table03", caption, [panel], notes, has_subject=tags is not None)


def _tested(cell: Cell, baseline: Cell, test: ChiSquare, holds_over_seeds: bool = True) -> Cell:
    """With the paper's test against `baseline`, which knows nothing of seeds, and its marks."""
    arrow = ""
    if test.p_value is not None and test.p_value < ALPHA and holds_over_seeds:
        arrow = "↑" if float(cell.value or 0) > float(baseline.value or 0) else "↓"
    marked = replace(cell, text=arrow + cell.text + ("†" if test.small_counts else ""))
    return marked.with_details(
        chi2=test.statistic, p_chi2=test.p_value, small_counts=test.small_counts, arrow=arrow
    )


def _corrected(tested: dict[str, list[Cell]], notes: list[str]) -> Iterator[Row]:
    """Add Holm's correction over the panel's tags to every kind of p-value, and note each arrow."""
    details = [cells[-1].details.copy() for cells in tested.values()]
    for key in sorted({key for own in details for key in own if key.startswith("p_")}):
        for own, adjusted in zip(details, holm([own.get(key) for own in details]), strict=True):
            own[f"{key}_holm"] = adjusted
    for (tag, (*cells, last)), own in zip(tested.items(), details, strict=True):
        if arrow := own.pop("arrow", ""):  # It is the CSV's last column.
            notes.append(
                f"{arrow} {title_of_tag(tag)}: {p_claim(own['p_chi2'])}, "
                f"and {p_text(own['p_chi2_holm'])} after Holm's correction."
            )
        yield [title_of_tag(tag), *cells, replace(last, details=own | {"arrow": arrow})]


def _tag_table(
    study: Study,
    table: Table,
    columns: Sequence[str | tuple[str, str]],
    measure: Callable[[Tags, str], list[Cell]],
) -> Table:
    """Manual and automatic tags side by side, the most frequent first."""
    panels, notes, sources = [], [_LEGEND], []
    for name, tags, expected in (
        ("Manual tags", study.tags.manual, tuple(PHENOMENA)),
        ("Automatic tags", study.tags.auto, AUTOMATIC),
    ):
        if tags is None:
            sources.append(_NO_MANUAL_TAGS)
            continue
        ids = study.pairs["test"]["pair_id"].tolist()
        names = [*expected, *sorted(tags.names() - {*expected, *JUDGEMENTS})]
        tested = {}
        for tag in sorted(names, key=lambda tag: -tags.having(tag, ids).sum()):
            if cells := [BLANK] * len(columns) if tag in tags.not_computed else measure(tags, tag):
                tested[tag] = cells
        if tested:
            panels.append(Panel([name, *columns], list(_corrected(tested, notes)), name))
        test, hard = (len(covered(tags, pairs)) for pairs in study.pairs.values())
        sources.append(f"{name}: {_credit(tags)}, on {test:,} test and {hard:,} hard pairs.")
        sources += tags.why_not_computed()
    notes = [*notes, *table.notes, *sources] if panels else sources
    return replace(table, panels=panels, notes=notes)


def frequency_table(study: Study) -> Table:
    def measure(tags: Tags, tag: str) -> list[Cell]:
        cells = []
        for pairs in study.pairs.values():
            share = _share_cell(tags, tag, covered(tags, pairs), 0)
            cells += [Cell.count(share.details.pop("count")) if share.details else BLANK, share]
        whole, rest = hard_against_test(study, tags, tag)
        hard = share.with_details(p_against_rest=rest.p_value, small_counts_rest=rest.small_counts)
        return [*cells[:-1], _tested(hard, cells[1], whole)]

    caption = (
        "Frequency of each tag in the test split and in its hard part. The CSV also tests hard "
        "against the rest, which unlike the whole does not contain it."
    )
    table = Table("table04", caption, [], has_subject=not study.pairs["hard"].empty)
    return _tag_table(study, table, list(product(("Test", "Hard"), ("Freq", "%"))), measure)


def tag_accuracy_table(study: Study) -> Table:
    table = Table("table07", "Accuracy (%) of BiMPM and V-BiMPM on the hard split, by tag.", [])
    blind, visual = study.get("bimpm", "hard"), study.get("v_bimpm", "hard")
    if blind is None or visual is None:
        return replace(table, notes=[_NO_BIMPMS])

    def measure(tags: Tags, tag: str) -> list[Cell]:
        having = tags.having(tag, blind.pairs["pair_id"])
        if not having.any():
            return []
        a, b = blind.where(having), visual.where(having)
        comparison = compare(b, a)
        first, second = Cell.accuracy(a, 0), Cell.accuracy(b, 0).with_change(comparison)
        # Over several runs the counts are means, since runs are not further pairs.
        test = chi_square(a.right.sum(1).mean(), len(a), b.right.sum(1).mean(), len(b))
        holds_over_seeds = comparison.difference.runs == 1 or comparison.is_clear
        return [first, _tested(second, first, test, holds_over_seeds)]

    notes = [scope_note(study, ["bimpm", "v_bimpm"], "hard")]
    if max(len(blind.seeds), len(visual.seeds)) > 1:
        notes.append("An arrow also needs the difference to be clear with that spread included.")
    return _tag_table(study, replace(table, notes=notes), ["BiMPM", "V-BiMPM"], measure)


def hurt_table(study: Study) -> Table:
    caption = (
        "Hard pairs that BiMPM gets right and V-BiMPM wrong: the percentage of the annotated ones "
        "whose relation the image changes, and whose gold label is incorrect."
    )
    visual, blind = study.get("v_bimpm", "hard"), study.get("bimpm", "hard")
    if visual is None or blind is None:
        return Table("table08", caption, [], [_NO_BIMPMS])
    files = [tags for tags in (study.tags.manual, study.tags.hurt) if tags]
    tags = Tags("", {pair: names for file in files for pair, names in file.of_pair.items()})
    pairs = visual.pairs[hurt(visual, blind)]
    rows: list[Row] = []
    as_printed = sorted(study.labels, key=lambda label: label == "contradiction")  # That is last.
    for label in (*as_printed, "overall"):
        part = pairs if label == "overall" else pairs[pairs["label"] == label]
        annotated = covered(tags, part)
        shares = [_share_cell(tags, tag, annotated, 2) for tag in (IMAGE_MISMATCH, INCORRECT)]
        rows.append(
            [label.capitalize(), *shares, Cell.count(len(annotated)), Cell.count(len(part))]
        )
    notes = [f"{len(annotated):,} of the {len(pairs):,} hurt pairs are annotated."]
    if len(visual.seeds) > 1:
        notes.append("The pairs are those of the first run.")
    if files:
        notes.append(f"Tags: {' and '.join(map(_credit, files))}.")
    if len(annotated) < len(pairs):
        notes.append("Missing: tags for the rest. To tag them, see gte annotate export.")
    panel = Panel(["Relation", "Image mismatch", "Incorrect annotation", "Annotated", "Hurt"], rows)
    return Table("table08", caption, [panel], notes, has_subject=len(annotated) > 0)
