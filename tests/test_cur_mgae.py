import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.nn import SAGEConv

import gssl
from benchmarks.plain_cur_mgae import PlainCurMGAE
from gssl.methods.cur_mgae import VISIBLE, CurMGAE, CurMGAESettings, easiest_first, paced, split_mask, threshold
from gssl.methods.given import Given, Truth
from gssl.nn.edges import Edges, among, pair_keys
from gssl.nn.kernels import cross_correlation as crossing
from gssl.nn.kernels.sparse import row_means
from gssl.nn.layers import SAGELayer
from tests.conftest import graph_of, random_graph
from tests.test_layers import CPU, close, edge_index


def model(seed=0, **settings):
    torch.manual_seed(seed)
    return CurMGAE(CurMGAESettings(**{"width": 8, "epochs": 12} | settings), Given(random_graph(seed)), CPU)


def test_the_closed_form_is_the_minimiser():
    residuals, grid = torch.tensor([0.04, 0.25, 0.81]), torch.linspace(0, 1, 101)[:, None]
    found = paced(torch.full((3,), 0.4), residuals, 0.3, 1, 1)
    close(found, torch.tensor([0.66, 0.45, 0]))
    close(found, grid[(grid * residuals + 0.3 * (1 - grid) + (grid - 0.4).square() / 2).argmin(dim=0), 0])


def test_without_inertia_the_selection_is_a_threshold():
    residuals = torch.linspace(0, 1, 50)
    for pace in (0.1, 0.7, 2.01):
        assert torch.equal(paced(torch.rand(50), residuals, pace, 2, 0), (2 * residuals < pace).float())


def test_the_threshold_rises_to_its_final_value():
    paces = [threshold(epoch, 200, 1) for epoch in range(200)]
    assert paces == sorted(paces) and (paces[0], paces[132], paces[133], paces[199]) == (1 / 134, 0.5, 1, 1)


@given(seed=st.integers(0, 100), ratio=st.floats(0, 1), curriculum=st.booleans())
def test_the_mask_is_distinct_edges_between_floor_and_cap_and_choosing_it_trains_nothing(seed, ratio, curriculum):
    method = model(seed, split_ratio=ratio, curriculum=curriculum)
    edges, weights = method.whole.edges, [parameter.clone() for parameter in method.parameters()]
    for epoch in range(12):
        count = method.choose_mask(epoch).get("The pace, in shares of all edges/hidden")
        hidden = (method.roles != VISIBLE).nonzero()[:, 0]
        assert count is None or len(hidden) == round(float(count) * len(edges))
        assert int(0.1 * len(edges)) <= len(hidden) <= int(0.7 * len(edges))
    assert len(hidden) == int(0.7 * len(edges))
    entries = edges.spread(torch.ones(len(edges)).index_fill(0, hidden, 0))
    assert (entries == 0).sum() == 2 * len(hidden) and torch.equal(entries, entries[edges.pattern.transposed[1]])
    assert all(
        torch.equal(now, then) and now.grad is None for now, then in zip(method.parameters(), weights, strict=True)
    )
    assert method.training


def test_the_split_ratio_moves_from_uniform_to_easiest():
    torch.manual_seed(0)
    residuals = torch.rand(40)
    order = easiest_first((residuals < 0.6).float(), residuals)
    assert torch.equal(split_mask(order, torch.tensor(10), 1) != VISIBLE, residuals <= residuals.sort().values[9])
    counts = sum(split_mask(order, torch.tensor(10), 0) != VISIBLE for _ in range(2000)) / 2000
    assert counts.tolist() == pytest.approx([0.25] * 40, abs=0.04)


def test_one_sort_orders_by_score_and_then_by_residual():
    torch.manual_seed(0)
    scores, residuals = torch.randn(200).clamp(0, 1), torch.rand(200) ** 9
    assert easiest_first(scores, residuals).tolist() == np.lexsort((residuals, -scores)).tolist()


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("sparse", [False, True])
def test_scores_loss_and_gradients_equal_the_plain_pyg_model(monkeypatch, layers, sparse):
    monkeypatch.setattr(crossing, "block_rows", lambda *_: 16)
    fast = model(layers=layers, dropout=0)
    for parameter in fast.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    plain, pairs = PlainCurMGAE(fast, sparse), torch.randint(30, (2, 50))
    close(fast.score_pairs(plain.pairs), plain.score_edges())
    signs, weights = torch.randn(50).sign(), torch.rand(50)
    ours = fast.decoder.loss(fast.encode(fast.whole), pairs, signs, weights)
    theirs = torch.nn.functional.softplus(-signs * plain.decode(plain.encode(plain.whole), pairs)) @ weights
    close(ours, theirs)
    (ours + theirs).backward()
    close(fast.encoder.layers[0].weight.grad, plain.layers[0].lin.weight.grad.T)
    close(fast.decoder.first.weight.grad, plain.decoder[0].weight.grad.T)
    close(fast.decoder.first.bias.grad, plain.decoder[0].bias.grad)


def test_decoder():
    method = model(layers=3)
    pairs = method.whole.edges.pairs
    close(method.score_pairs(pairs), method.score_pairs(pairs.flip(0)))
    assert method.decoder.first.weight.shape[0] == 9 * 8
    torch.nn.init.zeros_(method.decoder.last.weight)
    assert method.step(0)["loss"].item() == pytest.approx(2 * math.log(2))
    assert (method.residuals == 0.25).all()


@pytest.mark.parametrize("sample_nodes", [0, 20])
def test_a_checkpoint_never_shows_a_later_epochs_mask(sample_nodes):
    method, truth = model(sample_nodes=sample_nodes), Truth(np.arange(30) % 2, ("a", "b"))
    method.step(0)
    method.keep(1)
    then = method.diagnostics(truth)
    for epoch in range(1, 9):
        method.step(epoch)
    assert len(then) == 3 and method.diagnostics(truth) != then
    method.load_state_dict(method.checkpoint[1])
    assert method.diagnostics(truth) == ([] if sample_nodes else then)


def test_sage_equals_pyg():
    graph = random_graph(0, density=0.9)
    ours, theirs, edges, x = SAGELayer(40, 8), SAGEConv(40, 8), Edges(graph, CPU), torch.tensor(graph.features)
    ours.neighbours.weight.data, ours.neighbours.bias.data = theirs.lin_l.weight.T, theirs.lin_l.bias
    ours.own.data = theirs.lin_r.weight.T
    close(
        ours(x, edges.pattern, row_means(edges.pattern, (~edges.loops).float())),
        theirs(x, edge_index(graph.adjacency, "cpu")),
    )


def test_drawn_pairs_are_uniform_non_edges_and_walks_follow_edges():
    torch.manual_seed(0)
    edges = Edges(graph_of([(0, 1), (1, 2), (2, 0), (2, 3)], nodes=5), CPU)
    keys, counts = pair_keys(edges.non_edges(6000), 5).unique(return_counts=True)
    assert keys.tolist() == [3, 4, 8, 9, 14, 19] and not among(keys, edges.keys).any()
    assert counts.tolist() == pytest.approx([1000] * 6, rel=0.1)
    assert [edges.walk(torch.full((99,), node)).unique().tolist() for node in (2, 3, 4)] == [[0, 1, 3], [2], [4]]


@pytest.mark.parametrize(("edges", "cause"), [([(0, 1)], "needs 2"), ([(0, 1), (1, 2), (0, 2)], "no non-edge")])
def test_graphs_that_it_cannot_learn_from_are_refused(edges, cause):
    with pytest.raises(gssl.GsslError, match=cause):
        gssl.train("cur-mgae", graph_of(edges, nodes=3))


@pytest.mark.real_graphs
def test_on_cora_cross_class_edges_are_the_hard_ones():
    run = gssl.train("cur-mgae", "cora", task="links").run
    (panel,) = (panel for panel in run.picture(run.outcome.frames[-2]).panels if panel.kind == "bars")
    shares = np.array(panel.series["edges"].y)
    assert shares[0] >= shares[3] + 0.1
