"""The audit of a dataset as tables, and as a section of a study's report."""

from collections.abc import Iterable

from gte.audit.dataset.answers import CHECKER, Models, answer, strongest_words
from gte.audit.dataset.evidence import DatasetAudit, Scored
from gte.audit.dataset.giveaways import FEWEST_PAIRS
from gte.audit.study import Study
from gte.report.escape import markdown
from gte.report.gaps import INTERVALS
from gte.report.leaderboard import dev_accuracy
from gte.report.table import BLANK, Cell, Panel, Row, Table, title_of
from gte.scoring.comparison import compare
from gte.scoring.outcomes import Outcomes

QUESTION = "Does this dataset need its images?"
_WORDS_A_LABEL = 8


def scored(study: Study, models: Iterable[str]) -> Models:
    return {
        title_of(model): Scored(100 * dev_accuracy(study, model), study.outcomes[model]["test"])
        for model in models
    }


def _blind(audit: DatasetAudit, study_blind: Models) -> Table:
    def row(title: str, test: Outcomes, is_check: bool) -> Row:
        gain = Cell.estimate(compare(test, audit.commonest).difference)
        on_subset = Cell.accuracy(test.where(audit.subset.keep)) if is_check else BLANK
        return [title, *map(Cell.with_interval, (Cell.accuracy(test), gain, on_subset))]

    rows: list[Row] = [
        ["Chance", Cell.percent(100 / len(audit.commonest.labels)), BLANK, BLANK],
        ["Commonest label", Cell.accuracy(audit.commonest).with_interval(), BLANK, BLANK],
        *(row(title, model.test, False) for title, model in audit.blind.items()),
        row(CHECKER, audit.subset.check, True),
        *(row(title, model.test, True) for title, model in study_blind.items()),
    ]
    notes = [
        INTERVALS,
        "They are not corrected for the number of models.",
        f"A bag of words is a logistic regression, fitted on {audit.trained_on:,} of the "
        f"{audit.training_pairs:,} training pairs. [H] reads only the hypothesis.",
        "[check] learnt from half of those pairs. The model that chose the subset is never scored; "
        "by default it is a bag of words from the other half.",
    ]
    if audit.subset.level is not None:
        notes.append(
            f"On the subset's {audit.subset.keep.sum():,} pairs, set accuracies against "
            f"{audit.subset.level:.1f}%, the most that the choosing model's opinion can give."
        )
    panel = Panel(["Model", "Test", "Over commonest", "Subset"], rows)
    return Table("blind_models", "Accuracy (%) without the image.", [panel], [" ".join(notes)])


def _words(audit: DatasetAudit) -> Table:
    rows: list[Row] = []
    for label, words in strongest_words(audit, _WORDS_A_LABEL).items():
        for word in words:
            train = Cell.percent(word.usual_share), Cell.count(word.pairs), Cell.percent(word.share)
            test = Cell.count(word.test_pairs), Cell.percent(word.test_share)
            rows.append([label, word.word, *train, Cell.p(word.p_holm), *test])
    columns = [("Train", name) for name in ("usual (%)", "pairs", "label (%)", "Holm")]
    columns += [("Test", "pairs"), ("Test", "label (%)")]
    caption = (
        "The words of a hypothesis that most clearly point to each label: the label's usual share, "
        "the pairs that hold the word, and the label's share of those."
    )
    note = (
        f"Holm corrects for every label with each of the {audit.giveaways.words_tested:,} words "
        f"that {FEWEST_PAIRS} training pairs or more hold. Test had no part in finding the words."
    )
    panels = [Panel(["Label", "Word", *columns], rows)] if rows else []
    notes = [note] if rows else ["No word is shown to point to a label.", note]
    return Table("giveaway_words", caption, panels, notes)


def _shared(audit: DatasetAudit) -> Table:
    rows: list[Row] = []
    for overlap in audit.shared:
        counts = Cell.count(overlap.distinct), Cell.count(overlap.pairs)
        rows.append([overlap.what.capitalize(), f"{overlap.first} and {overlap.second}", *counts])
    panel = Panel(["What", "Splits", "Shared", "Pairs"], rows)
    caption = "What two splits share, and the pairs of the second that this concerns."
    return Table("shared_inputs", caption, [panel], ["Sentences match whatever their case."])


def dataset_tables(audit: DatasetAudit, study_blind: Models) -> list[Table]:
    return [_blind(audit, study_blind), _words(audit), _shared(audit)]


def dataset_findings(audit: DatasetAudit, study: Study) -> list[str]:
    """Markdown paragraphs."""
    headline, lines = answer(audit, scored(study, study.blind), scored(study, study.visual))
    parts = [f"**{markdown(headline)}**", "\n".join(f"- {markdown(line)}" for line in lines)]
    if audit.subset.keep.any():
        parts.append("`gte audit-data DIR --with-image --out FOLDER` exports that subset.")
    return parts
