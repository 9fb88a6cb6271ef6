"""Public datasets' layouts, and tables without known names. Every row here is invented."""

import json
import re

import pandas as pd
import pytest
from builders import C, E, N

from gte.core.errors import UserError
from gte.data.corpus.dataset import Dataset
from gte.data.corpus.prepare import join

ROWS = [
    ('"Go on," says the keeper.', "Someone is speaking.", E),
    ("A heron waits by the lock.", "The heron is hungry.", N),
    ("Two cyclists mend a tyre.", "The cyclists are asleep.", C),
]
PREMISES, HYPOTHESES, THREE = map(list, zip(*ROWS, strict=True))
BITS = ["1", "0", "0"]


def write(path, columns, header=True):
    """As JSON Lines, or as TSV without quoting."""
    frame = pd.DataFrame(columns)
    if path.suffix == ".jsonl":
        lines = map(json.dumps, frame.to_dict("records"))
    else:
        rows = frame.astype(str).to_numpy().tolist()
        lines = map("\t".join, [list(frame), *rows] if header else rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def read(folder, split="test"):
    return Dataset(folder).split(split).labelled


def texts(folder, split="test"):
    return [read(folder, split)[column].tolist() for column in ("premise", "hypothesis", "label")]


def follow_remedy(folder, key):
    """Do as the refusal says."""
    with pytest.raises(UserError) as refusal:
        read(folder)
    (folder / "dataset.yaml").write_text(re.search(rf"{key}: {{.*}}", refusal.value.remedy)[0])


SICK = {"pair_ID": [1, 2, 3], "sentence_A": PREMISES, "sentence_B": HYPOTHESES}
SNLI = {"sentence1": PREMISES, "sentence2": HYPOTHESES}
HANS = [E, "non-entailment", "non-entailment"]


@pytest.mark.parametrize(
    ("files", "split", "columns", "labels"),
    [
        (["SICK_trial.txt"], "dev", SICK | {"entailment_judgment": THREE}, THREE),
        (["SICK.txt"], "dev", SICK | {"entailment_label": THREE, "SemEval_set": "TRIAL"}, THREE),
        (
            ["heuristics_evaluation_set.txt", "heuristics_evaluation_set.jsonl"],
            "test",
            SNLI | {"gold_label": HANS},
            [E, "non_entailment", "non_entailment"],
        ),
        (["WNLI/dev.tsv"], "dev", {"index": [0, 1, 2], **SNLI, "label": BITS}, BITS),
        (["xnli.dev.tsv", "xnli.dev.jsonl"], "dev", SNLI | {"gold_label": THREE}, THREE),
        (
            ["MNLI/dev_matched.tsv", "MNLI/dev_mismatched.tsv"],
            "dev",
            SNLI | {"label1": N, "gold_label": THREE},
            THREE,
        ),
        (
            ["MRPC/dev.tsv"],
            "dev",
            {"\ufeffQuality": BITS, "#1 ID": 5, "#1 String": PREMISES, "#2 String": HYPOTHESES},
            BITS,
        ),
        (
            ["QNLI/dev.tsv"],
            "dev",
            {"index": [0, 1, 2], "question": PREMISES, "sentence": HYPOTHESES, "label": BITS},
            BITS,
        ),
    ],
)
def test_a_public_set_is_read_as_it_is_distributed(tmp_path, files, split, columns, labels):
    for name in files:
        write(tmp_path / name, columns)
    assert texts(tmp_path, split) == [PREMISES, HYPOTHESES, labels]


def test_anlis_rounds_are_joined_and_its_context_is_the_premise(tmp_path):
    for round_name in ("R1", "R2"):
        ids = [f"{round_name}-{number}" for number in range(3)]
        columns = {"uid": ids, "context": PREMISES, "hypothesis": HYPOTHESES, "label": list("enc")}
        write(tmp_path / "anli_v1.0" / round_name / "test.jsonl", columns)
    assert texts(tmp_path) == [PREMISES * 2, HYPOTHESES * 2, THREE * 2]


def test_scitails_tsv_is_chosen_among_its_formats(tmp_path):
    labels = ["entails", N, N]
    columns = {"p": PREMISES, "h": HYPOTHESES, "label": labels}
    write(tmp_path / "tsv_format/scitail_1.0_test.tsv", columns, header=False)
    write(tmp_path / "predictor_format/scitail_1.0_structure_test.jsonl", SNLI | {"gold_label": N})
    assert texts(tmp_path) == [PREMISES, HYPOTHESES, labels]


def test_vsr_has_captions_and_its_random_split_is_chosen(tmp_path):
    for kind in ("random", "zeroshot"):
        columns = {"image": f"{kind}.jpg", "caption": HYPOTHESES, "label": BITS, "relation": "on"}
        write(tmp_path / "splits" / kind / "test.jsonl", columns)
    joined = join(tmp_path, ["test"])
    assert texts(tmp_path) == [[""] * 3, HYPOTHESES, BITS]
    assert (joined.images.missing, joined.unread) == (["random"], ["splits/zeroshot/test.jsonl"])


def test_v_sick2_is_read_with_or_without_its_header(tmp_path):
    pictures = [f"{number}_0123456789.jpg#2" for number in range(3)]
    annotated = SICK | {"index": [7, 8, 9], "pair_ID": [1, 2, 2], "entailment_label": THREE}
    write(tmp_path / "VSICK2_annotated_test.tsv", annotated | {"jpg": pictures})
    assert read(tmp_path)["pair_id"].tolist() == ["1", "2~8", "2~9"]
    with_header = read(tmp_path).drop(columns="pair_id")
    columns = {"label": THREE, "p": PREMISES, "h": HYPOTHESES, "image": pictures}
    write(tmp_path / "VSICK2_test.tsv", columns, header=False)
    assert read(tmp_path).drop(columns="pair_id").equals(with_header)
    assert Dataset(tmp_path).split("test").notes == [
        "VSICK2_test.tsv has no header; it is read as "
        "columns: {premise: 2, hypothesis: 3, label: 1, image: 4}."
    ]


def test_translations_share_an_id_and_one_language_can_be_kept(tmp_path):
    columns = {"language": ["en"] * 3 + ["nl"] * 3, "pairID": [1, 2, 3] * 2}
    columns |= {"sentence1": [*PREMISES, *"abc"], "sentence2": "Zo is het.", "label": THREE * 2}
    write(tmp_path / "xnli.test.tsv", columns)
    rows = read(tmp_path)
    assert rows["pair_id"].tolist()[2:4] == ["3~en", "1~nl"]
    assert rows["image_id"].nunique() == 3  # They are resampled together.
    (tmp_path / "dataset.yaml").write_text("keep: {language: EN}")
    assert read(tmp_path)["pair_id"].tolist() == ["1", "2", "3"]
    assert "3 rows whose language is EN are kept, and 3 left out" in str(
        join(tmp_path, ["test"]).notes
    )
    for setting, message in (("language: fr", "it has en, nl"), ("lang: en", "which no file has")):
        (tmp_path / "dataset.yaml").write_text(f"keep: {{{setting}}}")
        with pytest.raises(UserError, match=message):
            join(tmp_path, ["test"])


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx"])
def test_a_whole_number_is_kept_however_it_is_written(tmp_path, ending):
    columns = {"premise": PREMISES, "hypothesis": "It is so.", "label": THREE}
    table, file = (
        pd.DataFrame(columns | {"agreement": [1.0, 0.8, 0.6]}),
        tmp_path / f"test.{ending}",
    )
    if ending == "jsonl":
        table.to_json(file, orient="records", lines=True)
    else:
        (table.to_csv if ending == "csv" else table.to_excel)(file, index=False)
    for whole in ("1", "1.0"):
        (tmp_path / "dataset.yaml").write_text(f"keep: {{agreement: [{whole}, 0.8]}}")
        assert read(tmp_path)["label"].tolist() == THREE[:2]


@pytest.mark.parametrize("names", [None, ["0", "1", "2", "3"], ["label", "a", "b", "c"]])
def test_columns_are_given_by_position_where_the_values_leave_a_doubt(tmp_path, names):
    columns = dict(zip(names or "wxyz", [THREE, HYPOTHESES, "A remark.", PREMISES], strict=True))
    write(tmp_path / "test.tsv", columns, header=bool(names))
    with pytest.raises(UserError, match="columns: "):
        read(tmp_path)
    setting = "{label: 1, hypothesis: 2, premise: 4}"
    if names and names[0] == "0":  # These are names, as pandas writes them.
        setting = "{label: 0, hypothesis: 1, premise: 3}"
    (tmp_path / "dataset.yaml").write_text(f"columns: {setting}")
    assert texts(tmp_path) == [PREMISES, HYPOTHESES, THREE]


def test_an_unknown_header_is_never_read_as_a_pair(tmp_path):
    write(
        tmp_path / "test.tsv", {"Satz 1": PREMISES * 4, "Satz 2": HYPOTHESES * 4, "Art": BITS * 4}
    )
    (tmp_path / "dataset.yaml").write_text("columns: {premise: 1, hypothesis: 2, label: 3}")
    with pytest.raises(UserError, match="line 1: no other row has the label"):
        read(tmp_path)


@pytest.mark.parametrize("name", ["test.tsv", "test.jsonl"])
def test_the_line_that_a_refusal_gives_names_the_unknown_columns(tmp_path, name):
    write(tmp_path / name, {"#A: first": PREMISES, "then, B": HYPOTHESES, "verdict": THREE})
    follow_remedy(tmp_path, "columns")
    assert texts(tmp_path) == [PREMISES, HYPOTHESES, THREE]


def test_other_names_of_splits_are_mapped_in_a_column_and_in_files(tmp_path):
    write(tmp_path / "pairs.tsv", SNLI | {"label": THREE, "split": ["train", "Evaluation", "test"]})
    follow_remedy(tmp_path, "splits")
    assert read(tmp_path, "dev")["label"].tolist() == [N]
    write(tmp_path / "round_b2.tsv", SNLI | {"label": THREE})
    (tmp_path / "dataset.yaml").write_text("splits: {b2: test}")
    assert len(read(tmp_path)) == 3


def test_a_rarer_name_never_displaces_a_usual_one(tmp_path):
    write(tmp_path / "clinical_trial_test.tsv", SNLI | {"label": THREE, "caption": "Not this."})
    write(tmp_path / "test_captions.tsv", {"image": "1.jpg", "caption": HYPOTHESES})
    assert texts(tmp_path) == [PREMISES, HYPOTHESES, THREE]


@pytest.mark.parametrize("name", ["clinical_trial.tsv", "evaluation/pairs.tsv"])
def test_a_rarer_name_alone_is_no_split(tmp_path, name):
    write(tmp_path / name, SNLI | {"label": THREE})
    assert [len(read(tmp_path, split)) for split in ("train", "dev", "test")] == [1, 1, 1]


def test_a_rarer_name_only_fills_a_gap_and_says_so(tmp_path):
    for name in ("my_train.tsv", "model_evaluation.tsv"):
        write(tmp_path / name, SNLI | {"label": THREE})
    assert "model_evaluation.tsv is taken for the test split." in join(tmp_path).notes
    write(tmp_path / "my_test.tsv", SNLI | {"label": THREE})
    assert join(tmp_path).unread == ["model_evaluation.tsv"]


def test_an_ordinary_word_is_not_taken_for_a_public_sets_column(tmp_path):
    columns = {"context": ["indoor", "outdoor", "indoor"], "hypothesis": HYPOTHESES}
    write(tmp_path / "test.tsv", columns | {"quality": "good"})
    with pytest.raises(UserError, match="no pair has a gold label"):
        read(tmp_path)
    write(tmp_path / "test.tsv", columns | {"label": THREE})
    assert texts(tmp_path) == [[""] * 3, HYPOTHESES, THREE]


def test_ids_that_start_anew_in_each_split_are_no_translations(tmp_path):
    columns = {"id": 1, "split": ["train", "dev", "test"], "language": ["en", "de", "en"]}
    write(tmp_path / "pairs.tsv", SNLI | columns | {"label": THREE})
    assert len({read(tmp_path, split)["image_id"][0] for split in columns["split"]}) == 3


def test_a_header_whose_name_is_a_label_is_not_read_as_a_pair(tmp_path):
    write(tmp_path / "test.tsv", {"first": PREMISES, "second": HYPOTHESES, E: THREE})
    follow_remedy(tmp_path, "columns")
    assert texts(tmp_path) == [PREMISES, HYPOTHESES, THREE]


@pytest.mark.parametrize(
    "columns",
    [
        [PREMISES * 2, HYPOTHESES * 2, ["match", "mismatch"] * 3, BITS * 2],
        [PREMISES, ["keeper", "heron", "two cyclists"], THREE, ["1.jpg", "2.jpg", "3.jpg"]],
    ],
)
def test_no_column_is_guessed_where_another_could_be_meant(tmp_path, columns):
    write(tmp_path / "test.tsv", dict(enumerate(columns)), header=False)
    follow_remedy(tmp_path, "columns")
    assert texts(tmp_path) == columns[:3]
    (tmp_path / "dataset.yaml").write_text("columns: {premise: 0, hypothesis: 1, label: 2}")
    with pytest.raises(UserError, match="positions count from 1"):
        read(tmp_path)


def test_splits_are_found_in_a_table_without_a_header(tmp_path):
    columns = SNLI | {"label": THREE, "split": ["test", "train", "dev"]}
    write(tmp_path / "pairs.tsv", columns, header=False)
    assert [read(tmp_path, split)["label"][0] for split in columns["split"]] == THREE


def test_pairs_that_sorting_put_above_the_header_are_counted(tmp_path):
    write(tmp_path / "test.tsv", SNLI | {"label": THREE})
    header, *rows = (tmp_path / "test.tsv").read_text().splitlines()
    (tmp_path / "test.tsv").write_text("\n".join([*rows[:2], header, rows[2]]))
    assert "2 lines are skipped" in Dataset(tmp_path).split("test").notes[0]


def test_a_setting_is_found_whatever_its_files_case_and_its_accents_form(tmp_path):
    write(
        tmp_path / "test.tsv", {"premie\u0300re": PREMISES, "sentence2": HYPOTHESES, "gold": THREE}
    )
    (tmp_path / "Dataset.YAML").write_text("columns: {premise: première}", encoding="utf-8")
    assert texts(tmp_path) == [PREMISES, HYPOTHESES, THREE]


def test_a_partly_empty_image_column_names_the_remedy(tmp_path):
    write(tmp_path / "test.tsv", SNLI | {"label": THREE, "image_ID": ["", "1.jpg", ""]})
    with pytest.raises(UserError, match="images: false"):
        read(tmp_path)
    (tmp_path / "dataset.yaml").write_text("images: false")
    assert len(join(tmp_path, ["test"]).pairs["test"]) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("columns: " + "[" * 600 + "]" * 600, "nested too deeply"),
        ("columns: {label: a}\ncolumns: {image: b}", 'line 2: .*"columns" is set twice'),
        ("encoding: ansi", "such as windows-1251"),
    ],
    ids=["deep", "twice", "encoding"],
)
def test_a_faulty_dataset_yaml_is_refused(tmp_path, text, message):
    (tmp_path / "dataset.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        Dataset(tmp_path)
