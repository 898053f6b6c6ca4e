"""Tests PolyGCL, GCN-MLP and residual GraphSAGE against plain PyG models and known numbers."""

import numpy as np
import pytest
import torch

from benchmarks.plain_baselines import PlainGCNMLP, PlainPolyGCL, PlainSAGE
from gssl.jobs.job import unwatched
from gssl.methods import registry
from gssl.methods.diagnostics.gcn_mlp import all_panels
from gssl.methods.diagnostics.polygcl import response_panel
from gssl.methods.polygcl import Filters
from gssl.nn.filters import chebyshev_coefficients, chebyshev_polynomials
from gssl.nn.kernels.chebyshev import chebyshev_filter
from gssl.nn.kernels.sparse import Pattern, SparseMatrix, normalised
from gssl.nn.optimiser import EarlyStopping
from gssl.tasks.spec import TaskSpec
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.jobs import Explain, offered
from tests.conftest import random_graph
from tests.pages import visit
from tests.test_device import NoUploads, on_meta
from tests.test_layers import CPU, close


def model(name, classes=3, **settings):
    torch.manual_seed(0)
    kind, card = registry.load(name)
    graph = random_graph(0, nodes=60, classes=classes)
    trial = TaskSpec(name="nodes", split="random-48" if card.uses_labels else None).make(graph).trials[0]
    return kind(kind.Settings(**{"width": 16} | settings), trial, CPU)


def test_the_filters_start_at_the_known_coefficients_and_sum_to_twice_the_identity():
    high, low = Filters(order=10)()
    close(high[:4], torch.tensor([1, 0.8886, 0, 0.0958]))
    close(high[2::2], torch.zeros(5))
    close(high + low, torch.tensor([2.0] + [0] * 10))
    series = response_panel(Filters(order=10)).series
    assert series["high-pass"].x[::20] == [0, 1, 2]
    assert series["high-pass"].y[::20] == pytest.approx([-0.036, 1, 2.036], abs=1e-3)
    assert series["low-pass"].y[::20] == pytest.approx([2.036, 1, -0.036], abs=1e-3)


@pytest.mark.parametrize("order", [1, 4, 10])
def test_a_filter_takes_its_responses_at_the_ascending_chebyshev_nodes(order):
    responses = torch.randn(order + 1, generator=torch.Generator().manual_seed(0))
    nodes = torch.tensor(np.polynomial.chebyshev.chebpts1(order + 1), dtype=torch.float32)
    close(chebyshev_polynomials(nodes, order) @ chebyshev_coefficients(responses), responses)


@pytest.mark.parametrize("order", [1, 10])
def test_a_filter_and_its_gradients_equal_those_in_the_eigenbasis(order):
    torch.manual_seed(0)
    edges = Pattern.of(random_graph(1, edges=30).adjacency, CPU)
    matrix = SparseMatrix(edges, -normalised(edges))
    inputs = coefficients, x = torch.randn(order + 1, requires_grad=True), torch.randn(30, 5, requires_grad=True)
    values, vectors = torch.linalg.eigh(edges.matrix(matrix.values).to_dense())
    basis = torch.tensor(np.polynomial.chebyshev.chebvander(values.numpy(), order), dtype=torch.float32)
    fast, plain = chebyshev_filter(matrix, coefficients, x), vectors * (basis @ coefficients) @ vectors.T @ x
    close(fast, plain)
    direction = torch.randn(30, 5)
    close(torch.autograd.grad(fast, inputs, direction), torch.autograd.grad(plain, inputs, direction))


@pytest.mark.parametrize(
    ("name", "twin", "settings"),
    [
        ("polygcl", PlainPolyGCL, {"dropout": 0, "order": 10, "filter_learning_rate": 0.1, "weight_decay": 0.01}),
        ("polygcl", PlainPolyGCL, {"dropout": 0, "scaling": "standard", "activation": "relu"}),
        ("polygcl", PlainPolyGCL, {"dropout": 0, "batch_norm": True, "filter_weight_decay": 0.01}),
        ("gcn-mlp", PlainGCNMLP, {"direction": "to-sources", "layers": 3, "graph_share": 0.3}),
        ("gcn-mlp", PlainGCNMLP, {"direction": "to-sources", "layers": 1, "reduction": "sum", "weight_decay": 0.1}),
        ("sage", PlainSAGE, {"dropout": 0}),
        ("sage", PlainSAGE, {"dropout": 0, "classes": 2}),
    ],
)
@pytest.mark.parametrize("sparse", [False, True])
def test_it_trains_as_the_plain_pyg_model_does(name, twin, settings, sparse):
    fast = model(name, **settings)
    plain = twin(fast, sparse)
    for epoch in range(3):
        torch.manual_seed(epoch)  # both shuffle the nodes alike
        loss = fast.step(epoch)["loss"]
        torch.manual_seed(epoch)
        close(loss, plain.step(epoch))
    close(fast.eval().embed(), plain.eval().embed())


def test_polygcl_ends_on_the_weights_that_gave_the_lowest_loss():
    fast = model("polygcl", patience=2, learning_rate=0.5)
    losses, alphas = [], []
    while not fast.stopped:
        alphas.append(fast.filters.alpha.item())
        losses.append(fast.step(len(losses))["loss"].item())
    epoch, weights = fast.checkpoint
    assert epoch == np.argmin(losses) == len(losses) - 3 and weights["filters.alpha"] == alphas[epoch]


def test_epochs_past_an_early_stop_do_not_count():
    stopping = EarlyStopping(CPU, patience=2)
    improved = [bool(stopping.improved(torch.tensor(loss))) for loss in (3.0, 4.0, 2.0, 2.0, 5.0, 1.0)]
    assert improved == [True, False, True, False, False, False] and stopping.stopped


def test_the_agreement_panel_tells_a_trivial_agreement_from_a_real_one():
    def cosines(z):
        return [line.y[0] for line in all_panels(z, z, 0.5)[0].series.values()]

    assert cosines(torch.eye(4)) == [1, 0.25] and cosines(torch.ones(4, 4)) == [1, 1]


@pytest.mark.parametrize("name", ["polygcl", "gcn-mlp", "sage"])
def test_an_epoch_never_waits_for_the_device(name, monkeypatch):
    fast = model(name)
    fast.step(0)
    fast = on_meta(fast, monkeypatch)
    with NoUploads():
        assert all(scalar.is_meta for scalar in fast.step(1).values())


def test_published_scores_that_do_not_compare_are_left_out():
    def graphs(name):
        return {graph for reported in registry.descriptions()[name].reported for graph in reported.scores}

    assert not graphs("polygcl")  # its probe sees test labels
    assert not graphs("gcn-mlp") & {"chameleon-filtered", "squirrel-filtered"}  # its copies have fewer nodes
    assert "cornell" not in graphs("dgmae") | graphs("graphmae")  # the DGMAE paper lists the faulty copy


def test_bibtex_entries_have_the_fields_of_their_type():
    papers = {name: about.paper for name, about in registry.descriptions().items() if about.paper}
    assert len({paper.key for paper in papers.values()}) == len(papers)
    for paper in papers.values():
        fields = {line.split()[0] for line in paper.bibtex.splitlines()[1:-1]}
        assert fields >= {"title", "author", "year", "eprint" if paper.bibtex.startswith("@misc") else "booktitle"}
    assert "pages = {36215--36235}" in papers["cur-mgae"].bibtex and "eprint = {2610.36696}" in papers["hetegcd"].bibtex


def test_built_in_methods_with_stages_but_no_explainer_get_the_generic_walkthrough():
    explainers = offered({name: registry.load(name)[1] for name in registry.built_in()})
    generic = explainers.keys() - built_in().keys()
    assert generic >= {"polygcl", "gcn-mlp", "sage"} and "simgcd" not in generic
    for name in generic:
        stages = Explain(state=explainers[name].state()).compute(unwatched).stages
        assert len(stages) >= 3 and all(stage.source[0].text for stage in stages)


def test_a_link_opens_a_built_in_methods_generic_walkthrough(figures):
    assert visit("walkthrough", explain="polygcl").selectbox[0].value == "polygcl"
