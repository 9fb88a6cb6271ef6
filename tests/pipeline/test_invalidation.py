"""What DVC itself would retrain after an edit. The outputs are stand-ins; nothing is trained."""

import json

import pytest
from dvc.repo import Repo
from model_builders import MODELS
from projects import Project

BIMPMS = {"bimpm", "v_bimpm", "v_bimpm_both", "v_bimpm_hi"}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    params = project.read_params() | {"dataset": "demo", "data_root": "data", "preset": "quick"}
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
        ("layers/matching.py", BIMPMS),
        ("layers/encoders.py", set(MODELS)),
        ("report/render.py", set()),
    ],
)
def test_an_edit_retrains_exactly_the_models_that_use_the_file(project, file, models):
    project.edit(f"src/gte/{file}")
    assert retrained(project) == models


def test_a_setting_retrains_exactly_the_models_that_use_it(project):
    params = project.read_params()
    params["settings"]["bimpm"]["quick"]["epochs"] += 1
    params["settings"]["esim"]["paper"]["epochs"] += 1
    params["models"]["vqa_hi"]["settings"] = {"dropout": 0.3}
    params["models"]["another"] = params["models"]["lstm"].copy()
    project.write_params(params)
    assert retrained(project) == BIMPMS | {"vqa_hi", "another"}
