"""An audit on one page. It holds no question, reply or picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gte.audit.result import Audit, Effect
from gte.core.files import write_text
from gte.data.conditions import ORIGINAL
from gte.data.examples import LETTERS, counted
from gte.data.swaps import BLANK, LEAST_SIMILAR, MEAN, MOST_SIMILAR, NO_IMAGE
from gte.report.escape import markdown
from gte.report.method import data_words, method
from gte.report.plots import plot_gains
from gte.report.render import as_latex, markdown_grid, paragraphs
from gte.report.table import Cell, Panel, Row, Table, p_claim, p_text
from gte.scoring.intervals import interval_text

REPORT_FILES = ("README.md", "gain.png", "gain.pdf", "table.tex")
TITLES = {
    "random": "Another image",
    NO_IMAGE: "No image",
    BLANK: "Blank image",
    LEAST_SIMILAR: "The least similar image",
    MOST_SIMILAR: "The most similar image",
    MEAN: "The mean image",
}
_OWN = "Its own image"


def _gain_text(effect: Effect, decimals: int = 2) -> str:
    gain = effect.as_gain()
    return interval_text(gain.gain, gain.ci, decimals)


def _share(audit: Audit, counts: Mapping[str, int], condition: str) -> float:
    """In percent. The random swaps count together."""
    own = [count for name, count in counts.items() if name.split("-")[0] == condition]
    own = own if condition == "random" else own[:1]
    return 100 * sum(own) / max(1, len(own) * audit.setup["answers"])


def _conditions(audit: Audit) -> list[list[str]]:
    failures = {"Unparsed": audit.unparsed, "Declined": audit.declined, "Cut off": audit.cut_off}
    failures = {title: counts for title, counts in failures.items() if any(counts.values())}

    def failed(condition: str) -> list[str]:
        return [f"{_share(audit, counts, condition):.1f}" for counts in failures.values()]

    header = ["Shown", "Accuracy (%)", "Gain from the right image", "p", "Answers changed (%)"]
    accuracy = interval_text(audit.accuracy, audit.ci or (0, 100), 1, signed=False)
    rows = [[*header, *(f"{title} (%)" for title in failures)]]
    rows.append([_OWN, accuracy, "", "", "", *failed(ORIGINAL)])
    for name, swap in audit.swaps.items():
        accuracy = interval_text(swap.accuracy, swap.accuracy_ci or (0, 100), 1, signed=False)
        figures = accuracy, _gain_text(swap), p_text(swap.p_value), f"{swap.flipped:.1f}"
        rows.append([TITLES[name], *figures, *failed(name)])
    return rows


def _grid(rows: Sequence[Sequence[str]]) -> str:
    return markdown_grid(rows, [True, *[False] * (len(rows[0]) - 1)])


def _blind_words(audit: Audit) -> list[str]:
    """What the model does with no picture."""
    if not (blind := audit.blind_solved):
        return []
    asked, declined = counted(audit.n, audit.setup["noun"]), _share(audit, audit.declined, NO_IMAGE)
    rightly = "rightly in every run" if audit.runs > 1 else "rightly"
    words = f"With no picture it answers {blind.right:,} of the {asked} {rightly}."
    if blind.unrotated:
        words += (
            f" The options of {blind.unrotated:,} were not rotated, so some may be lucky picks."
        )
    elif "last_option" in audit.answer_shares[NO_IMAGE]:
        words += f" Of those, {blind.solved:,} stay right under every rotation of their options."
    wrong = max(0.0, 100 - audit.swaps[NO_IMAGE].accuracy - declined)
    return [f"{words} It declines to answer {declined:.1f}%, and gets {wrong:.1f}% wrong."]


def _answer_shares(audit: Audit) -> list[str]:
    shares, titles = audit.answer_shares, {"gold": "The gold answers", ORIGINAL: _OWN, **TITLES}
    given = [name for name in shares.get("gold", ()) if any(own[name] for own in shares.values())]
    if not set(given) - {"other", "unparsed"}:
        return []
    rows = [["Share of answers (%)", *(label.replace("last_", "last ") for label in given)]]
    for name in (name for name in titles if name in shares):
        rows.append([titles[name], *(f"{shares[name][label]:.1f}" for label in given)])
    return [_grid(rows)]


def _remarks(audit: Audit) -> list[str]:
    remarks = [
        "Brackets hold 95% intervals. Always giving the commonest answer to each set of choices "
        f"scores {audit.chance:.1f}%."
    ]
    if any(audit.unparsed.values()) or any(audit.cut_off.values()):
        remarks[0] += (
            " A reply that names no answer counts as wrong, so a model that declines to answer "
            "without the picture gains more from it. Declined replies are among the unparsed."
        )
    if audit.groups_right is not None:
        share = f"{audit.groups_right:.1f}%"
        remarks.append(f"Of the groups that lack no question, it gets {share} wholly right.")
    for name in ("blind_twin", "shuffled_control"):
        if gain := audit.benefits.get(name):
            points = interval_text(gain.gain, gain.ci)
            remarks.append(f"It gains {points} points over its {name.replace('_', ' ')}.")
    if order := audit.option_order:
        remarks.append(
            f"With the options of {counted(order.n, 'questions')} in another order, "
            f"{order.flipped:.1f}% of the answers change, and accuracy changes by "
            f"{interval_text(order.change, order.ci)} points ({p_claim(order.p_value)})."
        )
    return remarks


def _parts(audit: Audit, columns: Sequence[str]) -> dict[str, dict[str, Effect]]:
    """Each group's effects by condition: those of `columns`, and gold labels that are words."""
    swaps, first = audit.swaps.items(), next(iter(audit.swaps.values()))
    parts = {
        f"{column}: {value}": {name: swap.by_tag[column][value] for name, swap in swaps}
        for column in columns
        for value in first.by_tag[column]
    }
    return parts | {
        f"gold label: {label}": {name: swap.by_class[label] for name, swap in swaps}
        for label in first.by_class
        if label not in LETTERS
    }


def _parts_table(audit: Audit, parts: Mapping[str, Mapping[str, Effect]]) -> list[str]:
    if not parts:
        return []
    rows = [["Group", "n"]]
    rows[0] += [cell for name in audit.swaps for cell in (f"Over {TITLES[name].lower()}", "p")]
    for title, effects in parts.items():
        cells = ((_gain_text(own, 1), p_text(own.p_holm or 0)) for own in effects.values())
        size = next(iter(effects.values())).n
        rows.append([title, f"{size:,}", *(cell for pair in cells for cell in pair)])
    words = (
        "Each p has Holm's correction for the number of groups and gold labels, and the intervals "
        "do not. A model that leans to one label when the image is wrong gains on that label and "
        "loses on the others."
    )
    return ["## By group", _grid(rows), words]


def write_report(model: str, audit: Audit, columns: Sequence[str], folder: Path) -> None:
    parts, (header, *rows) = _parts(audit, columns), _conditions(audit)
    legend = {name: f"Over {TITLES[name].lower()}" for name in audit.swaps}
    for name in legend:  # The plot may be shown without the table.
        if unread := _share(audit, audit.unparsed, name) + _share(audit, audit.cut_off, name):
            legend[name] += f"\n({unread:.1f}% name no answer)"
    plot_gains({"All": audit.swaps, **parts}, legend, data_words(audit), folder / "gain")

    body: list[Row] = [[shown, *map(Cell.words, figures)] for shown, *figures in rows]
    caption = f"What the right image is worth to {model}."
    table = Table("image_audit", caption, [Panel(header, body)], _remarks(audit)[:1])
    write_text(folder / "table.tex", as_latex(table, data_words(audit)))

    answers = [*map(markdown, _blind_words(audit)), *_answer_shares(audit)]
    sections = [
        f"# Does {markdown(model)} use the image?",
        f"{markdown(audit.evidence)} The verdict is **`{audit.verdict}`**.",
        markdown(data_words(audit)),
        _grid([header, *rows]),
        *map(markdown, _remarks(audit)),
        "![The gain from the right image, overall and by group](gain.png)",
        "For a paper: [the table in LaTeX](table.tex), and [the plot as PDF](gain.pdf).",
        *(["## What it answers", *answers] if answers else []),
        *_parts_table(audit, parts),
        "## Method",
        *method(model, audit),
    ]
    write_text(folder / "README.md", paragraphs(sections))
