import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity
from torch.nn import functional

import gssl
from benchmarks.plain_caligcl import PlainCaliGCL, partitioned_similarity
from gssl.analysis.spectrum import smoothing, structure_code
from gssl.methods.caligcl import CaliGCL, CaliGCLSettings, balanced_loss
from gssl.methods.given import Given
from gssl.nn.edges import FreePairs, among, pair_keys
from gssl.nn.kernels import info_nce as contrast
from gssl.nn.kernels.info_nce import partitioned_contrast
from gssl.nn.losses import unit
from gssl.nn.neighbours import nearest
from tests.conftest import random_graph
from tests.test_layers import CPU, close

COUNTERPARTS = torch.arange(12).roll(6)[:, None]
ALL = torch.ones(12, 1, dtype=torch.bool)


def pool(seed=0):
    torch.manual_seed(seed)
    return unit(torch.randn(12, 8))


def model(graph=None, **settings):
    torch.manual_seed(0)
    graph = graph or gssl.load("words:nodes=100,homophily=0.9").without_labels()
    return CaliGCL(CaliGCLSettings(**{"width": 8, "epochs": 4, "structure_size": 4} | settings), Given(graph), CPU)


@given(seed=st.integers(0, 1000), blocks=st.sampled_from([1, 2, 4]))
def test_similarity_is_symmetric_bounded_and_at_least_the_plain_one(seed, blocks):
    z = pool(seed)
    found, plain = partitioned_similarity(z, blocks, 0.5), (z @ z.T / 0.5).exp()
    close(found, found.T)
    assert (found >= plain * (1 - 1e-5)).all() and found.max() <= math.exp(blocks / 0.5) * (1 + 1e-5)
    even = unit(z[:, : 8 // blocks].repeat(1, blocks))  # all blocks agree
    close(partitioned_similarity(even, blocks, 0.5), (even @ even.T / 0.5).exp())


def test_worked_example():
    z = torch.tensor([[1.0, 1, 1, 1], [1, 1, -1, -1]]) / 2
    for blocks, expected, loss in ((1, 1, 0.1269), (2, math.cosh(2), 0.4116)):
        own, other = partitioned_similarity(z, blocks, 0.5)[0].tolist()
        assert (other, -math.log(own / (own + other))) == pytest.approx((expected, loss), abs=1e-4)


def test_with_one_block_and_counterparts_only_it_is_infonce():
    z = pool()
    expected = functional.cross_entropy((z @ z.T / 0.4).fill_diagonal_(-torch.inf), COUNTERPARTS[:, 0])
    close(partitioned_contrast(z, 1, 0.4, COUNTERPARTS, ALL), expected)
    candidates = torch.cat([COUNTERPARTS, torch.arange(12).roll(1)[:, None]], dim=1)
    accepted = torch.cat([ALL, ~ALL], dim=1)
    close(partitioned_contrast(z, 1, 0.4, candidates, accepted), expected)
    accepted[3, 1] = True
    assert partitioned_contrast(z, 1, 0.4, candidates, accepted) < expected


@given(seed=st.integers(0, 1000), blocks=st.sampled_from([1, 2, 4]), rows=st.sampled_from([5, 12]))
def test_calibrated_loss_and_its_gradient_equal_plain_loops(monkeypatch, seed, blocks, rows):
    monkeypatch.setattr(contrast, "block_rows", lambda *_: rows)
    z = pool(seed).requires_grad_()
    similarity = partitioned_similarity(z, blocks, 0.4)
    candidates = torch.stack([torch.arange(12).roll(shift) for shift in (6, 1, 2)], dim=1)
    accepted, terms = torch.rand(12, 3) < 0.4, []
    for a in range(12):
        if positives := candidates[a][accepted[a]].tolist():
            below = sum(similarity[a, b] for b in range(12) if b != a and (b not in positives or b == candidates[a, 0]))
            terms.append(-(similarity[a, positives].sum() / below).log())
    losses = partitioned_contrast(z, blocks, 0.4, candidates, accepted), sum(terms) / len(terms)
    close(*losses)
    close(*(torch.autograd.grad(3 * loss, z) for loss in losses))
    nothing = partitioned_contrast(z, blocks, 0.4, candidates, accepted & False)
    assert nothing == 0 and torch.autograd.grad(nothing, z)[0].isfinite().all()


def test_balanced_softmax_is_indifferent_to_the_share_of_positives():
    logit = torch.zeros((), requires_grad=True)
    assert torch.autograd.grad(balanced_loss(logit.expand(10), logit.expand(50)), logit)[0] == pytest.approx(
        0, abs=1e-6
    )
    logits = pool()[0]
    close(
        balanced_loss(logits[:4], logits[4:]),
        functional.binary_cross_entropy_with_logits(logits, (torch.arange(8) < 4).float()),
    )


def test_it_is_taught_on_linked_near_pairs_against_pairs_that_are_neither(monkeypatch):
    method, drawn, draw = model(), [], FreePairs.draw
    monkeypatch.setattr(FreePairs, "draw", lambda *arguments: drawn.append(draw(*arguments)) or drawn[-1])
    encoder = [parameter.clone() for parameter in method.encoder.parameters()]
    method.teach_discriminator(first=True)
    near = np.zeros((100, 100), bool)
    np.put_along_axis(near, nearest(method.given.graph.inputs, 10, CPU).numpy(), True, axis=1)
    for pairs, expected in ((method.positives, True), (torch.cat(drawn, dim=1), False)):
        assert ((near | near.T)[tuple(pairs.numpy())] == expected).all()
        assert (among(pair_keys(pairs, 100), method.whole.edges.keys) == expected).all()
    assert all(map(torch.equal, method.encoder.parameters(), encoder))
    judge = [parameter.clone() for parameter in method.judge.parameters()]
    assert "calibrated" in method.step(0)
    assert all(map(torch.equal, method.judge.parameters(), judge))
    assert not all(map(torch.equal, method.encoder.parameters(), encoder))


def test_verdicts_ignore_order_and_eigenvector_signs_and_shrink_with_the_threshold():
    method, nodes, pairs = model(), torch.arange(12), torch.tensor([[0, 1, 2], [5, 7, 9]])
    logits = method.logits(method.described(pool(), nodes), pairs)
    method.code = -method.code
    close(method.logits(method.described(pool(), nodes), pairs.flip(0)), logits)
    low, high = (model(threshold=value).verdicts(pool(), nodes, COUNTERPARTS)[1] for value in (0.48, 0.52))
    assert (low | ~high).all() and low.sum() > high.sum()


def test_a_step_without_any_positive_changes_nothing():
    method = model(threshold=1)
    method.step(0)
    before = [parameter.clone() for parameter in method.encoder.parameters()]
    assert method.step(3)["calibrated"] == 0 and all(map(torch.equal, method.encoder.parameters(), before))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("epoch", [0, 3])
def test_a_step_has_the_loss_of_the_plain_pyg_model(sparse, epoch):
    fast = model(width=32, edge_drop_1=0, edge_drop_2=0, feature_drop_1=0, feature_drop_2=0, shuffle=False, blocks=1)
    if epoch:
        fast.teach_discriminator(first=True)
        fast.teach_discriminator = lambda first: {}
    plain = PlainCaliGCL(fast, sparse)
    close(fast.step(epoch)["calibrated" if epoch else "contrastive"], plain.loss(epoch))


def test_overflow_is_refused():
    with pytest.raises(gssl.GsslError, match="at most 60"):
        model(blocks=8, temperature=0.1)


@pytest.mark.parametrize("density", [0.1, 0.9])
def test_nearest_equals_a_full_search(density):
    rows = random_graph(0, nodes=300, density=density).features
    cosines = cosine_similarity(rows) - 3 * np.eye(300)
    found = np.take_along_axis(cosines, nearest(rows, 5, CPU).numpy(), axis=1)
    np.testing.assert_allclose(np.sort(found), np.sort(cosines)[:, -5:], atol=1e-5)


def test_structure_code_skips_the_component_indicators():
    graph = random_graph(3, nodes=60, edges=70)
    values, vectors = np.linalg.eigh(smoothing(graph.adjacency).toarray().astype(float))
    assert (values > 1 - 1e-6).sum() > 1
    expected = vectors[:, values < 1 - 1e-6][:, -3:]
    expected *= 3**0.5 / np.maximum(np.linalg.norm(expected, axis=1, keepdims=True), 1e-3)
    np.testing.assert_allclose(abs(structure_code(graph.adjacency, 3)), abs(expected), atol=0.05)
