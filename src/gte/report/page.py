"""A study's folder under `reports/`: tables, metrics, provenance, and the page that shows them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gte.core.files import write_json, write_text
from gte.report import escape, provenance
from gte.report.leaderboard import best_gains
from gte.report.paper import VISUAL, paper_tables
from gte.report.render import as_markdown, write_tables
from gte.report.supplement import supplement
from gte.report.table import Table, p_claim, title_of
from gte.scoring.comparison import Comparison, compare
from gte.scoring.significance import ALPHA
from gte.scoring.study import Study

_PLOTS = {
    "accuracy": "Accuracy by model and class",
    "foils": "Accuracy with the original image and with a foil",
    "audit": "Change in accuracy under each kind of swap",
    "confusion": "Confusion matrices of the H+I models",
    "tags": "Accuracy by tag",
    "training": "Training curves",
}
_SECTIONS = {
    "Leaderboard": ("leaderboard", "scores", "accuracy.png"),
    "Does the image help?": ("gains", "table05", "table06"),
    "Does the model look at it?": ("audit", "verdicts", "audit.png", "swaps", "parts", "control"),
    "The paper's foils": ("foils.png", "table09", "foils"),
    "Without the premise": ("confusion.png", "table10"),
    "Errors by tag": ("tags.png", "table07", "table08"),
    "The data": ("table01", "about", "table02", "table03", "table04"),
    "Training": ("training.png",),
    "The paper's appendix": ("table11", "table12", "table13", "table14"),
}


def _finding(comparison: Comparison) -> str:
    change, p = comparison.difference, comparison.p_value
    clear = p < ALPHA and (change.low > 0 or change.high < 0)
    verdict = "no clear change" if not clear else "a gain" if change.mean > 0 else "a loss"
    return f"{verdict} ({change.mean:+.1f} [{change.low:.1f}, {change.high:.1f}], {p_claim(p)})"


def _findings(study: Study) -> Iterator[str]:
    for model in VISUAL:
        twin = study.twins.get(model, "")
        own, blind, foiled = (
            study.get(model, "hard"),
            study.get(twin, "hard"),
            study.get(model, "hard_foil"),
        )
        if own and blind:
            line = f"- **{title_of(model)}** against {escape.markdown(title_of(twin))}: "
            line += f"{_finding(compare(own, blind))}."
            yield line + (f" With foils: {_finding(compare(foiled, own))}." if foiled else "")


def _verdicts(study: Study) -> str:
    models: dict[str, list[str]] = {}
    for model, entry in study.audits.items():
        models.setdefault(entry["verdict"], []).append(escape.markdown(title_of(model)))
    listed = "; ".join(f"`{verdict}` for {', '.join(names)}" for verdict, names in models.items())
    return f"The [audit's](#does-the-model-look-at-it) verdict is {listed}."


def _in_short(study: Study) -> Iterator[str]:
    if gains := best_gains(study):
        yield (
            "What the image adds to test accuracy, in points with 95% intervals, for the visual "
            "model that is best on dev:"
        )
        yield "\n".join(f"- {escape.markdown(line)}" for line in gains)
    if findings := list(_findings(study)):
        yield (
            "The paper's models on the hard split, with 95% intervals and uncorrected McNemar "
            "tests. A change is called clear when both show it."
        )
        yield "\n".join(findings)
    if study.audits:
        yield _verdicts(study)


def _made_by(run: dict[str, Any]) -> str:
    commit = f"the code of commit `{run['commit'][:12]}`" if run["commit"] else "code outside git"
    package = f"grounded-entailment {run['package']}, " if "package" in run else ""
    edits = ", with uncommitted changes" if run["uncommitted_code"] else ""
    return (
        f"Made by {package}{commit}{edits}. [run.json](run.json) has the settings and input "
        "checksums."
    )


def _page(
    study: Study, tables: Sequence[Table], run: dict[str, Any], folder: Path, lead: str
) -> str:
    blocks = {table.name: as_markdown(table, None).rstrip() for table in tables}
    blocks["about"] = "\n".join(f"- {escape.markdown(line)}" for line in study.about)
    if study.audits:
        blocks["verdicts"] = "\n".join(
            f"- **{escape.markdown(title_of(model))}.** {escape.markdown(entry['evidence'])}"
            for model, entry in study.audits.items()
        )
        parts = [
            f"[by {by}](supplement/swaps_by_{by}.md)"
            for by in ("class", "tag")
            if f"swaps_by_{by}" in blocks
        ]
        blocks["parts"] = (
            f"The same changes: {', '.join(parts)}, and all in [audit.json](audit.json)."
        )
    for name, title in _PLOTS.items():
        if (folder / "plots" / f"{name}.png").is_file():
            blocks[f"{name}.png"] = f"![{title}](plots/{name}.png)"
    parts = [f"# Grounded entailment: {escape.markdown(study.name)}", escape.markdown(study.source)]
    parts += [lead, _made_by(run), *map(escape.markdown, study.notes)]
    if summary := list(_in_short(study)):
        parts += ["## In short", *summary]
    for heading, names in _SECTIONS.items():
        if shown := [blocks[name] for name in names if name in blocks]:
            parts += [f"## {heading}", *shown]
    parts.append(
        "Numbered tables follow Vu et al. 2018. Every table is also in [tables](tables) or "
        "[supplement](supplement) as LaTeX and as CSV, which holds the intervals and tests."
    )
    return "\n\n".join(filter(None, parts)) + "\n"


def write_report(study: Study, run: dict[str, Any], folder: Path, lead: str = "") -> None:
    """Write all but the plots. `lead` is Markdown."""
    tables, further, metrics = paper_tables(study), supplement(study), study.metrics()
    write_tables(tables, study.source, folder / "tables")
    write_tables(further, study.source, folder / "supplement")
    write_json(folder / "metrics.json", metrics)
    overall = {
        model: {split: splits[split]["overall"] for split in ("test", "hard") if split in splits}
        for model, splits in metrics.items()
    }
    write_json(folder / "overall.json", overall)
    provenance.FORMAT.write_json(folder / "run.json", run)
    write_text(folder / "README.md", _page(study, tables + further, run, folder, lead))
