"""ESIM's relatives against plain versions of their equations, one example at a time."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from model_builders import CPU, Rig, spec_of
from torch.nn.functional import cross_entropy, normalize
from torch.testing import assert_close

from gte.batching.trees import is_parsed, joins
from gte.layers.masked import Masked
from gte.models.decomposable_attention import IntraAttention
from gte.models.esim_tree import Forest

TREES = st.recursive(st.just("w"), lambda below: st.tuples(below, below), max_leaves=14)


def written(tree):
    return tree if isinstance(tree, str) else f"( {written(tree[0])} {written(tree[1])} )"


def nested(parse, tokens):
    nodes = list(tokens)
    for left, right, _ in joins(parse, len(tokens)):
        nodes.append((nodes[left], nodes[right]))
    return nodes[-1]


def height(tree):
    return 0 if isinstance(tree, str) else 1 + max(map(height, tree))


def random_tree(tokens, random):
    if len(tokens) == 1:
        return tokens[0]
    cut = random.integers(1, len(tokens))
    return random_tree(tokens[:cut], random), random_tree(tokens[cut:], random)


@given(TREES)
def test_a_parse_gives_its_own_tree(tree):
    parse = written(tree)
    leaves = parse.count("w")
    assert is_parsed(parse, leaves)
    assert nested(parse, "w" * leaves) == tree
    assert joins(parse, leaves)[:, 2].max(initial=0) == height(tree)


@pytest.mark.parametrize("parse", ["", "( ( a b ) c d e", ") a b c d e (", "( a b )"])
def test_a_sentence_without_a_usable_parse_gets_a_balanced_tree(parse):
    assert not is_parsed(parse, 5)
    assert nested(parse, "abcde") == ((("a", "b"), "c"), ("d", "e"))


def test_brackets_of_one_or_three_become_binary_and_depth_is_no_limit():
    assert nested("( ( a ) ( b c d ) ( ) )", "abcd") == ("a", (("b", "c"), "d"))
    assert joins("( " * 999 + "a " + "b ) " * 999, 1000)[-1].tolist() == [1997, 999, 999]


def recursive(lstm, tree, input_of, found):
    """Chen et al.'s equations 4 to 10. `found` gets each node's state, in post-order."""
    zero = torch.zeros(lstm.width), torch.zeros(lstm.width)
    below = (
        [zero] * 2 if isinstance(tree, str) else [recursive(lstm, t, input_of, found) for t in tree]
    )
    (h_left, c_left), (h_right, c_right) = below
    gates = lstm.own(input_of(tree, len(found))) + lstm.below(torch.cat([h_left, h_right]))
    i, o, u, f_left, f_right = gates.chunk(5)
    c = f_left.sigmoid() * c_left + f_right.sigmoid() * c_right + i.sigmoid() * u.tanh()
    found.append(o.sigmoid() * c.tanh())
    return found[-1], c


def plain_tree_esim(model, lexicon, trees):
    def states(lstm, tree, input_of):
        recursive(lstm, tree, input_of, found := [])
        return torch.stack(found)

    def word(node, _):
        leaf = isinstance(node, str)
        return model.words.table.weight[lexicon.rows([node])[0]] if leaf else model.no_word[0]

    p, h = (states(model.context, tree, word) for tree in trees)
    pooled = []
    for a, b, tree in ((p, h, trees[0]), (h, p, trees[1])):
        aligned = (a @ b.T).softmax(1) @ b
        m = model.enhance.linear(torch.cat([a, aligned, a - aligned, a * aligned], 1)).relu()
        v = states(model.composition, tree, lambda _, number, m=m: m[number])
        pooled += [v.mean(0), v.amax(0), v[-1]]
    return model.classify(torch.cat(pooled))


def test_tree_lstms_by_level_give_the_recursive_logits_and_gradients(tmp_path):
    rig, random = Rig(spec_of("esim_tree"), tmp_path), np.random.default_rng(0)
    rig.pairs.loc[3, "premise_tokens"] = rig.pairs.loc[2, "premise_tokens"]  # with another parse
    trees = {
        side: [random_tree(text.split(" "), random) for text in rig.pairs[f"{side}_tokens"]]
        for side in ("premise", "hypothesis")
    }
    model = rig.model()
    ours = model(
        rig.batch(**{f"{side}_tree": list(map(written, own)) for side, own in trees.items()})
    )
    pairs = zip(*trees.values(), strict=True)
    plain = torch.stack([plain_tree_esim(model, rig.blueprint.lexicon, pair) for pair in pairs])
    assert_close(ours, plain, atol=1e-5, rtol=1e-4)
    assert not torch.allclose(ours, model(rig.batch()), atol=1e-4)
    losses = (cross_entropy(logits, rig.gold) for logits in (ours, plain))
    gradients = (torch.autograd.grad(loss, [*model.parameters()]) for loss in losses)
    assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_a_tree_lstm_takes_one_step_for_each_level_and_counts_missing_parses(tmp_path):
    rig = Rig(spec_of("esim_tree"), tmp_path, count=3)
    texts = {"premise_tokens": ["a b c d e f g h", "a b c", "a"], "hypothesis_tokens": "a"}
    examples = rig.examples(**texts, premise_tree=["", "( a ( b c ) )", "a"], hypothesis_tree="a")
    assert (examples.unparsed, examples.distinct_sentences) == (1, 3)
    assert Forest.of(examples.batch(np.arange(3), CPU).premise).sizes == [12, 5, 3, 1]


@pytest.mark.parametrize("intra", [False, True])
def test_decomposable_attention_follows_its_equations(intra, tmp_path):
    rig = Rig(spec_of("decomposable_attention", intra_attention=intra), tmp_path)
    model, logits = rig.model(), []
    if intra:
        torch.nn.init.normal_(model.within.distance)

    def represented(text):
        vectors = model.words.table.weight[rig.blueprint.lexicon.rows(text.split(" "))]
        a = torch.cat([model.null[None], model.project(normalize(vectors, dim=1))])
        if not intra:
            return a
        places, keys = range(len(a)), model.within.keys(a)
        apart = torch.tensor([[max(-11, min(11, i - j)) + 11 for j in places] for i in places])
        return torch.cat([a, (keys @ keys.T + model.within.distance[apart]).softmax(1) @ a], 1)

    rig.pairs.loc[0, "premise_tokens"] = " ".join(["a", "dog", "runs"] * 5)
    for texts in rig.pairs[["premise_tokens", "hypothesis_tokens"]].to_numpy():
        a, b = map(represented, texts)
        e = model.attend(a) @ model.attend(b).T
        v1 = model.compare(torch.cat([a, e.softmax(1) @ b], 1)).sum(0)
        v2 = model.compare(torch.cat([b, e.softmax(0).T @ a], 1)).sum(0)
        logits.append(model.classify(model.aggregate(torch.cat([v1, v2]))))
    assert_close(model(rig.batch()), torch.stack(logits), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("name", "grounded"), [("v_esim", 1), ("v_esim_both", 2)])
def test_v_esim_is_esim_with_an_added_alignment(name, grounded, tmp_path):
    rig = Rig(spec_of(name), tmp_path / "visual")
    visual, blind, calls = rig.model(), Rig(spec_of("esim"), tmp_path / "blind").model(), []
    assert not blind.load_state_dict(visual.state_dict(), strict=False).missing_keys
    visual.ground.register_forward_hook(lambda _, given, out: calls.append(0) or 0 * out)
    assert_close(visual(rig.batch()), blind(rig.batch()))
    assert len(calls) == grounded


def test_what_all_cells_share_starts_as_nothing_for_v_esim(tmp_path):
    rig = Rig(spec_of("v_esim_hi"), tmp_path / "visual")
    cells = rig.model().look(rig.batch().images).values
    assert cells.std() > 0.1
    assert cells.atanh().mean((0, 1)).abs().max() < 1e-5
    twin = Rig(spec_of("v_esim_hi_blind"), tmp_path / "blind")
    assert twin.model().look(twin.batch().images).values.abs().max() < 1e-5


def test_intra_attention_over_a_long_sentence_has_one_gradient_on_several_threads():
    torch.manual_seed(0)
    layer, words = IntraAttention(4, dropout=0), Masked.full(torch.randn(1, 400, 4))

    def gradient():
        return torch.autograd.grad(layer(words).values.square().sum(), layer.distance)[0]

    threads = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        first, *others = (gradient() for _ in range(20))
    finally:
        torch.set_num_threads(threads)
    assert first.any()
    assert all(torch.equal(first, other) for other in others)
