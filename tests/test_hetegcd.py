"""Tests HeteGCD against its formulas, and against the same model on plain PyG layers."""

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gssl
from benchmarks.plain_hetegcd import PlainHeteGCD
from gssl.data import hops
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.methods.hetegcd import HeteGCD, HeteGCDSettings
from gssl.nn.discovery_losses import supervised_contrastive
from gssl.nn.edges import Edges
from gssl.nn.heterophily import DifferenceLinear, distribution_scores
from gssl.nn.kernels.sparse import Pattern
from gssl.nn.losses import normalise_rows
from gssl.tasks.spec import TaskSpec
from tests.conftest import graph_of, random_graph
from tests.test_layers import CPU, close

DISCOVERY = TaskSpec(name="discovery", split="random-60", known=(0, 1))


def both_hops(graph):
    return [Pattern.of(matrix, CPU) for matrix in (graph.adjacency, hops.two_hop_adjacency(graph))]


def test_the_difference_is_zero_at_the_neighbours_mean_and_the_features_when_alone():
    x = torch.tensor([[1.0, 0], [2, 1], [3, 2], [5, 7]])
    edges = Edges(graph_of([(0, 1), (1, 2)], nodes=4), CPU)
    difference = DifferenceLinear(2, 2)
    difference.weight.data = torch.eye(2)
    close(difference(x, edges, torch.ones(2))[[1, 3]], torch.tensor([[0.0, 0], [5, 7]]))


@given(st.integers(0, 1000))
def test_two_hops_are_exactly_two(seed):
    graph = random_graph(seed)
    distances = nx.floyd_warshall_numpy(nx.from_scipy_sparse_array(graph.adjacency))
    np.testing.assert_array_equal(dense(hops.two_hop_adjacency(graph)), distances == 2)
    assert hops.two_hop_adjacency(Graph.from_networkx(nx.cycle_graph(3))).nnz == 0


def test_around_a_hub_two_hops_are_sampled():
    matrix = hops.two_hop_adjacency(Graph.from_networkx(nx.star_graph(4000)))
    assert matrix.nnz == pytest.approx(hops.KEPT_PAIRS, rel=0.01)


def test_distribution_scores_lie_in_0_to_1_and_separate_a_bipartite_graph():
    torch.manual_seed(0)
    scores, prototypes = distribution_scores(both_hops(random_graph(0)), torch.rand(30, 4).softmax(dim=1))
    assert scores.min() >= 0 and scores.max() <= 1
    close(torch.cat(prototypes).sum(dim=1), torch.ones(8))
    sides = torch.eye(2)[[0, 0, 1, 1, 1]]
    close(distribution_scores(both_hops(Graph.from_networkx(nx.complete_bipartite_graph(2, 3))), sides)[0], sides)


def test_the_supervised_contrastive_loss_equals_plain_loops():
    torch.manual_seed(0)
    rows = normalise_rows(torch.randn(8, 5))
    labels = torch.tensor([0, 1, 0, 2] * 2)
    kernel = (rows @ rows.T / 0.07).exp().fill_diagonal_(0)
    terms = [
        np.mean([-(kernel[i, j] / kernel[i].sum()).log() for j in range(8) if j != i and labels[i] == labels[j]])
        for i in range(8)
    ]
    loss = supervised_contrastive(rows.view(2, 4, 5), labels[:4], 0.07)
    assert loss.item() == pytest.approx(np.mean(terms), rel=1e-4)


def test_the_checkpoint_is_the_latest_near_the_best_after_the_warm_up():
    task = DISCOVERY.make(gssl.load("synthetic:nodes=100"))
    method = HeteGCD(HeteGCDSettings(width=4), task.trials[0], CPU)
    accuracies = {10: 0.9, 20: 0.8, 25: 0.79, 30: 0.7}  # by epochs done
    method.validation_set.accuracy = lambda logits: torch.tensor(accuracies[epoch + 1])
    for epoch in range(30):
        method.step(epoch)
    assert method.checkpoint[0] == 25 and method.checkpoint[1]["weighted_scores"].any()


def test_an_encoder_without_streams_is_refused():
    with pytest.raises(gssl.GsslError, match="At least one"):
        gssl.train("hetegcd", "words:nodes=100", known="0,1", feature_stream=False, difference_stream=False)


@pytest.mark.parametrize("sparse", [False, True])
def test_it_trains_as_the_plain_pyg_model_does(sparse):
    task = DISCOVERY.make(gssl.load("words:nodes=100"))
    torch.manual_seed(0)
    fast = HeteGCD(HeteGCDSettings(width=8), task.trials[0], CPU)
    plain = PlainHeteGCD(fast, sparse)
    for method in (fast, plain):
        torch.manual_seed(0)
        for epoch in (23, 24, 39):  # across a validation, so that the last has distribution scores
            method.step(epoch)
    close(fast.predict(), plain.logits(plain.encode(0, 0)))
