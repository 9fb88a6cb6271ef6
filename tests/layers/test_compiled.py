import pytest
import torch
from model_builders import Rig, spec_of
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from gte.layers import compiled


@pytest.mark.slow  # Tracing with symbolic lengths takes seconds for each graph.
@pytest.mark.parametrize(
    ("name", "aggregation", "most"), [("v_bimpm", "released", 4), ("bimpm", "last", 2)]
)
def test_each_kind_of_matching_has_graphs_for_all_lengths_with_the_same_results(
    name, aggregation, most, tmp_path
):
    rig, graphs = Rig(spec_of(name, aggregation=aggregation), tmp_path), []
    models = rig.model().train(), rig.model().train()
    compiled.compile_matching(
        models[1], backend=lambda graph, _: graphs.append(graph) or graph.forward, fullgraph=True
    )
    for rows in (range(9), [1, 2, 3], [4, 5, 6, 7], [2, 5], [0, 1], [3, 8], [2, 3, 4, 5, 6]):
        batch, found = rig.batch(list(rows)), []
        for model in models:
            loss = cross_entropy(logits := model(batch), batch.labels)
            found.append([logits, *torch.autograd.grad(loss, list(model.parameters()))])
        assert_close(found[1], found[0])
    with torch.no_grad():
        assert_close(models[1](batch), models[0](batch))
    assert 0 < len(graphs) <= most  # Max-pooling has one for each side that can be the shorter.
    assert list(models[1].state_dict()) == list(models[0].state_dict())


@pytest.mark.parametrize(
    ("device", "asked", "expected"), [("cuda", "1", True), ("cuda", "", False), ("cpu", "1", False)]
)
def test_it_compiles_only_for_cuda_and_when_asked(device, asked, expected, monkeypatch):
    calls = []
    monkeypatch.setenv("GTE_COMPILE", asked)
    monkeypatch.setattr(compiled, "compile_matching", calls.append)
    compiled.compile_if_asked(torch.nn.Identity(), torch.device(device))
    assert bool(calls) == expected
