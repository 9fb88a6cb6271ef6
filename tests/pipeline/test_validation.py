import pytest
from model_builders import spec_of

from gte.core.errors import UserError
from gte.core.params import Params
from gte.pipeline.validation import validate


@pytest.mark.parametrize("preset", ["quick", "laptop", "paper"])
def test_each_preset_is_valid(params, preset):
    params.values["preset"] = preset
    assert validate(params) is None


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("model", "nope", r'unknown model "nope".*\nUse one of: lstm_h, lstm, .*esim'),
        ("preset", "huge", "Use one of: quick, laptop, paper"),
        ("dataset", "nope", "Use one of: .*demo"),
        ("dataset", "published", "cannot name a dataset"),
        ("device", "tpu", "Use one of: auto, cpu"),
        ("modle", "esim", 'unknown setting "modle". Did you mean "model"'),
        ("settings.esim.{}.widht", 3, r"(?s)unknown setting .*widht.*are: .*width"),
        ("settings.esim.{}.dropout", 1.5, "dropout is 1.5"),
        ("settings.bimpm.{}.aggregation", "mean", "'last', 'max' or 'released'"),
        ("presets.{}.seeds", [1, 1], "different whole numbers"),
        ("presets.{}.regions.boxes", "all", "'detected' or 'fixed'"),
        ("presets.{}.features.network", "timm/resnet5O", "unknown network"),
        ("presets.{}.features.weights", "absent", "no model.safetensors"),
        ("presets.{}.regions.network", "timm/detect", "need a DETR|unknown network"),
        ("wordnet", True, "no data.noun"),
        ("precision", "half", "Use one of: auto, float32"),
        ("models.esim.arch", "bert", "Use one of: bimpm, cross_encoder, decomposable_attention, "),
        ("models.esim.grounding", "h", "Use one of: none"),
        ("models.esim.enabled", "no", "write true, false, or a list"),
        ("models.esim.enabled", ["labtop"], 'models.esim.enabled "labtop"'),
        ("models.v_bimpm.enabled", False, "-S models.v_bimpm.enabled=true -S model=v_bimpm"),
        ("models.him.settings", None, "members is missing"),
        ("models.him.settings.members", ["esim", "v_esim"], "must be models with its grounding"),
        ("models.him.settings.members", ["esim", "esim"], "a member twice"),
        ("models.him.features", "none", "Set its features to trained/none"),
        ("presets.{}.siglip.network", "openai/clip", "unknown network"),
        ("settings.esim.{}.seeds", [1, 1], "seeds of .* repeat|differ in seeds"),
        ("only", ["v_esin"], 'under only "v_esin". Did you mean "v_esim"'),
        ("threads", 0, "a whole number from 1"),
        ("settings.esim.quik", {"dropout": 0.3}, 'Did you mean "quick"'),
        ("presets.labtop", {"seeds": [1]}, 'Did you mean "laptop"'),
        ("presets.{}.audit.swap", 3, 'Did you mean "swaps"'),
        ("models.vqa.features", "grid", "Set its features to regions"),
        ("models.a; b", {}, "cannot name a model"),
    ],
)
def test_a_wrong_setting_gets_a_message_with_the_valid_ones(params, key, value, message):
    *parents, last = key.format("quick").split(".")
    params.get(*parents)[last] = value
    with pytest.raises(UserError, match=message):
        validate(params)


def test_a_learning_rate_that_yaml_reads_as_text_is_a_number():
    assert spec_of("esim", learning_rate="1e-5").settings.learning_rate == 1e-5


def test_settings_that_are_nested_too_deeply_get_a_message(tmp_path):
    (tmp_path / "params.yaml").write_text("models: " + "[" * 1000 + "]" * 1000)
    with pytest.raises(UserError, match="nested too deeply"):
        Params.read(tmp_path / "params.yaml")


@pytest.mark.parametrize("weights", ["absent", __file__])
def test_a_running_transformers_weights_must_be_a_folder(params, weights):
    params.get("settings", "cross_encoder", "quick")["weights"] = weights
    validate(params)
    params.values["only"] = ["cross_encoder"]
    with pytest.raises(UserError, match="are not a folder"):
        validate(params)
