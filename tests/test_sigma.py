from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gssl
from benchmarks.plain_sigma import PlainSIGMA
from gssl.analysis import simrank
from gssl.data.graph import Graph
from gssl.data.matrices import dense, rows_summing_to_one
from gssl.methods.sigma import SIGMA, SIGMASettings
from gssl.nn.neighbours import top_pagerank, top_simrank
from gssl.runs.simrank_jobs import SimRankDiagonal
from gssl.tasks.nodes import SupervisedTask
from tests.conftest import random_graph
from tests.test_layers import CPU, close


def diagonal(graph, decay=0.6):
    return simrank.exact_diagonal(graph.adjacency, decay, lambda done: None)


def as_array(pattern, values):
    matrix = np.zeros(pattern.shape)
    matrix[pattern.rows, pattern.columns] = values
    return matrix


def top(graph, count):
    return as_array(*top_simrank(graph, diagonal(graph), 0.6, count, CPU))


def model(graph, **settings):
    torch.manual_seed(0)
    trial = replace(SupervisedTask(graph, "random-48").trials[0], simrank_diagonal=lambda decay: diagonal(graph))
    return SIGMA(SIGMASettings(**settings), trial, CPU).eval()


@given(seed=st.integers(0, 1000), count=st.sampled_from([1, 4, 100]))
def test_top_k_holds_the_largest_entries_of_networkx(seed, count):
    graph = random_graph(seed, edges=40)
    scores = nx.simrank_similarity(nx.from_scipy_sparse_array(graph.adjacency), importance_factor=0.6, tolerance=1e-6)
    expected, found = np.array([list(row.values()) for row in scores.values()]), top(graph, count)
    assert ((found > 0).sum(axis=1) <= count).all() and (np.diag(found) == 1).all()
    np.testing.assert_allclose(found[found > 0], expected[found > 0], atol=0.004)
    np.testing.assert_allclose(np.sort(found)[:, -count:], np.sort(expected)[:, -count:], atol=0.004)


def test_whole_matrix_is_symmetric_follows_renumbering_and_is_zero_across_sides():
    graph, order = random_graph(0), np.random.default_rng(0).permutation(30)
    found = top(graph, 30)
    np.testing.assert_allclose(found, found.T, atol=1e-6)
    assert (found - np.eye(30)).max() <= 0.6
    np.testing.assert_allclose(
        top(Graph.build("g", 30, np.argsort(order)[graph.edges]), 30), found[order][:, order], atol=1e-5
    )
    women = gssl.load("southern-women")
    assert not top(women, 32)[women.labels[:, None] != women.labels].any()


def test_ties_go_to_the_lower_position():
    assert np.flatnonzero(top(Graph.from_networkx(nx.star_graph(6)), 3)[5]).tolist() == [1, 2, 5]


def test_pagerank_equals_the_inverse():
    graph = random_graph(0, nodes=300, edges=500)
    expected = 0.15 * np.linalg.inv(np.eye(300) - 0.85 * dense(rows_summing_to_one(graph.adjacency)))
    np.testing.assert_allclose(as_array(*top_pagerank(graph, 300, CPU)), expected, atol=0.002)


@pytest.mark.parametrize(("edges", "settings"), [(70, {"top": 1}), (70, {"own_share": 1}), (0, {})])
def test_aggregation_can_change_nothing(edges, settings):
    method = model(random_graph(0, edges=edges), **settings)
    close(method.predict(), method.head(method.own_rows()))


def test_with_features_only_and_no_simrank_edges_play_no_part():
    graph = random_graph(0)
    first, second = (
        model(version, own_share=1, feature_share=1) for version in (graph, replace(graph, edges=graph.edges[:, :9]))
    )
    close(first.predict(), second.predict())


def test_normalised_rows_leave_the_node_out_and_sum_to_one():
    method = model(random_graph(0), normalised=True)
    matrix = as_array(method.similar, method.weights)
    assert not np.diag(matrix).any() and set(matrix.sum(axis=1).round(4)) <= {0, 1}


def test_it_shares_the_simrank_pages_cache():
    graph = gssl.train("sigma", "karate", epochs=1).run.spec.graph
    assert SimRankDiagonal(graph=graph, decay=0.6).done


@pytest.mark.parametrize("sparse", [False, True])
def test_it_trains_as_the_plain_pyg_model_does(sparse):
    fast = model(random_graph(0, nodes=60), dropout=0).train()
    plain = PlainSIGMA(fast, sparse)
    for epoch in range(3):
        fast.step(epoch)
        plain.step(epoch)
    close(fast.predict(), plain.predict())
