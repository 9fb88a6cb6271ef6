"""Result files that could give a wrong figure. The rows are invented, but for the last."""

import json
from pathlib import Path

import pandas as pd
import pytest

RESULTS = Path(__file__).parents[3] / "shared/data/benchmarks/results"
ANIMALS = [f"animal{number}" for number in range(20)]


def results(path, replies=None, **columns):
    rows = {"index": range(20), "question": [f"Is there an {name}?" for name in ANIMALS]}
    rows |= {"answer": ["yes", "no"] * 10, "prediction": replies or ["Yes", "No"] * 10}
    table = pd.DataFrame(rows | columns)
    table.to_excel(path, index=False) if path.suffix == ".xlsx" else table.to_csv(path, index=False)
    return path


def test_a_harnesss_marks_are_taken_and_set_beside_our_reading(gte, tmp_path):
    file = results(tmp_path / "r.csv", hit=[1] * 5 + [0] * 15, judge=[0.5] * 20)
    assert gte.json("score", file)["overall"] == 25
    assert (
        "from hit: 25.00%. Our reading of the replies gives 100.00%, and differs on 15" in gte.err
    )
    assert gte.json("score", file, "--marks", "replies")["overall"] == 100
    assert gte.json("score", file, "--marks", "judge")["overall"] == 50
    assert 'no column "vote"' in gte.error("score", file, "--marks", "vote")
    assert "line 3: the mark" in gte.error("score", results(file, hit=[1, ""] * 10))


def test_a_judged_task_is_audited_by_its_marks_whatever_its_replies_say(gte, tmp_path):
    own = results(tmp_path / "own.csv", ["Sim, claro"] * 20, correct=[True] * 20)
    swapped = results(tmp_path / "swapped.csv", ["Talvez"] * 20, correct=[False] * 20)
    entry = gte.json("audit", own, swapped)
    assert (entry["verdict"], entry["marks"], entry["accuracy"]) == ("uses_image", "correct", 100)
    failed = results(swapped, ["Failed to obtain answer via API."] * 20, correct=[False] * 20)
    assert gte.json("audit", own, failed)["verdict"] == "inconclusive"


def test_files_are_marked_in_one_way(gte, tmp_path):
    marked, plain = results(tmp_path / "a.csv", hit=[0] * 20), results(tmp_path / "b.csv")
    assert gte.json("compare", marked, plain)["difference"] == 0
    assert "b.csv has no marks" in gte.err


def test_a_question_is_right_only_under_all_of_its_rotations(gte, tmp_path):
    rows = [
        {"index": box + 10**6 * turn, "question": f"What is in box {box}?", "answer": "AB"[turn]}
        | dict(zip("AB", ["a pen", "a cup"][:: 1 - 2 * turn], strict=True))
        | {"prediction": "A" if box < 3 else "AB"[turn]}
        for box in range(1, 5)
        for turn in range(2)
    ]
    pd.DataFrame(rows).to_csv(file := tmp_path / "r.tsv", sep="\t", index=False)
    score = gte.json("score", file)
    assert (score["overall"], score["n"]) == (50, 4)
    assert gte.json("audit", file, file)["chance"] == 0


def test_only_groups_that_lack_no_question_are_judged(gte, tmp_path):
    sets = [number // 2 for number in range(20)]
    data = results(tmp_path / "data.csv", ["Yes"] * 10 + ["Yes", "No"] * 5, set=sets)
    pd.read_csv(data).drop([1, 3]).to_csv(file := tmp_path / "r.csv", index=False)
    options = ["--data", data, "--columns", "group=set", "--partial"]
    assert gte.json("score", data, *options)["groups_right"] == 50
    assert gte.json("score", file, *options)["groups_right"] == 62.5
    for command in (["score", file], ["audit", file, file]):
        assert gte(*command, *options) == 0
        assert "wholly right: 62.50% of the 8 that lack no question" in gte.out
    halves = gte.json("score", data, *options, "--by", "answer")["by"]["answer"]
    assert "groups_right" not in halves["yes"]


def test_a_group_with_a_faulty_row_is_not_judged(gte, tmp_path):
    sets, gold = [number // 2 for number in range(20)], ["", "no"] + ["yes", "no"] * 9
    file = results(tmp_path / "r.csv", ["No"] * 4 + ["Yes", "No"] * 8, set=sets, answer=gold)
    assert gte("score", file, "--columns", "group=set", "--partial") == 0
    assert "88.89% of the 9 that lack no question" in gte.out


@pytest.mark.parametrize("data", ["", "test.csv"])
@pytest.mark.parametrize(("last", "share"), [("-", 50), ("contradiction", 200 / 3)])
def test_a_group_with_an_unlabelled_pair_is_not_judged(gte, tmp_path, data, last, share):
    gold = ["entailment", "neutral", "contradiction"] * 2
    pairs = pd.DataFrame({"pair_id": range(6), "premise": list("abcdef"), "hypothesis": "It is."})
    (folder := tmp_path / "data").mkdir()
    labelled = pairs.assign(label=[*gold[:5], last], set=[0, 0, 1, 1, 2, 2])
    labelled.to_csv(folder / "test.csv", index=False)
    pairs.assign(prediction=["neutral", *gold[1:]]).to_csv(file := tmp_path / "r.csv", index=False)
    score = gte.json("score", file, "--data", folder / data, "--columns", "group=set")
    assert score["groups_right"] == pytest.approx(share, abs=0.01)


def test_an_audits_folder_knows_which_groups_lost_a_row(gte, tmp_path):
    sets, gold = [number // 2 for number in range(20)], ["", "no"] + ["yes", "no"] * 9
    own = results(tmp_path / "own.csv", ["No"] * 4 + ["Yes", "No"] * 8, set=sets, answer=gold)
    swapped = results(tmp_path / "swapped.csv", ["No"] * 20, set=sets, answer=gold)
    out = tmp_path / "audit"
    assert gte("audit", own, swapped, "--columns", "group=set", "--partial", "--out", out) == 0
    assert "it gets 88.9% wholly right" in (out / "README.md").read_text()
    assert gte.json("compare", out, out)["a"]["groups_right"] == pytest.approx(800 / 9, abs=0.01)


def test_a_questions_errors_are_listed_in_a_benchmarks_words(gte, tmp_path):
    assert gte("errors", file := results(tmp_path / "r.csv", ["Yes"] * 20)) == 0
    assert "question    Is there an animal1?" in gte.out
    assert ("id          1\n" in gte.out, "hypothesis" in gte.out) == (True, False)
    assert gte.json("errors", file)["pairs"][0]["hypothesis"] == "Is there an animal1?"


@pytest.mark.parametrize("ending", ["tsv", "csv"])
def test_a_reply_with_a_line_of_json_is_a_reply(gte, tmp_path, ending):
    replies = ['```json\n{"answer": "yes"}\n```', "No"] * 10
    table = pd.read_csv(results(tmp_path / "plain.csv", replies))
    table.to_csv(file := tmp_path / f"r.{ending}", sep=",\t"[ending == "tsv"], index=False)
    assert gte.json("score", file)["n"] == 20


def test_a_line_of_a_reply_is_not_taken_for_a_harnesss_header(gte, tmp_path):
    replies = ["Yes", "No", "Its columns are\nid, question, answer, label"] + ["No"] * 17
    data = results(tmp_path / "data.csv", replies)
    pd.read_csv(data)[["index", "prediction"]].to_csv(tmp_path / "r.tsv", sep="\t", index=False)
    assert gte.json("score", tmp_path / "r.tsv", "--data", data)["overall"] == 55


def test_decimal_ids_join_across_formats(gte, tmp_path):
    pairs = {"pair_id": [1.0, 1.1, 2.0, 2.1], "premise": list("abcd"), "hypothesis": "It is so."}
    table = pd.DataFrame(pairs | {"label": ["entailment", "neutral"] * 2})
    (data := tmp_path / "data").mkdir()
    table.to_json(data / "test.jsonl", orient="records", lines=True)
    table[["pair_id"]].assign(prediction="neutral").to_csv(file := tmp_path / "p.csv", index=False)
    assert gte.json("score", file, "--data", data)["overall"] == 50


def test_one_question_is_counted_in_the_singular(gte, tmp_path):
    file = results(tmp_path / "r.csv", category=["rare"] + ["usual"] * 19)
    assert gte("score", file) == 0
    assert (" 1 question\n" in gte.out, " 19 questions\n" in gte.out) == (True, True)


def test_the_same_ids_with_other_questions_are_not_joined(gte, tmp_path):
    first = results(tmp_path / "a.csv")
    other = results(tmp_path / "b.csv", question=[f"Is there an {x}?" for x in ANIMALS[::-1]])
    assert "the words of another" in gte.error("compare", first, other)
    assert "the words of another" in gte.error("score", first, "--data", other)
    longer = results(other, question=[f"<image>\nIs there an {x}?\nBe brief." for x in ANIMALS])
    otherwise = results(first, question=[f"Is there an {x}? Say yes or no." for x in ANIMALS])
    assert gte.json("compare", longer, otherwise)["n"] == 20


def test_a_reply_that_a_workbook_cut_is_unparsed(gte, tmp_path):
    replies = [("The answer is yes. But wait." + "x" * 40_000)[:32_767], *["No"] * 19]
    score = gte.json("score", results(tmp_path / "r.xlsx", replies))
    assert (score["unparsed"], score["yes"]) == (1, 0)
    assert "a workbook cut 1 replies" in gte.err


def test_a_swap_given_twice_counts_once_and_a_misplaced_file_is_named(gte, tmp_path):
    own, wrong = results(tmp_path / "m_original.csv"), ["No", "Yes"] * 10
    swaps = [
        results(tmp_path / "m_random-1.csv", wrong),
        results(tmp_path / "m_random-1_exact_matching_result.csv", wrong, hit=[0] * 20),
        results(tmp_path / "m_random-2.csv", ["Yes"] * 20),
    ]
    entry = gte.json("audit", own, *swaps)
    assert (entry["swaps"]["random"]["count"], entry["benefits"]["random"]["gain"]) == (2, 75)
    assert "name says no_image" in gte.error("audit", own, results(tmp_path / "m_no_image.csv"))
    assert gte("audit", swaps[2], own) == 0
    assert "may be in the wrong order" in gte.err
    assert gte("audit", own, results(tmp_path / "copy.csv")) == 0
    assert "no reply changed at all" in gte.err


def test_llavas_answers_are_scored_by_their_pictures_names(gte, tmp_path):
    asked = [{"question_id": n, "text": f"Is there an {x}?"} for n, x in enumerate(ANIMALS)]
    questions = [row | {"image": f"{n // 4}.jpg", "label": "no"} for n, row in enumerate(asked)]
    answers = [{"question_id": n, "prompt": x["text"], "text": "No"} for n, x in enumerate(asked)]
    questions[0]["label"] = "yes"
    for name, rows in (("q.jsonl", questions), ("a.jsonl", answers[::-1])):
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
    assert gte.json("score", tmp_path / "a.jsonl", "--data", tmp_path / "q.jsonl")["overall"] == 95


@pytest.mark.skipif(not RESULTS.is_dir(), reason="needs ../shared")
@pytest.mark.parametrize(
    ("pattern", "published"),
    [("mmbench/*.xlsx", 67.7), ("mathvista/*.json", 34.8), ("scienceqa/*.jsonl", 69.5)],
)
def test_real_files_give_their_published_scores(gte, pattern, published):
    assert round(gte.json("score", *RESULTS.glob(pattern))["overall"], 1) == published
