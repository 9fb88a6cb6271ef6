import csv
import json
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import outcomes
from markdown_it import MarkdownIt

from gte.audit.dataset.evidence import audit_dataset
from gte.audit.entry import audit_entry
from gte.audit.study import Study
from gte.audit.study_models import audit_foils
from gte.core.schema import LABELS
from gte.core.stored.task import Task
from gte.data.swaps import AuditSettings
from gte.report import escape
from gte.report.accuracy_tables import stand_in_notes
from gte.report.audit_tables import audit_tables
from gte.report.blind_page import headline
from gte.report.findings import findings, next_steps
from gte.report.page import write_report
from gte.report.paper import paper_tables
from gte.report.plots import write_plots
from gte.report.table import Cell, Panel
from gte.scoring.outcomes import Outcomes
from gte.scoring.tagging.tag_sets import TagSets
from gte.scoring.tagging.tags import Tags

HOSTILE = r'=1+1 <b>&amp; [x](y) ![z](w) *a* _b_ `c` | \input{z} $5 % #1 ~^" é ć 猫 ' + "\n\nend"
RUN = {"commit": "c0ffee", "preset": "quick"}
TWINS = {"v_lstm": "lstm", "vqa": "vqa_blind", "v_bimpm": "bimpm", "v_lstm_hi": "lstm_h"}
MODELS = [*TWINS, *TWINS.values(), "esim"]


@pytest.fixture(scope="module")
def study():
    """Synthetic: 90 test pairs, the first 60 hard, and two runs of each model at random."""
    random, gold = np.random.default_rng(0), np.arange(90) % 3
    is_hard, found = np.arange(90) < 60, {}
    for model in MODELS:
        found[model] = {}
        for suffix in ("", "_foil") if model in TWINS else ("",):
            test = outcomes(gold, *random.integers(3, size=(2, 90)))
            if suffix:
                shown = np.where(np.arange(90) % 4, "foil", "other")
                test = replace(test, pairs=test.pairs.assign(shown=shown))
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
        hard_from=("lstm_h",),
        trained_on=frozenset(map(str, range(30))),
        tags=TagSets(Tags("auto", auto, {"SYNONYM": "Install it."}), Tags("manual", manual), None),
    )


@pytest.fixture(scope="module")
def report(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(study, RUN, folder)
    return folder


def read(report, number):
    return pd.read_csv(report / "tables" / f"table{number:02}.csv")


def accuracy(study, model, pairs=slice(None)):
    return 100 * (study.get(model, "test").predicted == np.arange(90) % 3)[:, pairs].mean()


def test_gains_use_the_fair_twin_and_the_papers_tables_its_pairing(study, report):
    gains = pd.read_csv(report / "supplement/gains.csv", index_col=["Model", "Split"])
    vqa, fair, papers = (accuracy(study, model) for model in ("vqa", "vqa_blind", "lstm"))
    assert abs(fair - papers) > 1
    assert gains.loc["VQA", "test"]["Blind twin"] == "VQA [blind]"
    assert gains.loc["VQA", "test"]["Gain"] == pytest.approx(vqa - fair, abs=0.006)
    assert read(report, 11)["VQA change"].iloc[-1] == pytest.approx(vqa - papers, abs=0.006)
    assert "the paper's pairings" in (report / "tables/table11.md").read_text()


def test_nothing_gains_over_a_hypothesis_only_twin_on_hard(report):
    gains = pd.read_csv(report / "supplement/gains.csv", index_col="Model")
    assert gains.loc[["V-LSTM [H+I]"], "Split"].tolist() == ["test"]
    assert read(report, 10)["V-LSTM change"].isna().all()
    for page in ("README.md", "tables/table06.md"):
        assert "even a model that guesses gains" in (report / page).read_text(encoding="utf-8")


def test_the_audit_leaves_out_a_gain_that_it_withholds(study):
    audits = audit_foils(study)
    assert "blind_twin" not in audits["v_lstm_hi"].benefits
    assert "blind_twin" in audits["v_lstm"].benefits


def test_the_audits_table_says_when_a_twin_is_one_run(study):
    lstm = {
        s: replace(o, predicted=o.predicted[:1], seeds=("0",))
        for s, o in study.outcomes["lstm"].items()
    }
    found = replace(study, outcomes=study.outcomes | {"lstm": lstm})
    verdicts, *_ = audit_tables(replace(found, audits=audit_foils(found)))
    assert "about that checkpoint" in verdicts.notes[1]


def test_gains_are_given_on_seen_and_on_unseen_images(study, report):
    table = pd.read_csv(report / "supplement/gains_by_image.csv", index_col=["Model", "Images"])
    for name, pairs in {"seen": slice(30), "unseen": slice(30, None)}.items():
        gain = accuracy(study, "v_lstm", pairs) - accuracy(study, "lstm", pairs)
        assert table.loc["V-LSTM", name]["Gain"] == pytest.approx(gain, abs=0.006)


def test_each_foil_table_says_how_few_the_stand_ins_are(report):
    for name in ("tables/table09", "tables/table13", "supplement/foils"):
        said = "the 60 images of hard have 2 stand-ins, and one picture covers 75.0% of the pairs"
        assert said in (report / f"{name}.md").read_text()


def test_models_that_saw_other_foils_are_named_beside_their_own(study):
    foiled = study.outcomes["v_lstm"]["hard_foil"]
    others = replace(foiled, pairs=foiled.pairs.assign(shown=np.arange(len(foiled)) % 3))
    found = replace(study, outcomes=study.outcomes | {"vqa": {"hard_foil": others}})
    assert stand_in_notes(found, [("v_lstm", "hard"), ("vqa", "hard"), ("v_bimpm", "hard")]) == [
        "Foils for V-LSTM, V-BiMPM: the 60 images of hard have 2 stand-ins, and one picture covers "
        "75.0% of the pairs.",
        "Foils for VQA: the 60 images of hard have 3 stand-ins, and one picture covers 33.3% of "
        "the pairs.",
    ]


def two_labels(visual, blind, **changes):
    """Synthetic data without premises or a hard split, and runs of the given accuracies."""
    gold = np.arange(1000) % 2
    pairs = outcomes(gold, gold).pairs.assign(label=np.array(["no", "yes"])[gold])

    def model(percents):
        runs = np.array([(gold + (np.arange(1000) >= 10 * percent)) % 2 for percent in percents])
        found = Outcomes(pairs, runs, tuple(map(str, range(len(runs)))), ("no", "yes"))
        return {"dev": found, "test": found}

    found = Study(
        name="captions",
        source="Synthetic.",
        about=[],
        counts={"test": {"no": 500, "yes": 500}},
        pairs={"test": pairs, "hard": pairs[:0]},
        outcomes={"v_esim_hi": model(visual), "v_esim_hi_blind": model(blind)},
        twins={"v_esim_hi": "v_esim_hi_blind"},
        tags=TagSets(Tags("auto", {}), None, None),
        histories={"v_esim_hi": pd.DataFrame()},
        labels=("no", "yes"),
        has_premises=False,
    )
    return replace(found, **changes)


NO_TWIN = {"twins": {}, "missing_twins": {"v_esim_hi": "lstm_h"}}


@pytest.mark.parametrize(
    ("visual", "blind", "changes", "answer", "step"),
    [
        ([80], [70], {}, "The image helps, in this one run.", "One run says little"),
        ([79, 80, 81], [69, 70, 71], {}, "The image helps.", "gte errors"),
        ([69, 70, 71], [79, 80, 81], {}, "It does worse with the image.", "SigLIP"),
        ([65, 75, 85], [69, 70, 71], {}, "No clear difference.", "SigLIP"),
        ([51], [50], {}, "Cannot tell.** It is at chance", "only: [siglip_hi]"),
        ([80], [70], NO_TWIN, "its blind twin is missing", "Switch on LSTM [H]"),
    ],
)
def test_the_first_screen_gives_the_answer_and_the_next_step(visual, blind, changes, answer, step):
    found = two_labels(visual, blind, **changes)
    assert answer in "\n".join(findings(found))
    assert step in next_steps(found, "quick")[0]


@pytest.mark.parametrize(("twin", "part"), [(70, "that much"), (85, "all")])
def test_a_wrong_images_harm_is_never_more_than_the_swap_costs(twin, part):
    found = two_labels([80], [twin])
    own, blind = (splits["test"] for splits in found.outcomes.values())
    swapped = two_labels([60], [60]).outcomes["v_esim_hi"]["test"]
    entry = audit_entry(
        {"original": own, "random-1": swapped, "blind_twin": blind}, AuditSettings()
    )
    said = "\n".join(findings(replace(found, audits={"v_esim_hi": entry})))
    assert (
        f"{twin - 60}.00 points below its twin, so {part} of this gain is a wrong image's harm"
        in said
    )


@pytest.mark.parametrize(
    ("seen", "words"),
    [
        (500, "seen in training: +0.00 [-0.74, 0.74], p = 1.000, which is no clear"),
        (1000, "Every test image"),
    ],
)
def test_the_first_screen_says_what_holds_on_seen_images(seen, words):
    found = two_labels([80], [70], trained_on=frozenset(map(str, range(seen))))
    assert words in "\n".join(findings(found))


def test_the_pages_show_only_what_applies_to_the_data(tmp_path):
    write_report(two_labels([80], [70]), RUN, tmp_path)
    front, details = ((tmp_path / f).read_text() for f in ("README.md", "supplement/README.md"))
    assert re.findall(r"\*\*Table (\d+)", details) == ["5", "1"]
    assert "| Class | V-ESIM [H+I, blind] | V-ESIM [H+I] |" in details
    assert "| Chance | 50.0 |" in details
    tables = [file.read_text() for file in (tmp_path / "tables").glob("*.md")]
    assert len(tables) == 14
    assert not re.search("LSTM|VQA|c0ffee", "".join([front, details, *tables]))
    assert "BiMPM" not in front + details


def test_every_link_of_the_pages_leads_somewhere(report):
    details = (report / "supplement/README.md").read_text(encoding="utf-8")
    headings = re.findall("^## (.*)", details, re.MULTILINE)
    anchors = {"", *(re.sub(r"[^\w-]", "", one.lower().replace(" ", "-")) for one in headings)}
    for page in (report / "README.md", report / "supplement/README.md"):
        for file, anchor in re.findall(r"[^\\]\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
            assert (page.parent / file).exists(), file
            assert anchor in anchors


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
        study,
        outcomes={"esim": study.outcomes["esim"]},
        twins={},
        tags=replace(study.tags, manual=None),
    )
    for table in paper_tables(bare):
        assert any(note.startswith("Missing: ") for note in table.notes), table.name
        if table.name not in ("table01", "table03", "table04"):
            entries = (entry for panel in table.panels for row in panel.rows for entry in row)
            cells = (entry for entry in entries if not isinstance(entry, str))
            assert all(cell.value is None for cell in cells), table.name
    write_plots(bare, tmp_path / "plots")
    write_report(bare, RUN, tmp_path)
    assert {file.stem for file in (tmp_path / "plots").iterdir()} == {"summary", "accuracy"}
    assert "No model that ran reads the image." in (tmp_path / "README.md").read_text()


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


def test_the_table_for_a_paper_has_minus_signs(tmp_path):
    write_report(two_labels([70], [80]), RUN, tmp_path)
    table = (tmp_path / "supplement/summary.tex").read_text()
    assert "V-ESIM {[}H+I] & 80.0 & 70.0 & $-$10.0 {[}$-$1" in table


@pytest.mark.parametrize("packages", ["", r"\usepackage{booktabs,graphicx}"])
def test_the_latex_tables_compile(report, tmp_path, packages):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed (Debian: texlive-latex-recommended)")
    files = report.rglob("*.tex")
    body = "\\clearpage\n".join(file.read_text(encoding="utf-8") for file in files)
    start = rf"\documentclass{{article}}{packages}\begin{{document}}"
    (tmp_path / "all.tex").write_text(start + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


def test_the_audit_of_the_dataset_is_a_section_that_keeps_words_as_text(study, tmp_path):
    test = study.pairs["test"]
    words = np.where(test["label"] == LABELS[0], "<b>|=1", "plain")
    test = test.assign(hypothesis=words, hypothesis_tokens=words, premise_tokens="a")
    audit = audit_dataset(dict.fromkeys(("train", "dev", "test"), test), Task())
    write_report(replace(study, blind=("lstm", "esim")), RUN, tmp_path, dataset=audit)
    for page in ("README.md", "supplement/README.md"):
        html = MarkdownIt().enable("table").render((tmp_path / page).read_text(encoding="utf-8"))
        assert "<h2>Does this dataset need its images?</h2>" in html
        assert "&lt;b&gt;|=1" in html
    blind = pd.read_csv(tmp_path / "supplement/blind_models.csv", index_col="Model")
    assert blind.index[-2:].tolist() == ["LSTM", "ESIM"]
    on_subset = study.outcomes["esim"]["test"].right[:, words == "plain"].mean()
    assert blind.loc["ESIM", "Subset"] == pytest.approx(100 * on_subset, abs=0.005)


def test_a_report_on_data_without_pictures_has_no_empty_table_and_no_word_of_images(tmp_path):
    study = two_labels([80], [70])
    models = dict(zip(("esim", "lstm"), study.outcomes.values(), strict=True))
    write_report(replace(study, outcomes=models, twins={}, blind=tuple(models)), RUN, tmp_path)
    pages = {file.name: file.read_text() for file in tmp_path.rglob("*.md")}
    assert {"table05.md", "leaderboard.md"} <= pages.keys()
    for name, text in pages.items():
        assert "\n| " in text, name
        assert not re.search("image|picture|foil", text), name
    overall = json.loads((tmp_path / "overall.json").read_text())
    assert overall["esim"] == {"dev": 80, "test": 80}


def test_a_column_that_the_first_row_lacks_is_kept():
    cell = Cell.words("+1.00")
    panel = Panel.of([{"Model": "VQA", "No image": cell}, {"Model": "V-LSTM", "Blank image": cell}])
    assert panel.headings == ["Model", "No image", "Blank image"]


def test_a_loss_with_no_image_is_not_offered_as_the_images_help(study):
    def warns(audits):
        notes = [note for t in audit_tables(replace(study, audits=audits)) for note in t.notes]
        return "does not show that the image helps" in " ".join(notes)

    audits = audit_foils(study)
    assert not warns(audits)
    swaps = audits["v_lstm"].swaps
    swaps["no_image"] = swaps["least_similar"]
    assert warns(audits)


@pytest.mark.parametrize(("count", "words"), [(1, "1 question of"), (1000, "1,000 questions of")])
def test_a_count_agrees_with_its_noun(count, words):
    assert words in headline(
        {"n": count, "blind_solved": 0, "kept": count, "solved_by": {}}, "quiz"
    )
