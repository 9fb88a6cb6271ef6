"""What every model in params.yaml must do."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from model_builders import ALONE, CPU, MODELS, Rig, spec_of
from torch.nn.functional import cross_entropy, pad
from torch.testing import assert_close

from gte.training.loop import Trainer
from gte.training.optimiser import Optimiser
from gte.training.saved import Blueprint

ATTENDING = ("fuse.joint", "fuse.score")  # A constant image has one region, so there is no choice.


@pytest.fixture(params=MODELS)
def name(request):
    return request.param


@pytest.fixture
def rig(name, tmp_path):
    return Rig(spec_of(name), tmp_path)


def test_it_can_overfit_a_small_batch(rig):
    model, batch, gold = rig.model().train(), rig.batch(), rig.gold
    optimiser = Optimiser(model, 0.01, None)
    for _ in range(200):
        loss = cross_entropy(model(batch), gold)
        if loss < 0.05:
            break
        optimiser.step(loss)
    assert model.eval()(batch).argmax(1).tolist() == gold.tolist()


def test_it_learns_two_classes(rig):
    rig.blueprint = replace(rig.blueprint, labels=("0", "1"))
    rig.pairs["label"] = ["0", "1", "1"] * 3
    test_it_can_overfit_a_small_batch(rig)
    assert rig.model()(rig.batch()).shape == (9, 2)


def test_every_parameter_gets_a_gradient(rig):
    model = rig.model(train_embeddings=True).train()
    cross_entropy(model(rig.batch()), rig.gold).backward()
    for parameter, weight in model.named_parameters():
        if rig.blueprint.spec.settings.constant_image and parameter.startswith(ATTENDING):
            continue
        assert weight.grad is not None, parameter
        assert 0 < weight.grad.to_dense().abs().sum() < torch.inf, parameter


def test_batch_mates_never_change_a_prediction(rig):
    model = rig.model()
    alone = torch.cat([model(rig.batch([row])) for row in range(len(rig.pairs))])
    assert_close(model(rig.batch()), alone, atol=1e-5, rtol=1e-4)


def test_a_text_that_is_shown_with_many_images_gets_each_ones_own_prediction(rig):
    texts = {
        side: rig.pairs[side].tolist()[3:6] * 3 for side in ("premise_tokens", "hypothesis_tokens")
    }
    model, examples = rig.model(), rig.examples(**texts)
    alone = torch.cat([model(examples.batch(np.array([row]), CPU)) for row in range(9)])
    assert_close(model(examples.batch(np.arange(9), CPU)), alone, atol=1e-5, rtol=1e-4)


def test_padding_never_changes_a_prediction(rig):
    def padded(sentences):
        # Real words past the end would show at once in any layer that forgot the mask.
        words, spelled_as = (
            pad(x, (0, 5), value=2) for x in (sentences.words, sentences.spelled_as)
        )
        spellings = pad(sentences.spellings, (0, 3))
        if embedded := sentences.embedded:
            embedded = replace(embedded, token_of=pad(embedded.token_of, (0, 5), value=2))
        longer = {"words": words, "spelled_as": spelled_as, "spellings": spellings}
        return replace(sentences, **longer, embedded=embedded)

    model, batch = rig.model(), rig.batch()
    longer = replace(batch, premise=padded(batch.premise), hypothesis=padded(batch.hypothesis))
    assert_close(model(longer), model(batch), atol=1e-5, rtol=1e-4)


def test_saving_and_loading_keep_the_logits(rig, tmp_path):
    model = rig.model()
    rig.blueprint.save(tmp_path / "model", {0: model.state_dict()}, own_files=model.files)
    blueprint = Blueprint.read(tmp_path / "model")
    assert blueprint == rig.blueprint
    assert torch.equal(blueprint.load(tmp_path / "model", 0)(rig.batch()), model(rig.batch()))


@pytest.mark.parametrize("column", ["image_id", "premise_tokens", "hypothesis_tokens"])
def test_it_reads_the_inputs_that_its_name_promises_and_no_others(rig, name, column):
    blind = name.endswith(("_h", "_text", "_blind"))
    reads = {
        "image_id": name.startswith(("v_", "vqa", "siglip")) and not blind,
        "premise_tokens": not name.endswith(("_h", "_hi", "_hi_blind")),
        "hypothesis_tokens": True,
    }
    model = rig.model()
    for weight in model.parameters():  # An image's branch may start at zero.
        if not weight.any():
            torch.nn.init.normal_(weight)
    swapped = rig.batch(**{column: rig.pairs[column].tolist()[::-1]})
    assert torch.equal(model(swapped), model(rig.batch())) != reads[column]


def test_the_same_seed_gives_the_same_predictions(rig, tmp_path):
    settings = rig.blueprint.spec.settings.model_copy(update={"epochs": 1, "batch_size": 4})
    trainer = Trainer(settings, rig.examples(), rig.examples(), ALONE)

    def logits(seed, file):
        model = rig.model(dropout=0.3)
        torch.seed()
        trainer.fit(model, seed, tmp_path / file, "model")
        return model(rig.batch())

    first = logits(0, "first")
    assert torch.equal(logits(0, "again"), first)
    assert not torch.equal(logits(1, "other"), first)


def test_a_training_step_at_the_published_size_lowers_the_loss(name, tmp_path):
    spec = spec_of(name, "paper")
    shapes = {"vector": (4096,), "grid": (49, 512), "regions": (36, 2048), "siglip/images": (768,)}
    rig = Rig(spec, tmp_path, count=3, shapes=shapes, vector_width=300)
    model, batch = rig.model(dropout=0, input_dropout=0).train(), rig.batch()
    before = cross_entropy(model(batch), rig.gold)
    Optimiser(model, spec.settings.learning_rate / 100, spec.settings.clip_norm).step(before)
    assert cross_entropy(model(batch), rig.gold) < before
