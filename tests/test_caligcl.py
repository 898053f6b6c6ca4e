"""CaliGCL's fast losses and its step are checked against plain formulas, loops and a model on PyG layers."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity
from torch.nn import functional

import gssl
from benchmarks.plain_caligcl import PlainCaliGCL, similarity_matrix
from gssl.analysis.spectrum import normalised_adjacency, spectral_encoding
from gssl.methods.caligcl import CaliGCL, CaliGCLSettings
from gssl.methods.given import Given
from gssl.nn import contrastive
from gssl.nn.contrastive import PairLabels, Similarity, balanced_softmax_loss, calibrated_info_nce, info_nce
from gssl.nn.edges import NegativeSampler
from gssl.nn.kernels import info_nce as kernel
from gssl.nn.losses import normalise_rows
from gssl.nn.neighbours import nearest_neighbours
from tests.conftest import random_graph
from tests.test_layers import CPU, close

NODES = torch.arange(12)
COUNTERPARTS = NODES.roll(6)


def pool(seed=0):
    torch.manual_seed(seed)
    return normalise_rows(torch.randn(12, 8))


def model(**settings):
    torch.manual_seed(0)
    graph = gssl.load("words:nodes=100,homophily=0.9").without_labels()
    return CaliGCL(CaliGCLSettings(**{"width": 8, "epochs": 4, "structure_size": 4} | settings), Given(graph), CPU)


def weights(module):
    return torch.cat([parameter.detach().flatten() for parameter in module.parameters()])


@given(seed=st.integers(0, 1000), blocks=st.sampled_from([1, 2, 4]))
def test_similarity_is_symmetric_bounded_and_at_least_the_plain_one(seed, blocks):
    z = pool(seed)
    partitioned = similarity_matrix(z, blocks, 0.5)
    close(partitioned, partitioned.T)
    assert (partitioned >= (z @ z.T / 0.5).exp() * (1 - 1e-5)).all()
    assert partitioned.max() <= math.exp(blocks / 0.5) * (1 + 1e-5)
    equal_blocks = normalise_rows(z[:, : 8 // blocks].repeat(1, blocks))
    close(similarity_matrix(equal_blocks, blocks, 0.5), (equal_blocks @ equal_blocks.T / 0.5).exp())


@pytest.mark.parametrize(("blocks", "similarity", "loss"), [(1, 1, 0.1269), (2, math.cosh(2), 0.4116)])
def test_worked_example(blocks, similarity, loss):
    z = torch.tensor([[1.0, 1, 1, 1], [1, 1, -1, -1]]) / 2
    own, other = similarity_matrix(z, blocks, 0.5)[0].tolist()
    assert other == pytest.approx(similarity, abs=1e-4)
    assert -math.log(own / (own + other)) == pytest.approx(loss, abs=1e-4)


def test_the_calibrated_loss_is_info_nce_until_a_pair_is_promoted():
    z = pool()
    similarity = Similarity(z, 0.4)
    expected = functional.cross_entropy((z @ z.T / 0.4).fill_diagonal_(-torch.inf), COUNTERPARTS)
    close(info_nce(similarity), expected)
    labels = PairLabels(torch.stack([COUNTERPARTS, NODES.roll(1)], dim=1), torch.tensor([[True, False]] * 12))
    close(calibrated_info_nce(similarity, labels), expected)
    labels.positive[3, 1] = True
    assert calibrated_info_nce(similarity, labels) < expected


@given(seed=st.integers(0, 1000), blocks=st.sampled_from([1, 2, 4]), rows=st.sampled_from([5, 12]))
def test_calibrated_loss_and_its_gradient_equal_plain_loops(monkeypatch, seed, blocks, rows):
    monkeypatch.setattr(kernel, "block_rows", lambda *_: rows)
    z = pool(seed).requires_grad_()
    matrix = similarity_matrix(z, blocks, 0.4)
    candidates = torch.stack([COUNTERPARTS, NODES.roll(1), NODES.roll(2)], dim=1)
    positive = torch.rand(12, 3) < 0.4
    terms = []
    for a in range(12):
        if positives := candidates[a][positive[a]].tolist():
            others = [b for b in range(12) if b != a and (b not in positives or b == COUNTERPARTS[a])]
            terms.append(-(matrix[a, positives].sum() / matrix[a, others].sum()).log())
    expected = sum(terms) / len(terms)

    similarity = Similarity(z, 0.4, blocks)
    loss = calibrated_info_nce(similarity, PairLabels(candidates, positive))
    close(loss, expected)
    close(torch.autograd.grad(3 * loss, z), torch.autograd.grad(3 * expected, z))
    without_positives = calibrated_info_nce(similarity, PairLabels(candidates, torch.zeros_like(positive)))
    assert without_positives == 0
    assert torch.autograd.grad(without_positives, z)[0].isfinite().all()


def test_balanced_softmax_is_indifferent_to_the_share_of_positives():
    logit = torch.zeros((), requires_grad=True)
    (gradient,) = torch.autograd.grad(balanced_softmax_loss(logit.expand(10), logit.expand(50)), logit)
    assert gradient == pytest.approx(0, abs=1e-6)
    logits = pool()[0]
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, (torch.arange(8) < 4).float())
    close(balanced_softmax_loss(logits[:4], logits[4:]), cross_entropy)


def test_the_discriminator_trains_on_linked_nearest_neighbours_against_pairs_that_are_neither(monkeypatch):
    negatives = []
    draw = NegativeSampler.draw

    def recorded_draw(free_pairs, count):
        negatives.append(draw(free_pairs, count))
        return negatives[-1]

    monkeypatch.setattr(NegativeSampler, "draw", recorded_draw)
    method = model()
    method.train_discriminator(method.graph)
    near = np.zeros((100, 100), bool)
    np.put_along_axis(near, nearest_neighbours(method.given.graph.inputs, 10, CPU).numpy(), True, axis=1)
    linked = method.given.graph.adjacency.toarray() > 0
    for relation in (near | near.T, linked):
        assert relation[tuple(method.trace.training_positives.numpy())].all()
        assert not relation[tuple(torch.cat(negatives, dim=1).numpy())].any()


def test_the_encoder_and_the_discriminator_are_trained_apart():
    method = model()
    encoder = weights(method.encoder)
    method.train_discriminator(method.graph)
    assert torch.equal(weights(method.encoder), encoder)
    discriminator = weights(method.discriminator)
    assert "calibrated" in method.step(0)
    assert torch.equal(weights(method.discriminator), discriminator)
    assert not torch.equal(weights(method.encoder), encoder)


def test_the_discriminator_ignores_the_order_of_a_pair_and_the_signs_of_eigenvectors():
    discriminator = model().discriminator
    pairs = torch.tensor([[0, 1, 2], [5, 7, 9]])
    logits = discriminator(discriminator.node_features(pool(), NODES), pairs)
    discriminator.eigenvectors = -discriminator.eigenvectors
    close(discriminator(discriminator.node_features(pool(), NODES), pairs.flip(0)), logits)


def test_a_higher_threshold_leaves_fewer_positives():
    low, high = (model(threshold=value).label_pairs(pool(), NODES).positive for value in (0.48, 0.52))
    assert (low | ~high).all()
    assert low.sum() > high.sum()


def test_pair_labels_do_not_depend_on_how_many_anchors_are_taken_at_a_time(monkeypatch):
    method = model(shortlist=4)
    at_once = method.label_pairs(pool(), NODES)
    monkeypatch.setattr(contrastive, "block_rows", lambda *_: 5)
    assert all(map(torch.equal, method.label_pairs(pool(), NODES), at_once))


def test_a_step_without_any_positive_changes_nothing():
    method = model(threshold=1)
    method.step(0)
    before = weights(method.encoder)
    assert method.step(3)["calibrated"] == 0
    assert torch.equal(weights(method.encoder), before)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(("epoch", "curve"), [(0, "contrastive"), (3, "calibrated")])
def test_a_step_has_the_loss_of_the_plain_pyg_model(sparse, epoch, curve):
    fast = model(width=32, edge_drop_1=0, edge_drop_2=0, feature_drop_1=0, feature_drop_2=0, shuffle=False, blocks=1)
    if curve == "calibrated":
        fast.train_discriminator(fast.graph)
        fast.round_starts = range(0)  # the plain model cannot fine-tune its discriminator
    plain = PlainCaliGCL(fast, sparse)
    close(fast.step(epoch)[curve], plain.loss(epoch))


def test_overflow_is_refused():
    with pytest.raises(gssl.GsslError, match="at most 60"):
        model(blocks=8, temperature=0.1)


@pytest.mark.parametrize("density", [0.1, 0.9])
def test_nearest_equals_a_full_search(density):
    rows = random_graph(0, nodes=300, density=density).features
    cosines = cosine_similarity(rows) - 3 * np.eye(300)
    found = np.take_along_axis(cosines, nearest_neighbours(rows, 5, CPU).numpy(), axis=1)
    np.testing.assert_allclose(np.sort(found), np.sort(cosines)[:, -5:], atol=1e-5)


def test_the_spectral_encoding_skips_the_component_indicators():
    graph = random_graph(3, nodes=60, edges=70)
    values, vectors = np.linalg.eigh(normalised_adjacency(graph.adjacency).toarray().astype(float))
    assert (values > 1 - 1e-6).sum() > 1
    expected = vectors[:, values < 1 - 1e-6][:, -3:]
    expected *= 3**0.5 / np.maximum(np.linalg.norm(expected, axis=1, keepdims=True), 1e-3)
    np.testing.assert_allclose(abs(spectral_encoding(graph.adjacency, 3)), abs(expected), atol=0.05)
