"""A visual model is compared only with a model that differs from it by the image alone."""

import yaml
from source_imports import ROOT

from gte.scoring.twins import blind_twins, shuffled_controls

ENTRIES = yaml.safe_load((ROOT / "params.yaml").read_text())["models"]


def with_settings(name, **settings):
    return ENTRIES[name] | {"settings": ENTRIES[name].get("settings", {}) | settings}


def test_every_model_that_reads_image_features_has_its_twin():
    twins = blind_twins(ENTRIES)
    assert twins == {
        **dict.fromkeys(["v_lstm", "v_lstm_both"], "lstm"),
        "v_lstm_hi": "lstm_h",
        **{name: f"{name}_blind" for name in ("vqa", "vqa_both", "vqa_hi")},
        **dict.fromkeys(["v_bimpm", "v_bimpm_shuffled"], "v_bimpm_blind"),
        "v_bimpm_both": "bimpm",
        "v_bimpm_hi": "v_bimpm_hi_blind",
        **dict.fromkeys(["v_esim", "v_esim_both"], "esim"),
        "v_esim_hi": "v_esim_hi_blind",
        "siglip": "siglip_text",
        "siglip_hi": "siglip_h",
        "siglip_esim": "siglip_esim_text",
        "v_cross_encoder": "cross_encoder",
        "v_cross_encoder_hi": "cross_encoder_h",
    }
    assert set(twins) == {name for name, entry in ENTRIES.items() if entry["foils"] != "none"}


def test_no_other_model_takes_the_place_of_a_missing_twin():
    entries = {name: entry for name, entry in ENTRIES.items() if not name.endswith("_blind")}
    kept = {name: twin for name, twin in blind_twins(ENTRIES).items() if twin in entries}
    assert blind_twins(entries) == kept


def test_a_model_with_settings_of_its_own_needs_a_twin_with_the_same():
    entries = ENTRIES | {"v_esim": with_settings("v_esim", width=7)}
    assert "v_esim" not in blind_twins(entries)
    entries["narrow"] = with_settings("esim", width=7)
    assert blind_twins(entries)["v_esim"] == "narrow"


def test_seeds_and_a_switch_that_is_off_make_no_difference():
    entries = ENTRIES | {"v_esim": with_settings("v_esim", seeds=[4], constant_image=False)}
    assert blind_twins(entries)["v_esim"] == "esim"


def test_a_constant_image_is_preferred_to_a_blind_form():
    entries = ENTRIES | {"constant": with_settings("v_lstm", constant_image=True)}
    twins = blind_twins(entries)
    assert (twins["v_lstm"], twins["v_lstm_both"]) == ("constant", "lstm")


def test_a_shuffled_control_serves_only_the_model_with_its_settings():
    entries = ENTRIES | {"tuned": with_settings("v_bimpm", epochs=1)}
    assert shuffled_controls(entries) == {"v_bimpm": "v_bimpm_shuffled"}
