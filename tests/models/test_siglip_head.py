"""What the head on SigLIP is told, against NumPy and scikit-learn."""

import numpy as np
import pytest
from model_builders import Rig, spec_of
from sklearn.metrics.pairwise import paired_cosine_distances
from sklearn.preprocessing import normalize, scale


def test_the_signals_are_the_standardised_matches(tmp_path):
    rig = Rig(spec_of("siglip"), tmp_path)
    model, batch = rig.model(), rig.batch()
    sides = batch.premise.embedded, batch.hypothesis.embedded
    p, h = (normalize(side.sentences[side.sentence_of].numpy()) for side in sides)
    i = normalize(batch.images.per_pair().numpy())
    text, image = np.concatenate([p, h]).mean(0), i.mean(0)

    def cos(a, b):
        return 1 - paired_cosine_distances(a, b)

    expected = [cos(p, h), cos(p - text, h - text), i @ text]
    for s in (p, h):
        expected += [cos(s, i), cos(s - text, i - image), s @ image]
    expected.append(cos(h - p, i - image))
    found = model.standard(model.signals(model.vectors(batch), batch))
    assert np.allclose(found, scale(np.stack(expected, 1).astype(float)), atol=1e-4)


@pytest.mark.parametrize("preset", ["quick", "laptop", "paper"])
@pytest.mark.parametrize(
    ("visual", "blind"),
    [("siglip", "siglip_text"), ("siglip_hi", "siglip_h"), ("siglip_esim", "siglip_esim_text")],
)
def test_a_twin_lacks_the_matches_and_nothing_else(visual, blind, preset, tmp_path):
    specs = spec_of(visual, preset), spec_of(blind, preset)
    assert specs[0].settings == specs[1].settings
    models = (Rig(spec, tmp_path / spec.grounding).model() for spec in specs)
    own, twins = ({(name, w.shape) for name, w in one.named_parameters()} for one in models)
    assert {name for name, _ in own ^ twins} == {"matches.weight"}


def test_a_tokens_row_is_the_one_stored_for_it(tmp_path):
    rig = Rig(spec_of("siglip_esim"), tmp_path)
    texts = ["a dog", "cat", "a dog"] * 3
    examples = rig.examples(premise_tokens=texts)
    store, found = examples._embeddings.store, rig.batch(premise_tokens=texts).premise.embedded
    for row, text in enumerate(texts):
        length, first = len(text.split()), store.row_of[text]
        assert np.array_equal(found.sentences[found.sentence_of[row]], store.array[first])
        tokens = found.tokens[found.token_of[row, :length]]
        assert np.array_equal(tokens, store.array[first + 1 : first + 1 + length])
