"""From `gte export` to a report without pictures or models, on a small synthetic dataset."""

import gzip
import json
import re
import shutil

import pandas as pd
import pytest
from projects import Project

pytestmark = pytest.mark.slow
OUT = "published/ours/demo"


@pytest.fixture(scope="module")
def finished(tmp_path_factory, resnet_weights):
    project = Project(tmp_path_factory.mktemp("export"))
    project.shrink(resnet_weights, ["v_lstm", "lstm", "lstm_h"], epochs=2)
    pictures = project.folder / "data/demo/flickr30k-images"
    for split in (
        "train",
        "test",
    ):  # A report must know copies for one picture without seeing them.
        shutil.copy(pictures / f"{split}0000.jpg", pictures / f"{split}0001.jpg")
    project.run("gte", "export", "v_lstm")
    project.run("gte", "export")
    project.run("gte", "run", "tables")
    (project.folder / "published/params.yaml").write_text("{wordnet: , ours: {demo: ../data/demo}}")
    project.commit()
    return project


@pytest.fixture
def clone(finished, tmp_path, monkeypatch):
    """It has no build/, and no cache."""
    project = finished.clone(tmp_path / "clone")
    monkeypatch.chdir(project.folder)
    return project


def rebuild(project, status=0):
    shutil.rmtree(project.folder / "reports/demo")
    for picture in (project.folder / "data/demo").rglob("*.jpg"):
        picture.unlink()
    inside = Project.at(project.folder / "published")
    return inside.run("python", "../stages/exported.py", "demo", status=status)


def test_the_report_is_the_pipelines_byte_for_byte(clone, finished):
    rebuild(clone)
    changed = clone.run("git", "status", "--porcelain", "reports")
    assert changed == " M reports/demo/run.json\n"  # It names a commit.
    runs = [one.read_json("reports/demo/run.json") for one in (clone, finished)]
    del runs[1]["preset_settings"]["seeds"]  # Exported models need not share theirs.
    own = ("commit", "uncommitted_code", "made_with")
    assert runs[0] == runs[1] | {key: runs[0][key] for key in own}


def test_without_the_training_file_only_the_audit_of_the_data_is_missing(clone):
    (clone.folder / "data/demo/snli_1.0_train.jsonl.gz").unlink()
    rebuild(clone)
    assert "is left out" in (clone.folder / "reports/demo/README.md").read_text()
    changed = clone.run("git", "diff", "--name-only", "reports").split()
    assert {name.rpartition("/")[2].partition(".")[0] for name in changed} == {
        *("README", "run", "blind_models", "giveaway_words", "shared_inputs")
    }


def test_without_gold_labels_the_committed_report_stays(clone):
    for file in (clone.folder / "data/demo").glob("snli_*"):
        file.unlink()
    inside = Project.at(clone.folder / "published")
    inside.run("python", "../stages/exported.py", "demo")
    assert "has no gold labels, so reports/demo stays as it is" in inside.messages
    assert clone.run("git", "status", "--porcelain", "reports") == ""


def test_another_gold_label_is_refused(clone):
    file = clone.folder / "data/demo/snli_1.0_dev.jsonl.gz"
    text = gzip.decompress(file.read_bytes())
    file.write_bytes(gzip.compress(text.replace(b'"neutral"', b'"entailment"')))
    assert "its dev pairs, or their labels, are not those" in rebuild(clone, status=2)


def test_the_answers_are_exact_and_the_probabilities_close(finished, gte):
    whole, small = (
        finished.folder / folder / "predictions/v_lstm.parquet" for folder in ("build/demo", OUT)
    )
    pd.testing.assert_frame_equal(
        pd.read_parquet(small), pd.read_parquet(whole), rtol=5e-4, atol=1e-7
    )
    data = finished.folder / "data/demo"
    scores = [gte.json("score", file, "--data", data) for file in (whole, small)]
    assert scores[0]["overall"] == scores[1]["overall"]


def test_a_fresh_clone_trains_only_what_was_not_exported(clone):
    assert json.loads(clone.run("gte", "export", "--json"))["exported"] == []
    assert not (clone.folder / "build/demo/models").exists()
    params = clone.read_params()
    params["presets"]["quick"]["seeds"] = [3, 1, 4]
    clone.write_params(params)
    (clone.folder / OUT / "predictions/lstm_h.parquet").unlink()
    assert json.loads(clone.run("gte", "export", "--json"))["exported"] == ["lstm_h"]
    assert set(pd.read_parquet(f"{OUT}/predictions/lstm_h.parquet")["seed"]) == {1, 3, 4}
    assert list(clone.read_json(f"{OUT}/plan/study.json")["models"]) == list(params["models"])


def test_a_split_with_other_pairs_is_refused_before_anything_is_written(clone):
    origin = clone.read_json(f"{OUT}/export.json")
    clone.edit(f"{OUT}/export.json", origin["gold"]["hard"], "derived elsewhere")
    (missing := clone.folder / OUT / "predictions/lstm_h.parquet").unlink()
    assert "other pairs in a split" in clone.run("gte", "export", status=2)
    assert not missing.exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "kind"),
    [
        ("params.yaml", "swaps: 5", "swaps: 3", "settings under presets.quick.audit"),
        ("data/demo/dataset.yaml", None, "premises: true", "data"),
    ],
)
def test_models_of_another_study_are_not_mixed_in(clone, file, old, new, kind):
    if old:
        clone.edit(file, old, new)
    else:
        (clone.folder / file).write_text(new)
    assert f"made with other {kind}." in clone.run("gte", "export", "lstm", status=2)
    assert clone.run("git", "status", "--porcelain", "published") == ""


def test_models_from_other_code_and_settings_share_a_folder_if_each_matches_its_twin(clone):
    clone.edit("src/gte/layers/fusion.py")
    clone.edit("params.yaml", "epochs: 2", "epochs: 1")
    (clone.folder / OUT / "predictions/lstm.parquet").unlink()
    refusal = clone.run("gte", "export", "lstm", status=2)
    assert "settings.lstm.quick.epochs (2, not 1); the code in layers." in refusal
    assert "predictions/v_lstm.parquet and export both" in refusal

    (clone.folder / OUT / "predictions/v_lstm.parquet").unlink()
    assert "It keeps lstm_h from other code or settings" in clone.run("gte", "export")
    rebuild(clone)
    made_with = clone.read_json("reports/demo/run.json")["made_with"]
    epochs = {m: own["settings"]["settings.lstm.quick"]["epochs"] for m, own in made_with.items()}
    assert epochs == {"v_lstm": 1, "lstm": 1, "lstm_h": 2}
    assert [name for name, own in made_with.items() if own["networks"]] == ["v_lstm"]
    page = (clone.folder / "reports/demo/README.md").read_text().replace("\\", "")
    assert re.search(r"lstm_h: made with code version \w+; \S+epochs \(2, not 1\)", page)


def test_a_blind_models_export_leaves_the_newest_network_as_the_studys(clone):
    """The folder's last model was made with an older one."""
    plan = clone.read_json(f"{OUT}/plan/study.json")
    plan["run"]["made_with"]["v_lstm"]["networks"]["vector"]["weights_sha256"] = "older"
    (clone.folder / OUT / "plan/study.json").write_text(json.dumps(plan))
    newest = clone.read_json(f"{OUT}/export.json")["networks"]
    (clone.folder / OUT / "predictions/lstm_h.parquet").unlink()
    clone.run("gte", "export")
    assert clone.read_json(f"{OUT}/export.json")["networks"] == newest
