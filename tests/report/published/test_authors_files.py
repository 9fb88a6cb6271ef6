"""The analysis on the authors' predictions, against figures worked out apart from this code."""

import gzip
import hashlib
from collections import Counter
from zipfile import ZipFile

import pytest
from builders import write_dataset
from source_imports import ROOT

from gte.core.params import Params
from gte.report.paper import paper_tables, size_table
from gte.report.published.comparison import tally
from gte.report.published.printed import (
    DIFFERS,
    EQUAL,
    NOT_RECOMPUTED,
    UNEXPLAINED,
    Printed,
    check_print,
)
from gte.report.published.study import Sources, describe_published, load_published, read_snli
from gte.report.tag_tables import hard_against_test
from gte.scoring.comparison import compare, hurt
from gte.scoring.tagging.tags import IMAGE_MISMATCH

OVERALL = {  # test, hard, and hard with foils
    "lstm_h": [68.50, 25.57],
    "lstm": [81.49, 60.99],
    "v_lstm": [75.70, 49.03, 46.92],
    "v_lstm_both": [73.06, 42.20, 38.64],
    "v_lstm_hi": [70.02, 31.09, 25.88],
    "vqa": [79.65, 56.21, 54.83],
    "vqa_both": [77.43, 51.49, 45.02],
    "vqa_hi": [73.62, 42.26, 29.56],
    "bimpm": [86.41, 72.55],
    "v_bimpm": [86.99, 73.75],
}
PRINTED = Printed.read(ROOT / "published" / "printed.yaml")


@pytest.fixture(scope="module")
def sources(sample, authors):
    sources = Params.read(ROOT / "published" / "params.yaml").section(Sources, "sources")
    return sources.model_copy(update={"data": sample, "predictions": authors})


@pytest.fixture(scope="module")
def study(sources):
    return load_published(sources, read_snli(sources.data))


@pytest.fixture(scope="module")
def tables(study):
    return paper_tables(study)


@pytest.fixture(scope="module")
def checks(study, tables):
    return list(check_print(PRINTED, study, tables))


def rows(table, panel=0):
    return {label: cells for label, *cells in table.panels[panel].rows}


def test_overall_accuracies(study):
    found = {m: [round(s["overall"], 2) for s in by.values()] for m, by in study.metrics().items()}
    assert found == OVERALL
    runs = [
        (100 * study.get(m, "test").right.mean(1)).round(2).tolist() for m in ("bimpm", "v_bimpm")
    ]
    assert runs == [[86.49, 86.32, 86.43], [86.96, 87.19, 86.83]]


def test_a_part_of_the_training_file_is_not_counted_in_table_1(tables):
    assert [cell.value for cell in rows(tables[0])["train"]] == [None] * 4


def test_table_1_counts_the_whole_training_file_in_snlis_zip(sources, tmp_path, monkeypatch):
    """Six synthetic rows stand for SNLI's training file."""
    monkeypatch.setattr("gte.report.published.study.SNLI_TRAINING_ROWS", 6)
    train = write_dataset(tmp_path / "synthetic") / "snli_1.0_train.jsonl"
    (data := tmp_path / "vsnli").mkdir()
    with ZipFile(data / "snli_1.0.zip", "w") as archive:
        archive.write(train, f"snli_1.0/{train.name}")
        for name in ("snli_1.0_dev.jsonl", "snli_1.0_test.jsonl"):
            content = gzip.decompress((sources.data / f"{name}.gz").read_bytes())
            archive.writestr(f"snli_1.0/{name}", content)
    for file in (sources.data / "snli_1.0_test_hard.jsonl.gz", *sources.data.glob("*_tags.tsv")):
        (data / file.name).symlink_to(file)
    snli, one_model = read_snli(data), {"lstm": sources.models["lstm"]}
    sources = sources.model_copy(update={"data": data, "models": one_model})
    study = load_published(sources, snli)
    counts = rows(size_table(study))
    assert [cell.value for cell in counts["train"]] == [2, 1, 1, 4]  # no "-", no Visual Genome
    assert [counts[split][-1].value for split in ("dev", "test", "hard")] == [9842, 9824, 3261]
    checksums = describe_published(sources, snli, study)["checksums"]
    assert checksums[train.name] == hashlib.sha256(train.read_bytes()).hexdigest()


def test_the_confusion_counts_match_the_print(checks):
    found = [c for c in checks if c.panel == "Confusion" and c.column != "V-BiMPM"]
    assert Counter(check.status for check in found) == {EQUAL: 27}


def test_automatic_tag_counts_and_arrows(tables, checks):
    auto = rows(tables[3], 1)
    assert {tag: cells[2].value for tag, cells in auto.items()} == {
        "Diff Tense": 2392,
        "Quantifier": 1247,
        "Pronoun": 984,
        "Synonym": 608,
        "Antonym": 331,
        "Long": 110,
        "Bare NP": 107,
        "Superlative": 106,
        "Negation": 56,
    }
    tests = {tag: cells[3].details for tag, cells in auto.items()}
    arrows = {tag: (t["arrow"], round(t["p_chi2"], 3)) for tag, t in tests.items() if t["arrow"]}
    assert arrows == {"Diff Tense": ("↓", 0.008), "Pronoun": ("↓", 0.010), "Antonym": ("↑", 0.046)}
    assert all(tests[tag]["p_against_rest"] < tests[tag]["p_chi2"] for tag in arrows)
    assert [auto["Long"][column].details["n"] for column in (1, 3)] == [9778, 3247]
    on_test = [c for c in checks if (c.panel, c.column) == ("Automatic tags", "Test Freq")]
    assert Counter(check.status for check in on_test) == {EQUAL: 9}


def test_manual_tags_and_wrong_labels(study, tables, checks):
    assert [rows(tables[3])["Verb"][column].details["n"] for column in (1, 3)] == [530, 176]
    on_hard = [c for c in checks if (c.panel, c.column) == ("Manual tags", "Hard Freq")]
    assert Counter(check.status for check in on_hard) == {EQUAL: 10}
    assert round(hard_against_test(study, study.tags.manual, IMAGE_MISMATCH)[0].p_value, 3) == 0.028
    counts = {
        split: [c.details["count"] for c in cells] for split, cells in rows(tables[1]).items()
    }
    assert counts == {"test": [13, 28, 4, 2, 2, 53], "hard": [5, 10, 1, 0, 2, 28]}


def test_accuracy_by_tag(tables, checks):
    blind, visual = rows(tables[6])["Entity"]
    assert (blind.details["n"], round(blind.value, 1), round(visual.value, 1)) == (37, 94.6, 78.4)
    assert (visual.text, round(visual.details["p_chi2"], 3)) == ("↓78", 0.041)
    assert visual.details["p_chi2_holm"] > 0.05
    gaps = [
        float(c.recomputed) - float(c.printed)
        for c in checks
        if (c.table, c.status) == (7, DIFFERS)
    ]
    assert max(map(abs, gaps)) < 1.2


def test_foils_flip_predictions_and_the_image_hurts_some(study):
    foiled = {
        m: compare(study.get(m, "hard"), study.get(m, "hard_foil"))
        for m in ("v_lstm", "vqa", "vqa_hi")
    }
    assert [round(one.flipped, 1) for one in foiled.values()] == [11.3, 9.7, 47.2]
    visual, blind = study.get("v_bimpm", "hard"), study.get("bimpm", "hard")
    labels = Counter(visual.pairs["label"][hurt(visual, blind)])
    assert labels == {"entailment": 44, "contradiction": 79, "neutral": 83}


def test_the_commands_read_the_authors_files(gte, sample, authors):
    files = [authors / "preds" / f"snli_hard_test_{model}.result" for model in ("bimpm", "vbimpm")]
    found = gte.json("compare", *files, "--data", sample, "--split", "hard")
    assert (found["only_a"], found["only_b"], round(found["p_mcnemar"], 3)) == (206, 245, 0.073)
    assert (found["a"]["n"], round(found["b"]["overall"], 2)) == (3261, 73.75)
    assert (
        gte.json("score", files[0], "--data", sample, "--split", "hard", "--with-image")["n"] == 733
    )


@pytest.mark.parametrize(
    ("place", "printed", "recomputed", "cause"),
    [
        ((9, "Contradiction", "V-LSTM Foil"), "30.92", "44.58", "misprint"),
        ((13, "Contradiction", "V-LSTM Foil"), "30.92", "44.58", "misprint"),
        ((13, "Overall", "V-BiMPM Foil change"), "-0.03", "", "own cells give -0.67"),
        ((5, "Overall", "LSTM [H]"), "68.49", "68.50", "truncates"),
        ((5, "Contradiction", "LSTM [H]"), "66.29", "66.30", "truncates"),
        ((0, "Pairs that the image hurt", ""), "207", "206", "one pair fewer"),
        ((8, "Overall", "Image mismatch"), "24.76", "", "own cells give 20.87"),
        ((0, "Annotated test pairs", ""), "527", "530", "three"),
        ((4, "Generalisation", "Test Freq"), "163", "166", "three"),
        ((4, "Quantifier", "Test Freq"), "91", "92", "three"),
        ((4, "Diff Tense", "Hard Freq"), "2384", "2,392", "more hard pairs"),
        ((2, "hard", "Grounded neutral"), "20", "48.28", "does not follow"),
    ],
)
def test_the_errata_are_found_by_computation(checks, place, printed, recomputed, cause):
    (check,) = (c for c in checks if (c.table, c.row, c.column) == place and c.status != EQUAL)
    assert (check.printed, check.recomputed) == (printed, recomputed)
    assert cause in check.why


def test_every_departure_has_its_cause_and_every_cause_is_used(checks):
    assert not [check for check in checks if UNEXPLAINED in check.why]
    assert all(any(reason.why in check.why for check in checks) for reason in PRINTED.reasons)


def test_table_5_is_a_mean_of_three_runs_and_table_6_is_one(tables):
    assert [rows(table)["Overall"][-1].details["runs"] for table in tables[4:6]] == [3, 1]


def test_the_print_never_fills_a_gap(tables, checks):
    assert rows(tables[8])["Overall"][3].value is None
    assert {check.recomputed for check in checks if check.status == NOT_RECOMPUTED} == {""}


def test_figures_that_the_appendix_repeats_count_once(checks):
    assert (len(checks), sum(bool(check.repeats) for check in checks)) == (364, 83)
    assert tally(checks).startswith("Of 281 printed figures, 212 are equal")


def test_v_bimpms_gain_on_test_holds_over_the_three_runs(study):
    found = compare(study.get("v_bimpm", "test"), study.get("bimpm", "test"))
    gain = found.difference
    assert (gain.mean, gain.low, gain.high) == pytest.approx((0.58, 0.14, 1.02), abs=0.02)
    assert found.difference.p_value == pytest.approx(0.011, abs=0.002)


def test_the_papers_pairings_are_marked_where_they_are_unfair(study):
    assert study.unlike_twin == ("vqa", "vqa_both", "vqa_hi")
    assert study.twin_on("v_lstm_hi", "hard") is None
    assert study.twin_on("v_lstm_hi", "test") is study.get("lstm_h", "test")
