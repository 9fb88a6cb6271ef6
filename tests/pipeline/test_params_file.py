"""params.yaml as `-S` changes it, and as `gte init` carries it over from earlier releases."""

import difflib
import shutil
from pathlib import Path

import pytest
import yaml
from dvc.utils.hydra import apply_overrides
from source_imports import ROOT

from gte.core.params import Params, read_yaml
from gte.pipeline import project
from gte.pipeline.validation import validate

RELEASED = ROOT / "tests/released"
HIDING = ["settings.bimpm.laptop.image_dropout", "settings.esim.laptop.image_dropout"]
ESIM_RATE = "settings.esim.laptop.learning_rate"


def flat(values, prefix=""):
    leaves = {}
    for key, value in values.items():
        name = f"{prefix}{key}"
        leaves |= flat(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return leaves


def changed_lines(file, setting):
    before = file.read_text().splitlines()
    apply_overrides(file, [setting])
    difference = difflib.unified_diff(before, file.read_text().splitlines(), n=0)
    return [line[0] for line in difference if line[0] in "+-"][2:]


@pytest.mark.parametrize(
    "setting",
    [
        "model=esim",
        "preset=laptop",
        "settings.esim.quick.dropout=0.3",
        "settings.esim.laptop.image_dropout=0.5",
        "models.esim.enabled=false",
        "presets.paper.features.weights=vgg16.safetensors",
    ],
)
def test_an_experiment_changes_one_line(tmp_path, setting):
    file = Path(shutil.copy(ROOT / "params.yaml", tmp_path))
    assert changed_lines(file, setting) == ["-", "+"]


def test_a_small_number_is_still_a_number_once_dvc_has_written_it(tmp_path):
    file = Path(shutil.copy(ROOT / "params.yaml", tmp_path))
    apply_overrides(file, ["settings.esim.quick.learning_rate=0.00001"])
    assert Params.read(file).get("settings", "esim", "quick", "learning_rate") == 1e-5


def test_no_preset_hides_training_images(params):
    assert {value for key, value in flat(params.values).items() if "image_dropout" in key} == {0}


@pytest.fixture
def old_project(tmp_path, monkeypatch):
    def make(release):
        shutil.copy(RELEASED / "0.2/project.json", tmp_path / project.MARKER)
        (tmp_path / "data/demo").mkdir(parents=True)
        monkeypatch.chdir(tmp_path)
        return Path(shutil.copy(RELEASED / release / "params.yaml", tmp_path))

    return make


@pytest.mark.parametrize("release", ["0.1", "0.2", "0.3"])
def test_init_carries_over_every_value_of_an_earlier_release(gte, old_project, release):
    file = old_project(release)
    text, before = file.read_text(), flat(yaml.safe_load(file.read_text()))
    assert "Run `gte init .`" in gte.error("run")
    notes = " ".join(gte.json("init", ".")["notes"])

    expected = {"only": None, "threads": 1}
    expected |= {key: value for key, value in before.items() if not key.endswith(".layers")}
    expected |= {key: 0 for key in HIDING if key in before}
    expected |= {ESIM_RATE: 0.001} if release == "0.3" else {}
    assert flat(Params.read().values) == expected
    assert [key in notes for key in (*HIDING, ESIM_RATE)] == [release == "0.3"] * 3
    assert [kept.read_text() for kept in Path().glob("params-*.old")] == [text]
    validate(Params.read())
    assert changed_lines(file, "model=esim") == ["-", "+"]


@pytest.mark.parametrize("after_an_experiment", [False, True])
def test_init_keeps_the_owners_values_and_models(gte, old_project, after_an_experiment):
    file = old_project("0.3")
    own = "  wide: &wide {<<: *blind, arch: esim, settings: {width: 7}}\n  wider: *wide\n"
    text = file.read_text().replace("  esim: {<<", own + "  esim: {<<")
    text = text.replace("width: 100, image_dropout: 0.8", "width: 100, image_dropout: 0.5")
    file.write_text(text.replace("max_words: null", "max_words: 99"))  # a shared default
    if after_an_experiment:
        apply_overrides(file, ["model=wide"])
    order = list(read_yaml(file)["models"])
    assert HIDING[1] not in " ".join(gte.json("init", ".")["notes"])

    apply_overrides(file, ["models.wider.settings.width=9", f"{HIDING[0]}=0.8"])
    assert gte.json("init", ".")["notes"] == []
    params = Params.read()
    values = flat(params.values)
    assert [values[key] for key in HIDING] == [0.8, 0.5]
    assert [values[f"models.{name}.settings.width"] for name in ("wide", "wider")] == [7, 9]
    assert values["settings.vqa.laptop.max_words"] == 99
    assert list(params.get("models")) == order


def test_in_a_checkout_init_changes_only_the_settings(gte, tmp_path):
    (tmp_path / "src/gte").mkdir(parents=True)
    file = Path(shutil.copy(RELEASED / "0.1/params.yaml", tmp_path))
    assert gte("init", tmp_path) == 0
    assert Params.read(file).get("threads") == 1
    assert {path.suffix for path in tmp_path.iterdir() if path.name != "src"} == {".yaml", ".old"}
