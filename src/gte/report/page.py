"""A study's folder under `reports/`: tables, metrics, provenance, and the pages that show them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from gte.audit.dataset.evidence import DatasetAudit
from gte.audit.study import Study
from gte.core.files import write_json, write_text
from gte.report import provenance
from gte.report.accuracy_tables import implausible_legend, stand_in_notes
from gte.report.dataset_tables import QUESTION, dataset_findings, dataset_tables, scored
from gte.report.escape import markdown
from gte.report.findings import findings, next_steps
from gte.report.gaps import scope_note, twin_notes
from gte.report.paper import paper_tables
from gte.report.render import as_markdown, paragraphs, write_tables
from gte.report.supplement import supplement
from gte.report.table import Table, title_of

_BARS = "Bars are 95% intervals."
_CHANCE = "The dashed line is the score for always giving the commonest label."
_CAPTIONS = {
    "summary": f"Test accuracy. {_BARS} {_CHANCE}",
    "accuracy": (
        f"Accuracy by model and class. {_BARS} "
        "The dashed line is the overall score for always giving the commonest label."
    ),
    "foils": f"Accuracy with each pair's own image and with its foil. {_BARS}",
    "audit": f"What the right image gains over each kind of swap. {_BARS}",
    "confusion": "The H+I models on the hard split: shares of each gold class, with 95% intervals.",
    "tags": f"Accuracy by tag on the hard split, with numbers of pairs. {_BARS}",
    "training": "Training curves. Dropout lowers the training accuracy. Bands span the seeds.",
}
_SECTIONS = {
    "Accuracy": ("summary", "scores", "accuracy.png", "table05", "table06"),
    "Does the image help?": ("gains", "gains_by_image", "control"),
    "Does the model look at it?": ("audit", "verdicts", "audit.png", "swaps", "parts"),
    "The paper's foils": ("foils.png", "table09", "foils"),
    "Without the premise": ("confusion.png", "table10"),
    "Errors by tag": ("tags.png", "table07", "table08"),
    QUESTION: ("blind_models", "giveaway_words", "shared_inputs"),
    "The data": ("table01", "about", "table02", "table03", "table04"),
    "Training": ("training.png",),
    "The paper's appendix": ("table11", "table12", "table13", "table14"),
}
_DETAILS = "supplement/README.md"
_OTHER_FILES = (
    "Every table is also in [tables](tables) or [supplement](supplement) as LaTeX and as CSV. "
    "The CSV adds the intervals and tests. [run.json](run.json) has the settings, and hashes of "
    "the code and the inputs."
)


@dataclass(frozen=True)
class _Block:
    text: str  # as the page of details shows it
    link: str = ""  # from the front page to its own file


def _figure(study: Study, name: str, folder: str) -> str:
    caption = [_CAPTIONS[name]]
    if name == "summary":
        caption += twin_notes(study)
    if name == "foils":
        caption += stand_in_notes(study, product(study.visual, ("test", "hard")))
    if name == "confusion":
        caption += implausible_legend(study.labels)
    title = caption[0].partition(". ")[0]
    return f"![{title}]({folder}/{name}.png)\n\n{markdown(' '.join(caption))}"


def _table_blocks(tables: Sequence[Table], folder: str) -> dict[str, _Block]:
    """Those that apply. Without VQA the paper's appendix only repeats its main text."""
    blocks, shown = {}, []
    for table in tables:
        if table.applies and table.printed_panels not in shown:
            shown.append(table.printed_panels)
            link = f"[{table.heading}]({folder}/{table.name}.md)"
            blocks[table.name] = _Block(as_markdown(table).rstrip(), link)
    return blocks


def _other_blocks(study: Study, tables: Mapping[str, _Block], folder: Path) -> dict[str, _Block]:
    blocks = {}
    if study.about:
        blocks["about"] = _Block("\n".join(f"- {markdown(line)}" for line in study.about))
    if study.audits:
        verdicts = (
            f"- **{markdown(title_of(model))}.** {markdown(audit.evidence)}"
            for model, audit in study.audits.items()
        )
        blocks["verdicts"] = _Block("\n".join(verdicts))
        parts = [by for by in ("class", "tag") if f"swaps_by_{by}" in tables]
        links = ", ".join(f"[by {by}](swaps_by_{by}.md)" for by in parts)
        blocks["parts"] = _Block(f"The same gains {links}; all are in [audit.json](../audit.json).")
    for name in _CAPTIONS:
        if (folder / "plots" / f"{name}.png").is_file():
            link = f"[{name} plot](plots/{name}.png)"
            blocks[f"{name}.png"] = _Block(_figure(study, name, "../plots"), link)
    return blocks


def _details(study: Study, blocks: Mapping[str, _Block]) -> tuple[list[str], str]:
    """The page of details, and the front page's list of its sections."""
    parts, contents = [f"# {markdown(study.name)} in detail", markdown(study.source)], []
    parts.append(
        "[The findings](../README.md) come first. Numbered tables follow Vu et al. 2018; those "
        f"that do not apply to this data are not shown. {scope_note(study, study.outcomes)}"
    )
    for title, names in _SECTIONS.items():
        if shown := [blocks[name] for name in names if name in blocks]:
            parts += [f"## {title}", *(block.text for block in shown)]
            anchor = title.lower().replace(" ", "-").replace("?", "").replace("'", "")
            links = ", ".join(block.link for block in shown if block.link)
            contents.append(f"- [**{title}**]({_DETAILS}#{anchor}) {links}")
    return parts, "\n".join(contents)


def _results(
    study: Study, blocks: Mapping[str, _Block], preset: str | None, dataset: DatasetAudit | None
) -> list[str]:
    parts = ["## Findings", *findings(study)]
    if preset and study.histories:  # The authors' models cannot be trained again.
        parts += ["**What to try next**", "\n".join(f"- {x}" for x in next_steps(study, preset))]
    if "summary.png" in blocks:
        parts.append(
            f"{_figure(study, 'summary', 'plots')} [This figure](plots/summary.pdf) and "
            "[its table](supplement/summary.tex) each fit one column of a paper."
        )
    if dataset:
        parts += [f"## {QUESTION}", *dataset_findings(dataset, study)]
    if "leaderboard" in blocks:
        parts += ["## Leaderboard", blocks["leaderboard"].text.removeprefix("**Leaderboard.** ")]
    return parts


def write_report(
    study: Study,
    run: dict[str, Any],
    folder: Path,
    lead: str = "",
    dataset: DatasetAudit | None = None,
) -> None:
    """Write all but the plots. `lead` is Markdown."""
    tables, further, metrics = paper_tables(study), supplement(study), study.metrics()
    if dataset:
        further += dataset_tables(dataset, scored(study, study.blind))
    if not study.has_images:  # Most of the paper's tables are then empty.
        tables, further = ([table for table in kind if table.applies] for kind in (tables, further))
    write_tables(tables, study.source, folder / "tables")
    write_tables(further, study.source, folder / "supplement")
    write_json(folder / "metrics.json", metrics)
    overall = {
        model: {split: own[split]["overall"] for split in ("dev", "test", "hard") if split in own}
        for model, own in metrics.items()
    }
    write_json(folder / "overall.json", overall)
    provenance.FORMAT.write_json(folder / "run.json", run)
    blocks = _table_blocks(tables, "tables") | _table_blocks(further, "supplement")
    blocks |= _other_blocks(study, blocks, folder)
    details, contents = _details(study, blocks)
    front = [f"# Grounded entailment: {markdown(study.name)}", markdown(study.source), lead]
    front += _results(study, blocks, run.get("preset"), dataset)
    front += ["## More", contents, markdown(" ".join(study.notes)), _OTHER_FILES]
    write_text(folder / _DETAILS, paragraphs(details))
    write_text(folder / "README.md", paragraphs(front))
