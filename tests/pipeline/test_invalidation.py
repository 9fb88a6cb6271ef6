"""What DVC itself would retrain after an edit. The outputs are stand-ins; nothing is trained."""

import json

import pytest
from dvc.repo import Repo
from projects import Project

BIMPMS = {"bimpm", "v_bimpm"}
MODELS = BIMPMS | {"lstm", "vqa_hi", "esim", "esim_tree"}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    params = project.read_params() | {"dataset": "demo", "data_root": "data", "preset": "quick"}
    params["models"] = {name: params["models"][name] for name in sorted(MODELS)}
    project.write_params(params)
    with Repo(str(project.folder)) as repo:
        names = [f"build/demo/pairs/{split}.parquet" for split in ("train", "dev")] + [
            "data/demo/x"
        ]
        for name in [*names, *(out.fs_path for out in repo.index.outs)]:
            if not (file := project.folder / name).exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(name)
    project.run("dvc", "commit", "--force")
    project.commit()
    return project


@pytest.fixture
def project(committed):
    committed.restore()
    return committed


def retrained(project):
    status = json.loads(project.run("dvc", "status", "--json"))
    return {stage.removeprefix("train@") for stage in status if stage.startswith("train@")}


@pytest.mark.parametrize(
    ("file", "models"),
    [
        ("models/esim.py", {"esim"}),
        ("models/esim_tree.py", {"esim_tree"}),
        ("layers/matching.py", BIMPMS),
        ("layers/encoders.py", MODELS),
        ("report/render.py", set()),
    ],
)
def test_an_edit_retrains_exactly_the_models_that_use_the_file(project, file, models):
    project.edit(f"src/gte/{file}")
    assert retrained(project) == models


def test_an_edit_to_the_rest_of_the_training_code_reaches_every_model_through_a_checksum(project):
    project.run("dvc", "repro", "--force", "code_train")
    before = (stamp := project.folder / "build/code/train.txt").read_text()
    project.edit("src/gte/data/examples.py")
    project.run("dvc", "repro", "code_train")
    try:
        assert stamp.read_text() != before
        assert retrained(project) == MODELS
    finally:
        project.restore()
        project.run("dvc", "checkout", "--force", "code_train")


def test_a_setting_retrains_exactly_the_models_that_use_it(project):
    params = project.read_params()
    params["settings"]["bimpm"]["quick"]["epochs"] += 1
    params["settings"]["esim"]["paper"]["epochs"] += 1
    params["models"]["vqa_hi"]["settings"] = {"dropout": 0.3}
    params["models"]["another"] = params["models"]["lstm"].copy()
    project.write_params(params)
    assert retrained(project) == BIMPMS | {"vqa_hi", "another"}
