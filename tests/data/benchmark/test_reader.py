"""Benchmarks and results as their authors and harnesses store them. Every row is invented."""

import base64
import gzip
import hashlib
import json
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from invented_benchmark import png, questions, write_parquet, write_tsv
from PIL import Image

from gte.core.errors import UserError
from gte.data.benchmark import reader, stored_table
from gte.data.benchmark.reader import Layout, read_benchmark, read_cells, row_ids, take_columns
from gte.data.examples import each_example
from gte.data.sampling import Sampling
from gte.data.sources import Source

PICTURE = base64.b64encode(png("red", 9)).decode()
FRUIT = ["a fig", "a lime", "a pear"]


@pytest.fixture
def write(tmp_path):
    def write(rows, name="b.jsonl"):
        file = tmp_path / name
        if file.suffix == ".jsonl":
            file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        elif file.suffix == ".json":
            file.write_text(json.dumps(rows))
        elif file.suffix == ".parquet":
            pq.write_table(pa.Table.from_pylist(rows), file)
        else:
            pd.DataFrame(rows).to_csv(file, sep="\t" if name.endswith("tsv") else ",", index=False)
        return file

    return write


def to_ask(file, columns=None, **options):
    return each_example(read_benchmark(file, Layout.parse(columns), **options).rows)


def to_score(file, columns=None, **options):
    return to_ask(file, columns, needs_pictures=False, **options)


def test_the_columns_taken_are_said_and_a_missing_one_names_its_option(write, capsys):
    file = write([{"ask": "How tall?", "truth": "4 m", "snap": PICTURE}])
    with pytest.raises(UserError, match="--columns question=COLUMN"):
        to_ask(file)
    with pytest.raises(UserError, match="--columns answer=COLUMN"):
        to_ask(file, "question=ask")
    with pytest.raises(UserError, match=r'no column "true"\.\nThe columns are: ask, truth'):
        to_ask(file, "question=ask,answer=true")
    (row,) = to_ask(file, "question=ask, answer=truth")
    assert (row.hypothesis, row.accepted, row.choices) == ("How tall?", ("4 m",), ())
    assert "question=ask, answer=truth, image=snap" in capsys.readouterr().err
    assert to_ask(file, "question=ask", needs_gold=False)[0].label == ""


@pytest.mark.parametrize("text", ["question", "colour=red", "id=a,id=b"])
def test_columns_that_make_no_sense_are_refused(text):
    with pytest.raises(UserError, match="KEY=COLUMN"):
        Layout.parse(text)


@pytest.mark.parametrize("gold", ["correct_answer", "label"])
def test_two_possible_golds_must_agree(write, gold):
    row = {"question": "Which?", "options": FRUIT, "response": "A", "answer": "A"}
    file = write([row | {gold: "A"}, row | {gold: "C"}])
    with pytest.raises(UserError, match=r"line 2: both .* disagree in 1 rows"):
        to_score(file)
    assert [x.label for x in to_score(file, f"answer={gold}")] == ["A", "C"]
    assert [x.label for x in to_score(file, "prediction=answer")] == ["A", "C"]
    assert to_score(write([row | {gold: "A fig"}]))[0].label == "A"


def test_rotations_are_known_by_their_index_and_their_options(write):
    rows = [
        {"index": 7 + 10**6 * turn, "question": "Which?", "answer": "ABC"[-turn]}
        | dict(zip("ABC", np.roll(FRUIT, -turn).tolist(), strict=True))
        for turn in range(3)
    ]
    rows += [rows[0] | {"index": 8}, rows[0] | {"index": 5_000_007, "A": "a plum"}]
    assert [x.rotation_of for x in to_score(write(rows, "b.tsv"))] == ["7", "7", "7", "", ""]


def test_numbers_that_could_be_texts_or_places_are_refused(write):
    def file(options, answers):
        return write([{"choices": options, "answer": answer} for answer in answers])

    with pytest.raises(UserError, match="texts or their places"):
        to_score(file(["2", "0", "1"], [0, 1, 2]))
    with pytest.raises(UserError, match="from 0 or from 1"):
        to_score(file(FRUIT, [1, 2]))
    for options, answers in (
        (["0", "1", "2"], [0, 2]),
        (["7", "8", "9"], [7, 9]),
        (FRUIT, [0, 2]),
        (FRUIT, [1, 3]),
        (["yellow", "red", "blue"], ["Yellow", "C. blue"]),
    ):
        assert [x.label for x in to_score(file(options, answers))] == ["A", "C"]


def test_lmms_evals_copy_of_the_row_gives_the_options_and_further_columns(write):
    doc = {"question": "Which?", "options": FRUIT, "answer": "1", "kind": "food"}
    reply = "Well, " * 400 + "B"
    sample = {"doc_id": 0, "target": "B", "doc": doc, "filtered_resps": [reply], "m": {"hit": 1.0}}
    benchmark = read_benchmark(file := write([sample]), needs_pictures=False)
    assert benchmark.rows.loc[0, ["label", "options"]].tolist() == ["B", tuple(FRUIT)]
    assert benchmark.column("kind").tolist() == ["food"]
    cells = read_cells(file).cells.loc[1]
    assert (cells["filtered_resps"], cells["m.hit"]) == (reply, "1")
    assert json.loads(cells["doc.options"]) == FRUIT


@pytest.mark.parametrize(
    "cells",
    [
        {"question": "Which?", "hint": "nan", "A": "up", "B": "down", "C": "nan", "D": "nan"},
        {"question": "Which?\nOptions: A: up, B: down, C: nan, D: nan"},
        {"question": "Which?", "multi-choice options": "['(A) up', '(B) down']"},
        {"question": "Which?", "options": "['up' 'down']"},
        {"question": "Which?", "options": {"1": "up", "2": "down"}},
    ],
)
def test_options_are_found_in_any_form_and_never_hold_nan(write, cells):
    (row,) = to_ask(write([cells | {"answer": "B", "image": PICTURE}]))
    assert (row.hypothesis, row.premise) == ("Which?", "")
    assert (row.options, row.choices) == (("up", "down"), ("A", "B"))


def test_no_letter_is_asked_for_without_its_option(write):
    row = {"question": "Which?", "answer": "C", "image": PICTURE}
    assert to_ask(write([row | {"A": "up", "B": "nan", "C": "in"}]))[0].choices == ("A", "C")
    file = write([row | {"picks": FRUIT}])
    with pytest.raises(UserError, match="--columns options=COLUMN"):
        to_ask(file)
    assert to_ask(file, "options=picks")[0].options == tuple(FRUIT)
    assert to_ask(file, "options=")[0].accepted == ("C",)


def test_an_open_question_stays_open_whatever_its_answer(write):
    row = {"question": "Which?", "image": PICTURE, "options": "[]"}
    answers = ["C", "Yes", "[2017, 2023]", ["two", "2"], "['a', 'b c']", 2.5]
    rows = to_ask(
        write(
            [row | {"options": str(FRUIT), "answer": "A"}, *(row | {"answer": x} for x in answers)]
        )
    )
    assert [x.choices for x in rows] == [("A", "B", "C"), *[()] * 6]
    accepted = [("C",), ("Yes",), ("[2017, 2023]",), ("two", "2"), ("a", "b c"), ("2.5",)]
    assert [x.accepted for x in rows[1:]] == accepted


def test_a_list_in_an_open_question_stays_in_it(write):
    texts = ["How far apart are (A) and (B) here?", "How far?"]
    rows = to_ask(write([{"question": x, "answer": "1", "image": PICTURE} for x in texts]))
    assert [(x.hypothesis, x.accepted) for x in rows] == [(text, ("1",)) for text in texts]


def test_probabilities_and_lists_of_letters_are_no_options(write):
    row = {"answer": "B", "probs": {"A": 0.2, "B": 0.8}}
    assert to_score(write([row]))[0].options == ()
    row |= {"all_choices": ["A", "B"], "index2ans": {"A": "up", "B": "down"}}
    assert to_score(write([row]))[0].options == ("up", "down")


def test_one_rare_letter_leaves_the_others_lettered(write):
    rows = to_score(write([{"answer": answer, "response": "A"} for answer in [*"ABCDI", "12"]]))
    assert [x.is_lettered for x in rows] == [True] * 5 + [False]


def test_json_may_be_keyed_by_id_or_nested_under_splits(write):
    row = {"question": "Which?", "choices": FRUIT, "answer": "a lime"}
    rows = to_score(write({"x": row, "y": row}, "b.json"))
    assert [(x.pair_id, x.label) for x in rows] == [("x", "B"), ("y", "B")]
    file = write({"val": [row | {"idx": "v"}], "test": [row | {"idx": "t"}]}, "b.json")
    assert read_benchmark(file, needs_pictures=False).column("split").tolist() == ["val", "test"]
    columns = json.loads(pd.DataFrame([row, row], ["x", "y"]).to_json())
    assert [x.label for x in to_score(write(columns, "b.json"))] == ["B", "B"]


def test_llavas_text_is_a_question_only_in_its_file_of_questions(write):
    asked = {"question_id": 1, "image": "absent.jpg", "text": "Is it?", "label": "Yes"}
    (row,) = to_score(write([asked]))
    assert (row.hypothesis, row.label, row.choices) == ("Is it?", "yes", ("no", "yes"))
    assert row.pictures == ("absent.jpg",)
    for answer in ({"question_id": 1, "text": "No"}, {"prompt": "Is it?", "text": "No"}):
        assert take_columns(read_cells(write([answer])), Layout()).question != "text"


def test_questions_that_share_an_id_are_told_apart_in_any_order(write):
    rows = [
        {"question_id": name, "question": f"Is it {colour}?", "answer": "no"}
        for name in ("a.png", "b.png")
        for colour in ("red", "blue")
    ]
    read = to_score(write(rows))
    assert [x.group for x in read] == ["a.png", "a.png", "b.png", "b.png"]
    assert len({x.pair_id for x in read}) == 4
    assert row_ids(read_cells(write(rows[::-1]))).tolist() == [x.pair_id for x in read][::-1]
    with pytest.raises(UserError, match=r'line 5: question_id "a\.png" is repeated'):
        to_score(write([*rows, rows[0]]))


def test_pictures_are_known_by_their_bytes_wherever_they_stand(write, tmp_path):
    contents = [png("red", 9), png("blue", 9)]
    for name, content in zip("ab", contents, strict=True):
        (tmp_path / f"{name}.png").write_bytes(content)
    row = {"question": "Same?", "answer": "no"}
    for cells, columns in (
        ({"image": ["C:\\mine\\a.png", "C:\\mine\\b.png"]}, None),
        ({"x": "a.png", "y": "b"}, "image=x+y"),
        ({"x": ["a", "b"]}, "image={x}.png"),
        ({"image_1": PICTURE, "image_2": base64.b64encode(contents[1]).decode()}, None),
    ):
        benchmark = read_benchmark(write([row | cells]), Layout.parse(columns))
        (checksums,) = benchmark.rows["pictures"]
        assert checksums == tuple(hashlib.sha256(x).hexdigest() for x in contents)
        files = benchmark.picture_files(checksums, tmp_path / "copies")
        assert [files[checksum].read_bytes() for checksum in checksums] == contents
    with pytest.raises(UserError, match="end in the same name"):
        to_ask(write([row | {"image": f"{folder}/a.png"} for folder in "12"]))


def test_a_swapped_result_knows_its_own_picture_and_not_the_one_shown(write):
    row = {"answer": "no", "image_path": "b.png", "gte_image": "a.png", "gte_shown": "b.png"}
    assert to_score(write([row]))[0].image_id == "a.png"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"image": png("red", 99)[:90]}, "unreadable image"),
        ({"image": "7"}, "not the index of a row"),
        ({"image": "lost.jpg"}, "not a file"),
        ({"image": ""}, "has no image"),
        ({"answer": "F"}, "none of the options"),
        ({"answer": ""}, "answer is empty"),
        ({"question": ""}, "question is empty"),
    ],
)
def test_a_broken_row_is_named_or_left_out_on_request(tmp_path, capsys, change, cause):
    rows = questions(4)
    file = write_tsv(tmp_path / "b.tsv", [rows[0] | change, *rows[1:]])
    with pytest.raises(UserError, match=rf"(?s)b\.tsv, line 2: .*{cause}.*--partial"):
        read_benchmark(file)
    benchmark = read_benchmark(file, partial=True)
    assert (len(benchmark), benchmark.total, benchmark.unusable) == (7, 7, 1)
    assert benchmark.others["pair_id"].tolist() == ["100"] == list(benchmark.ids_by_position[:1])
    assert "leaving out 1 rows" in capsys.readouterr().err


def test_a_sample_keeps_groups_whole_and_reads_no_other_picture(tmp_path):
    rows = [row | {"set": row["index"] // 2} for row in questions()]
    options = {"layout": Layout.parse("group=set"), "sampling": Sampling(6)}
    drawn = read_benchmark(write_parquet(tmp_path / "a.parquet", rows), **options)
    assert drawn.rows["group"].value_counts().tolist() == [2, 2, 2]
    assert drawn.column("set").equals(drawn.rows["group"].rename("set"))
    ids = set(drawn.rows["pair_id"])
    broken = [row if str(row["index"]) in ids else row | {"image": b"no"} for row in rows]
    assert read_benchmark(write_parquet(tmp_path / "b.parquet", broken), **options).total == 48


@pytest.mark.parametrize("name", ["b.tsv", "b.csv", "b.jsonl", "b.tsv.gz"])
def test_memory_does_not_follow_the_size_of_the_pictures(write, tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "noise.png")
    cell = base64.b64encode((tmp_path / "noise.png").read_bytes()).decode()
    row = {"question": "Is it?", "answer": "no", "image": cell}
    file = write([row] * 100, name.removesuffix(".gz"))
    size = file.stat().st_size
    if name.endswith(".gz"):
        file.write_bytes(gzip.compress(file.read_bytes(), 0))
    tracemalloc.start()
    try:
        assert len(read_benchmark(file)) == 100
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()


def test_a_file_past_a_limit_is_refused(write, monkeypatch):
    file = write([{"answer": "no"}] * 3)
    monkeypatch.setattr(reader, "MOST_QUESTIONS", 2)
    with pytest.raises(UserError, match="limit of 2 rows"):
        to_score(file)
    with file.open("r+b") as sparse:
        sparse.truncate(stored_table.LARGEST_FILE + 1)
    with pytest.raises(UserError, match="limit of 20,000 MB"):
        to_score(file)
    file.unlink()


@pytest.mark.parametrize("has_images", [True, False])
def test_a_table_of_pairs_gives_the_rows_that_its_folder_gives(write, tmp_path, has_images):
    for name, colour in (("a", "red"), ("b", "blue"), ("c", "red")):
        (tmp_path / f"{name}.png").write_bytes(png(colour, 9))
    labels = ["Neutral", "entailment", "contradiction", "-"]
    pairs = [
        {
            "premise": f"Scene {n % 3} is calm.",
            "hypothesis": f"It has {n} dogs.",
            "label": labels[n % 4],
        }
        | ({"image": f"{'cbaz'[n // 3]}.png"} if has_images else {})
        for n in range(12)
    ]
    of_file = read_benchmark(write(pairs, "test.csv"), needs_pictures=False)
    of_folder = Source(tmp_path).examples()
    assert of_file.are_pairs
    assert [x._replace(line=0) for x in each_example(of_file.rows)] == each_example(of_folder.rows)
    assert of_file.others["pair_id"].tolist() == of_folder.others["pair_id"].tolist()


def test_a_long_cell_keeps_the_base64_inside_it(write):
    question = "Decode this. " * 100 + "QUJD" * 300
    file = write([{"index": 1, "question": question, "answer": "ABC"}], "b.tsv")
    assert to_score(file)[0].hypothesis == question


def test_a_damaged_copy_of_a_picture_is_written_again(write, tmp_path):
    benchmark = read_benchmark(write([{"question": "Is it?", "answer": "no", "image": PICTURE}]))
    (checksums,) = benchmark.rows["pictures"]
    (copy,) = benchmark.picture_files(checksums, tmp_path / "copies").values()
    copy.write_bytes(b"")
    benchmark.picture_files(checksums, tmp_path / "copies")
    assert [file.read_bytes() for file in copy.parent.iterdir()] == [png("red", 9)]
