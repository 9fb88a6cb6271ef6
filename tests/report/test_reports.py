import csv
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import outcomes
from markdown_it import MarkdownIt
from model_builders import MODELS
from source_imports import ROOT

from gte.core.params import Params
from gte.core.schema import LABELS
from gte.report import escape
from gte.report.page import write_report
from gte.report.paper import paper_tables
from gte.report.plots import write_plots
from gte.scoring.study import Study, blind_twins
from gte.tagging.tag_sets import TagSets
from gte.tagging.tags import Tags

HOSTILE = r'=1+1 <b>&amp; [x](y) ![z](w) *a* _b_ `c` | \input{z} $5 % #1 ~^" é ć 猫 ' + "\n\nend"
RUN = {"commit": None, "uncommitted_code": False}
TWINS = blind_twins(Params.read(ROOT / "params.yaml").get("models"))


@pytest.fixture(scope="module")
def study():
    """Synthetic: 90 test pairs, the first 60 hard, and two runs of each model at random."""
    random, gold = np.random.default_rng(0), np.arange(90) % 3
    is_hard, found = np.arange(90) < 60, {}
    for model in MODELS:
        found[model] = {}
        for suffix in ("", "_foil")[: 1 + (model in TWINS)]:
            test = outcomes(gold, *random.integers(3, size=(2, 90)))
            found[model] |= {f"test{suffix}": test, f"hard{suffix}": test.where(is_hard)}
    pairs = test.pairs.assign(hypothesis=HOSTILE)
    manual = {f"p{n}": ["Verb", HOSTILE] if n % 2 else ["Image_mismatch"] for n in range(30)}
    auto = {f"p{n}": ["PRONOUN"] * (n >= 60) for n in range(90)}
    return Study(
        name="synthetic",
        source=f"Data: {HOSTILE}",
        about=[HOSTILE],
        counts={"test": dict.fromkeys(LABELS, 30)},
        pairs={"test": pairs, "hard": pairs[is_hard]},
        outcomes=found,
        twins=TWINS,
        tags=TagSets(Tags("auto", auto, {"SYNONYM": "Install it."}), Tags("manual", manual), None),
    )


@pytest.fixture(scope="module")
def report(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(study, RUN, folder)
    return folder


def read(report, number):
    return pd.read_csv(report / "tables" / f"table{number:02}.csv")


def test_each_visual_model_has_the_blind_twin_that_reads_the_same_text():
    families = {"v_lstm": "lstm", "vqa": "lstm", "v_bimpm": "bimpm", "v_esim": "esim"}
    expected = {name + end: twin for name, twin in families.items() for end in ("", "_both")}
    expected |= {"siglip": "siglip_text", "siglip_hi": "siglip_h"}
    expected["siglip_esim"] = "siglip_esim_text"
    assert expected | {f"{name}_hi": "lstm_h" for name in families} == TWINS


def test_cells_hold_the_mean_and_spread_of_the_right_model_and_split(study, report):
    for number, column, model, split in [
        (5, "LSTM [H]", "lstm_h", "test"),
        (12, "VQA", "vqa", "hard"),
        (13, "V-BiMPM Foil", "v_bimpm", "hard_foil"),
        (14, "V-LSTM", "v_lstm_hi", "hard"),
    ]:
        neutral = 100 * (study.get(model, split).predicted[:, 2::3] == 2).mean(1)
        row = read(report, number).iloc[2]
        expected = pytest.approx([neutral.mean(), neutral.std(ddof=1)], abs=0.006)
        assert [row[column], row[f"{column} sd"]] == expected
        assert row[f"{column} ci_low"] < row[column] < row[f"{column} ci_high"]


def test_only_confusions_of_entailment_with_contradiction_are_implausible(report):
    marked = read(report, 10).dropna(subset="Prediction").query("Prediction.str.startswith('*')")
    expected = [["Contradiction", "*Entailment"], ["Entailment", "*Contradiction"]]
    assert marked[["Class", "Prediction"]].to_numpy().tolist() == expected


def test_table_8_counts_annotated_pairs_among_the_hurt(study, report):
    blind, visual = (study.get(model, "hard").predicted[0] for model in ("bimpm", "v_bimpm"))
    hurt = [n for n in range(60) if blind[n] == n % 3 != visual[n]]
    annotated = [n for n in hurt if n < 30]
    row = read(report, 8).iloc[-1]
    assert (row["Hurt"], row["Annotated"]) == (len(hurt), len(annotated))
    assert row["Image mismatch"] == round(100 * np.mean([n % 2 == 0 for n in annotated]), 2)


def test_a_tag_that_was_not_computed_is_blank_and_not_zero(report):
    table = read(report, 4).set_index("Tag")
    assert np.isnan(table["Test Freq"]["Synonym"])
    assert (table["Test Freq"]["Antonym"], table["Hard % arrow"]["Pronoun"]) == (0, "↓")
    assert "Not computed: Synonym. Install it." in (report / "tables" / "table04.md").read_text()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_table_without_its_input_says_what_is_missing(study, tmp_path):
    bare = replace(
        study, outcomes={"esim": study.outcomes["esim"]}, tags=replace(study.tags, manual=None)
    )
    for table in paper_tables(bare):
        assert any(note.startswith("Missing: ") for note in table.notes), table.name
        if table.name not in ("table01", "table03", "table04"):
            cells = (cell for panel in table.panels for row in panel.rows for cell in row.cells)
            assert all(cell.value is None for cell in cells), table.name
    write_plots(bare, tmp_path / "plots")
    write_report(bare, RUN, tmp_path)
    assert re.findall(r"\(plots/(.*)\)", (tmp_path / "README.md").read_text()) == ["accuracy.png"]


def test_users_text_stays_text_in_markdown_and_csv(report):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = parser.parse((report / "tables" / "table03.md").read_text(encoding="utf-8"))
    holding = [token.children for token in page if "1+1" in token.content]
    assert len(holding) == 2
    for (only,) in holding:
        assert only.content.endswith(" ".join(HOSTILE.split()))
    with (report / "tables" / "table04.csv").open(encoding="utf-8") as file:
        assert {row[1][:5] for row in csv.reader(file) if "1+1" in row[1]} == {"'=1+1"}


@pytest.mark.parametrize("start", ["# a", "- a", "+ a", "1. a", "> a", "---", "[a]: b", "<!-- a"])
def test_a_paragraph_of_users_text_opens_no_markdown_block(start):
    _, inline, _ = MarkdownIt().parse(escape.markdown(start))
    assert (inline.level, [child.content for child in inline.children]) == (1, [start])


@pytest.mark.parametrize("packages", ["", r"\usepackage{booktabs,graphicx}"])
def test_the_latex_tables_compile(report, tmp_path, packages):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed (Debian: texlive-latex-recommended)")
    files = [*report.rglob("*.tex"), *(ROOT / "reports").rglob("*.tex")]
    body = "\\clearpage\n".join(file.read_text(encoding="utf-8") for file in files)
    start = rf"\documentclass{{article}}{packages}\begin{{document}}"
    (tmp_path / "all.tex").write_text(start + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
