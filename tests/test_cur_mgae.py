"""These tests check Cur-MGAE's curriculum against its formulas, and its model against plain PyG layers."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gssl
from benchmarks.plain_cur_mgae import PlainCurMGAE
from gssl.methods.cur_mgae import CurMGAE, CurMGAESettings
from gssl.methods.given import Given, Truth
from gssl.nn.curriculum import VISIBLE, easiest_first, pace_threshold, self_paced_update, split_mask
from gssl.nn.kernels import cross_correlation
from gssl.nn.masking import sample_masked_edges
from tests.conftest import graph_of, random_graph
from tests.test_layers import CPU, close


def model(seed=0, **settings):
    torch.manual_seed(seed)
    return CurMGAE(CurMGAESettings(**{"width": 8, "epochs": 12} | settings), Given(random_graph(seed)), CPU)


def test_the_closed_form_is_the_minimiser():
    residuals, grid = torch.tensor([0.04, 0.25, 0.81]), torch.linspace(0, 1, 101)[:, None]
    found = self_paced_update(torch.full((3,), 0.4), residuals, 0.3, 1, 1)
    close(found, torch.tensor([0.66, 0.45, 0]))
    close(found, grid[(grid * residuals + 0.3 * (1 - grid) + (grid - 0.4).square() / 2).argmin(dim=0), 0])


def test_without_inertia_the_selection_is_a_threshold():
    residuals = torch.linspace(0, 1, 50)
    for pace in (0.1, 0.7, 2.01):
        assert torch.equal(self_paced_update(torch.rand(50), residuals, pace, 2, 0), (2 * residuals < pace).float())


def test_the_threshold_rises_to_its_final_value():
    paces = [pace_threshold(epoch, 200, 1) for epoch in range(200)]
    assert paces == sorted(paces) and (paces[0], paces[132], paces[133], paces[199]) == (1 / 134, 0.5, 1, 1)


@given(seed=st.integers(0, 100), ratio=st.floats(0, 1))
def test_the_mask_is_the_admitted_count_between_floor_and_cap_and_choosing_it_trains_nothing(seed, ratio):
    method = model(seed, split_ratio=ratio)
    edges = method.whole.edges
    weights = [parameter.clone() for parameter in method.parameters()]
    floor, cap = 5, 40
    for epoch in range(12):
        method.curriculum_mask(epoch, floor, cap)
        assert (method.roles != VISIBLE).sum() == (method.scores >= 0.5).sum().clamp(floor, cap)
    entries = edges.per_entry(method.roles == VISIBLE)
    assert (entries == 0).sum() == 2 * cap and torch.equal(entries, entries[edges.pattern.transposed[1]])
    for parameter, before in zip(method.parameters(), weights, strict=True):
        assert torch.equal(parameter, before) and parameter.grad is None
    assert all(module.training for module in method.modules())


@pytest.mark.parametrize(("curriculum", "first_share"), [(True, 0.1), (False, 0.7)])
def test_the_mask_grows_from_a_tenth_to_the_mask_ratio_unless_the_curriculum_is_off(curriculum, first_share):
    method = model(curriculum=curriculum, learning_rate=0)
    sizes = []
    for epoch in range(12):
        method.step(epoch)
        sizes.append(int((method.roles != VISIBLE).sum()))
    total = len(method.whole.edges)
    assert (sizes[0], sizes[-1]) == (int(first_share * total), int(0.7 * total)) == (min(sizes), max(sizes))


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
    monkeypatch.setattr(cross_correlation, "block_rows", lambda *_: 16)
    fast = model(layers=layers, dropout=0)
    for parameter in fast.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    plain = PlainCurMGAE(fast, sparse)
    pairs = torch.randint(30, (2, 50))
    close(fast.score_pairs(plain.pairs), plain.score_edges())
    signs = torch.tensor([1.0, -1.0]).repeat_interleave(25)
    weights = torch.rand(25)
    ours = fast.decoder.loss(fast.encoder(fast.whole.x, fast.whole.edges), pairs[:, :25], pairs[:, 25:], weights)
    theirs = torch.nn.functional.softplus(-signs * plain.decode(plain.encode(plain.whole), pairs)) @ weights.repeat(2)
    close(ours, theirs)
    (ours + theirs).backward()
    close(fast.encoder.stack.layers[0].weight.grad, plain.layers[0].lin.weight.grad.T)
    close(fast.decoder.first.weight.grad, plain.decoder[0].weight.grad.T)
    close(fast.decoder.first.bias.grad, plain.decoder[0].bias.grad)


def test_scores_are_symmetric_and_zero_logits_give_the_known_loss_and_residuals():
    method = model(layers=3)
    pairs = method.whole.edges.pairs
    close(method.score_pairs(pairs), method.score_pairs(pairs.flip(0)))
    assert method.decoder.first.weight.shape[0] == 9 * 8
    torch.nn.init.zeros_(method.decoder.last.weight)
    assert method.step(0)["loss"].item() == pytest.approx(2 * math.log(2))
    assert (method.residuals == 0.25).all()


@pytest.mark.parametrize("sample_nodes", [0, 20])
def test_a_checkpoint_never_shows_a_later_epochs_mask(sample_nodes):
    method = model(sample_nodes=sample_nodes)
    truth = Truth(np.arange(30) % 2, ("a", "b"))
    method.step(0)
    method.keep(1)
    then = method.diagnostics(truth)
    for epoch in range(1, 9):
        method.step(epoch)
    assert len(then) == 3 and method.diagnostics(truth) != then
    method.load_state_dict(method.checkpoint[1])
    assert method.diagnostics(truth) == ([] if sample_nodes else then)


def test_on_a_gpu_padding_leaves_the_loss_on_the_masked_edges_alone(monkeypatch):
    pairs = model().whole.edges.pairs
    masked = torch.arange(pairs.shape[1]) % 5 == 0
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    sample, weights = sample_masked_edges(pairs, masked, most_masked=40, limit=1000)
    assert len(weights) == 40 > masked.sum() and weights.sum() == pytest.approx(1)
    assert sorted(map(sorted, sample[:, weights > 0].T.tolist())) == pairs[:, masked].T.tolist()


@pytest.mark.parametrize(("edges", "cause"), [([(0, 1)], "needs 2"), ([(0, 1), (1, 2), (0, 2)], "no non-edge")])
def test_graphs_that_it_cannot_learn_from_are_refused(edges, cause):
    with pytest.raises(gssl.GsslError, match=cause):
        gssl.train("cur-mgae", graph_of(edges, nodes=3))


@pytest.mark.real_graphs
def test_on_cora_cross_class_edges_are_the_hard_ones():
    run = gssl.train("cur-mgae", "cora", task="links").run
    (panel,) = (panel for panel in run.snapshot(run.outcome.frames[-2]).panels if panel.kind == "bars")
    shares = np.array(panel.series["edges"].y)
    assert shares[0] >= shares[3] + 0.1
