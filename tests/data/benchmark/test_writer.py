"""Benchmarks are written again in their own form. Every row is invented."""

import base64
import csv
import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from invented_benchmark import png, questions, write_parquet, write_tsv
from PIL import Image

from gte.core.errors import UserError
from gte.data.benchmark.options import rotated
from gte.data.benchmark.reader import Layout, read_benchmark, read_cells
from gte.data.benchmark.writer import write_conditions, write_subset
from gte.data.examples import as_rows, each_example
from gte.data.sampling import Sampling

TEXT = ["pair_id", "hypothesis", "label", "options", "choices", "accepted"]


def b64(content):
    return base64.b64encode(content).decode()


def planned(benchmark):
    rows = benchmark.rows
    other = rows.iloc[::-1].reset_index(drop=True)
    moved = as_rows(filter(None, (rotated(row, 1) for row in each_example(rows)[1:])))
    return {
        "original": rows.assign(shown=rows["image_id"], shown_pictures=rows["pictures"]),
        "random-1": rows.assign(shown=other["image_id"], shown_pictures=other["pictures"]),
        "no_image": rows.assign(shown="no_image", shown_pictures=[()] * len(rows)),
        "blank": rows.assign(
            shown="blank", shown_pictures=[("blank",) * len(x) for x in rows["pictures"]]
        ),
        "reordered": moved.assign(shown=moved["image_id"], shown_pictures=moved["pictures"]),
    }


def swapped(benchmark, folder):
    draft = folder / "draft"
    files = write_conditions(benchmark, planned(benchmark), draft, folder / "out")
    draft.rename(folder / "out")
    return {name: folder / "out" / file.name for name, file in files.items()}


def with_files(folder, rows, name="pictures/{index}.png"):
    for row in rows:
        (file := folder / name.format(**row)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(row["image"])
    return [row | {"image": name.format(**row)} for row in rows]


def as_json(folder, document):
    (file := folder / "b.json").write_text(json.dumps(document, indent=1))
    return file


def keyed(folder, rows):
    rows = with_files(folder, rows, "all/test/{index}/image.png")
    numbered = [x | {"answer": "ABCD".index(x["answer"]), "image": "image.png"} for x in rows]
    file = as_json(folder, {str(row.pop("index")): row for row in numbered})
    return file, Layout.parse("image=test/{id}/{image}", folder / "all")


def nested_lines(folder, rows):
    lines = [
        {
            "index": row["index"],
            "doc": {"question": row["question"]},
            "options": dict(zip("ABCD", row["options"], strict=False)),
            "answer": row["options"]["ABCD".index(row["answer"])].title(),
            "label": f"({row['answer'].lower()})",
            "image": "data:image/png;base64," + b64(row["image"]),
        }
        for row in rows
    ]
    (file := folder / "b.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return file, Layout()


def two_in_a_list(folder, rows):
    both = [row | {"image": str([b64(row["image"]), b64(png("red", 7))])} for row in rows]
    return write_tsv(folder / "b.tsv", both), Layout()


def two_columns(folder, rows):
    pictured = [
        {key: cell for key, cell in row.items() if key != "image"}
        | {"left": {"bytes": row["image"], "path": "a"}}
        | {"right": {"bytes": png("red", 7), "path": "b"} if row["index"] % 4 < 2 else None}
        for row in rows
    ]
    pq.write_table(pa.Table.from_pylist(pictured), folder / "b.parquet")
    return folder / "b.parquet", Layout()


def null_paths(folder, rows):
    bare = [x | {"image": {"bytes": x["image"], "path": None}, "image_path": None} for x in rows]
    pq.write_table(pa.Table.from_pylist(bare), folder / "b.parquet")
    return folder / "b.parquet", Layout()


FORMS = {
    "null paths": null_paths,
    "columns": lambda folder, rows: (write_tsv(folder / "b.tsv", rows), Layout()),
    "inside": lambda folder, rows: (write_tsv(folder / "b.tsv", rows, True), Layout()),
    "parquet": lambda folder, rows: (write_parquet(folder / "b.parquet", rows), Layout()),
    "list": lambda folder, rows: (as_json(folder, with_files(folder, rows)), Layout()),
    "under a key": lambda f, rows: (as_json(f, {"v": 2, "data": with_files(f, rows)}), Layout()),
    "keyed": keyed,
    "nested": nested_lines,
    "two in a list": two_in_a_list,
    "two columns": two_columns,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_file_shows_what_its_condition_planned(tmp_path, form):
    file, layout = FORMS[form](tmp_path, questions(8))
    benchmark = read_benchmark(file, layout)
    rows, files = benchmark.rows, swapped(benchmark, tmp_path)
    assert {written.suffix for written in files.values()} == {file.suffix}
    read = {x: read_benchmark(files[x], layout).rows for x in files if x != "no_image"}
    for name in ("original", "random-1", "blank"):
        assert read[name][TEXT].equals(rows[TEXT])
    assert read["original"]["pictures"].equals(rows["pictures"])
    assert read["random-1"]["pictures"].tolist() == rows["pictures"].tolist()[::-1]
    assert read["blank"]["pictures"].map(len).equals(rows["pictures"].map(len))
    assert read["blank"]["pictures"].explode().nunique() == 1
    with pytest.raises(UserError, match=r"has no image|to hold the image"):
        read_benchmark(files["no_image"], layout)

    first, *moved = each_example(read["reordered"])
    assert first.options == rows["options"][0]
    for row, source in zip(moved, questions(8)[1:], strict=True):
        assert row.options == (*source["options"][1:], source["options"][0])
        right = source["options"]["ABCD".index(source["answer"])]
        assert row.options["ABCD".index(row.label)] == right


@pytest.mark.parametrize("form", FORMS)
def test_a_subset_is_read_with_the_same_options(tmp_path, form):
    (source := tmp_path / "source").mkdir()
    file, layout = FORMS[form](source, questions(8))
    benchmark = read_benchmark(file, layout)
    kept = benchmark.rows.drop([0, 3, 4]).reset_index(drop=True)  # 1 shares the picture of 0.
    subset = write_subset(benchmark, kept["pair_id"], tmp_path / "kept")
    columns = [*TEXT, "pictures"]
    assert read_benchmark(subset, layout).rows[columns].equals(kept[columns])
    assert subset.name == file.name
    if form == "keyed":
        before = json.loads(file.read_text())
        assert json.loads(subset.read_text()) == {key: before[key] for key in kept["pair_id"]}
    if form == "under a key":
        assert json.loads(subset.read_text())["v"] == 2
    if file.suffix == ".parquet":
        assert pq.read_schema(subset).equals(pq.read_schema(file), check_metadata=True)


def test_a_sample_holds_the_pictures_that_its_rows_took_from_others(tmp_path):
    benchmark = read_benchmark(write_tsv(tmp_path / "b.tsv", questions()), sampling=Sampling(6))
    again = read_benchmark(swapped(benchmark, tmp_path)["original"])
    assert again.rows["pictures"].equals(benchmark.rows["pictures"])


def jpeg(mode):
    Image.new(mode, (30, 30)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def test_vlmevalkit_can_save_each_picture_without_loss_and_run_open_questions_blind(tmp_path):
    rows = [
        {"index": index, "question": "Is it?", "options": [], "answer": "yes", "image": jpeg(mode)}
        for index, mode in enumerate(("RGB", "CMYK"))
    ]
    files = swapped(read_benchmark(write_tsv(tmp_path / "b.tsv", rows)), tmp_path)
    shown = pd.read_csv(files["random-1"], sep="\t")
    for cell, name in zip(shown["image"], shown["image_path"], strict=True):
        Image.open(io.BytesIO(base64.b64decode(cell))).save(tmp_path / name)  # as it does
    assert [name.rpartition(".")[2] for name in shown["image_path"]] == ["jpeg", "png"]
    blind = pd.read_csv(files["no_image"], sep="\t")
    assert "image" not in blind
    assert blind["image_path"].map(json.loads).tolist() == [[], []]


def test_vlmevalkit_gets_no_column_of_pictures_for_blind_lettered_questions(tmp_path):
    files = swapped(read_benchmark(write_tsv(tmp_path / "b.tsv", questions(4))), tmp_path)
    assert not {"image", "image_path"} & set(read_cells(files["no_image"]).names)


def test_pairs_without_ids_keep_theirs_under_another_picture(tmp_path):
    rows = [
        {"hypothesis": f"It is {row['index']}.", "label": "yn"[row["index"] % 2], **row}
        for row in with_files(tmp_path, questions(2))
    ]
    pd.DataFrame(rows)[["hypothesis", "label", "image"]].to_csv(tmp_path / "b.csv", index=False)
    benchmark = read_benchmark(tmp_path / "b.csv")
    again = read_benchmark(swapped(benchmark, tmp_path)["random-1"])
    assert again.rows["pair_id"].equals(benchmark.rows["pair_id"])


def test_pictures_that_are_named_after_the_id_get_a_column_of_paths(tmp_path, capsys):
    rows = [row | {"image": None} for row in with_files(tmp_path, questions(2), "{index}.png")]
    benchmark = read_benchmark(as_json(tmp_path, rows), Layout.parse("image={index}.png"))
    again = read_benchmark(
        swapped(benchmark, tmp_path)["random-1"], Layout({"image": "image_path"})
    )
    assert again.rows["pictures"].tolist() == benchmark.rows["pictures"].tolist()[::-1]
    assert again.rows["pair_id"].equals(benchmark.rows["pair_id"])
    assert "must take its pictures from image_path" in capsys.readouterr().err


def test_rows_stay_under_their_key_whatever_split_they_name(tmp_path):
    rows = [row | {"split": "all"} for row in with_files(tmp_path, questions(2))]
    document = {"val": rows[:1], "test": rows[1:]}
    benchmark = read_benchmark(as_json(tmp_path, document))
    subset = write_subset(benchmark, benchmark.rows["pair_id"], tmp_path / "kept")
    assert json.loads(subset.read_text()) == document


@pytest.mark.parametrize("delimiter", ",\t")
def test_cells_are_quoted_as_the_csv_module_quotes_them(tmp_path, delimiter):
    texts = ['"Is" it?', "Is\tit,\nor not?", "Is, it?", "Is\tit?", "Is it?"]
    rows = [[index, text, "", "no", b64(png("red", 9))] for index, text in enumerate(texts)]
    file = tmp_path / ("b.csv" if delimiter == "," else "b.tsv")
    with file.open("w", newline="") as text:
        header = ["index", "question", "hint", "answer", "image"]
        csv.writer(text, delimiter=delimiter).writerows([header, *rows])
    benchmark = read_benchmark(file)
    subset = write_subset(benchmark, benchmark.rows["pair_id"], tmp_path / "kept")
    assert subset.read_bytes() == file.read_bytes()
