"""The paper preset against the published settings, and each model's wiring against its formula."""

import pytest
import torch
from model_builders import Rig, spec_of
from torch.testing import assert_close

LSTM = {"width": 512, "dropout": 0.5, "batch_size": 256, "learning_rate": 0.001, "patience": 3}
LSTM |= {"lowercase": False, "max_words": 300_000, "train_embeddings": True, "clip_norm": None}
BIMPM = {"character_inputs": 20, "character_width": 100, "context_width": 100, "perspectives": 10}
BIMPM |= {"aggregation": "released", "dropout": 0.1, "batch_size": 180}
BIMPM |= {"epochs": 10, "clip_norm": 50, "lowercase": True, "train_embeddings": False}
ESIM = {"width": 300, "dropout": 0.5, "learning_rate": 0.0004, "batch_size": 32, "clip_norm": 10}
ESIM |= {"halve_on_plateau": True, "train_embeddings": True}


@pytest.mark.parametrize(
    ("name", "published"), [("v_lstm", LSTM), ("vqa", LSTM), ("v_bimpm", BIMPM), ("esim", ESIM)]
)
def test_the_paper_preset_holds_the_published_settings(name, published):
    assert spec_of(name, "paper").settings.model_dump(include=set(published)) == published


@pytest.mark.parametrize("family", ["v_lstm", "vqa"])
@pytest.mark.parametrize("suffix", ["", "_both", "_hi"])
def test_the_grounding_decides_which_sentences_meet_the_image(family, suffix, tmp_path):
    rig = Rig(spec_of(family + suffix), tmp_path)
    model, batch = rig.model(), rig.batch()
    p, h = model.encode(batch.premise), model.encode(batch.hypothesis)
    f_p, f_h = (model.fuse([sentence], batch.images)[0] for sentence in (p, h))
    z = {"": [p, f_h], "_both": [f_p, f_h], "_hi": [f_h]}[suffix]
    assert_close(model(batch), model.classify(torch.cat(z, dim=1)))


@pytest.mark.parametrize(
    ("name", "premise_stream", "partners"),
    [
        ("bimpm", True, {"hypothesis": 1, "premise": 1}),
        ("v_bimpm", True, {"hypothesis": 2, "premise": 1, "image": 1}),
        ("v_bimpm", False, {"hypothesis": 2, "image": 1}),
        ("v_bimpm_both", True, {"hypothesis": 2, "premise": 2, "image": 2}),
        ("v_bimpm_hi", True, {"hypothesis": 1, "image": 1}),
    ],
)
def test_in_the_papers_form_a_stream_has_four_matchings_in_two_directions_for_each_partner(
    name, premise_stream, partners, tmp_path
):
    spec = spec_of(name, perspectives=10, aggregation="last", premise_stream=premise_stream)
    rig = Rig(spec, tmp_path)
    model = rig.model()
    widths = {stream: lstm.onward.lstm.input_size for stream, lstm in model.aggregators.items()}
    assert widths == {stream: 80 * count for stream, count in partners.items()}
    assert_close(model(rig.batch())[:1], model(rig.batch([0])))


def test_max_aggregation_differs_from_last_states_and_ignores_padding(tmp_path):
    rig = Rig(spec_of("v_bimpm"), tmp_path)
    pooled = rig.model(aggregation="max")
    assert not torch.allclose(pooled(rig.batch()), rig.model(aggregation="last")(rig.batch()))
    assert_close(pooled(rig.batch())[:1], pooled(rig.batch([0])))
