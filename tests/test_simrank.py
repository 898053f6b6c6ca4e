"""Tests SimRank against values known on paper, NetworkX and the plain iteration."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gssl
from gssl.analysis import simrank
from gssl.data.graph import Graph
from gssl.data.matrices import dense, rows_summing_to_one
from tests.conftest import graph_of, random_graph


def diagonal(graph, decay=0.6):
    return simrank.exact_diagonal(graph.adjacency, decay)


def row(graph, node, decay=0.6, exact=True):
    known = diagonal(graph, decay) if exact else None
    return simrank.simrank_rows(graph.adjacency, np.array([node]), decay, known)[0]


def networkx_row(graph, node, decay=0.6):
    scores = nx.simrank_similarity(
        nx.from_scipy_sparse_array(graph.adjacency), node, importance_factor=decay, tolerance=1e-6
    )
    return np.array([scores[other] for other in range(graph.node_count)])


@pytest.mark.parametrize(
    ("network", "node", "expected"),
    [
        (nx.star_graph(3), 1, [0, 1, 0.6, 0.6]),
        (nx.cycle_graph(3), 0, [1, 3 / 11, 3 / 11]),
        (nx.cycle_graph(4), 0, [1, 0, 3 / 7, 0]),
    ],
)
def test_values_known_on_paper(network, node, expected):
    assert row(Graph.from_networkx(network), node) == pytest.approx(expected, abs=1e-4)


@given(seed=st.integers(0, 1000), node=st.integers(0, 29), decay=st.sampled_from([0.1, 0.6, 0.9]))
def test_equals_networkx(seed, node, decay):
    graph = random_graph(seed, edges=45)
    assert row(graph, node, decay) == pytest.approx(networkx_row(graph, node, decay), abs=1e-4)


def plain_simrank(graph, decay=0.6):
    transitions = dense(rows_summing_to_one(graph.adjacency))
    scores = np.eye(graph.node_count)
    for _ in range(150):
        scores = decay * transitions @ scores @ transitions.T
        np.fill_diagonal(scores, 1)
    return scores


@pytest.fixture
def small_stages(monkeypatch):
    monkeypatch.setattr(simrank, "STAGE_ROWS", 4)
    monkeypatch.setattr(simrank, "BLOCK_ROWS", 3)


@given(seed=st.integers(0, 1000), edges=st.sampled_from([0, 20, 60]), decay=st.sampled_from([0.1, 0.6, 0.9]))
def test_all_pairs_with_equal_neighbourhoods_equal_the_plain_iteration(small_stages, seed, edges, decay):
    links = random_graph(seed, edges=edges).edges
    twins = np.where(links < 8, links + 30, links)
    graph = Graph.build("twins", 38, np.hstack([links, twins, [links[0], twins[1]], [twins[0], links[1]]]))
    found = simrank.all_pairs(graph.adjacency, decay)
    np.testing.assert_allclose(found, plain_simrank(graph, decay), atol=simrank.ALL_PAIRS_ERROR)


def test_stages_do_not_depend_on_the_numbering(small_stages):
    graph, order = random_graph(0), np.random.default_rng(0).permutation(30)
    first, second = (
        simrank.all_pairs(version.adjacency, 0.6)
        for version in (graph, Graph.build("g", 30, np.argsort(order)[graph.edges]))
    )
    np.testing.assert_allclose(second, first[order][:, order], atol=1e-6)


def test_a_row_stops_early_only_where_the_rest_is_below_the_tolerance():
    graph = gssl.load("synthetic:nodes=400,degree=6,degrees=heavy-tailed")
    transitions = dense(rows_summing_to_one(graph.adjacency))
    term, series = np.eye(400), np.zeros((400, 400))
    for _ in range(40):
        term = 0.6 * transitions @ term @ transitions.T
        series += term
    np.fill_diagonal(series, 1)
    for node in (graph.degrees.argmax(), 0):
        (found,) = simrank.simrank_rows(graph.adjacency, np.array([node]), 0.6, np.ones(400))
        np.testing.assert_allclose(found, series[node], atol=simrank.TOLERANCE)


@pytest.mark.parametrize(("seed", "decay"), [(0, 0.6), (1, 0.6), (2, 0.8)])
def test_the_estimate_for_large_graphs_is_within_a_thousandth(seed, decay):
    graph = random_graph(seed, nodes=80, edges=110)
    node = int(graph.degrees.argmax())
    assert row(graph, node, decay, exact=False) == pytest.approx(networkx_row(graph, node, decay), abs=1e-3)


def test_list_leaves_out_the_node_and_zero_scores_and_breaks_ties_by_position():
    graph = graph_of([(0, 1), (0, 2), (0, 3), (4, 5)], nodes=7)
    assert [(found["node"], found["hops"]) for found in gssl.simrank(graph, 2)] == [("1", 2), ("3", 2)]
    assert gssl.simrank(graph, 6) == []


@pytest.mark.parametrize(
    ("options", "message"), [({"node": "x"}, "no node 'x'"), ({"decay": 1}, "at most 0.95"), ({"top": 0}, "at least 1")]
)
def test_bad_queries_are_refused(options, message):
    with pytest.raises(gssl.GsslError, match=message):
        gssl.simrank("karate", **{"node": 0} | options)


@pytest.mark.real_graphs
@pytest.mark.parametrize("name", ["texas", "chameleon-filtered"])
def test_real_graphs_equal_networkx(name):
    graph = gssl.load(name)
    expected = networkx_row(graph, 56)
    found = gssl.simrank(name, "56", top=20)
    assert [entry["score"] for entry in found] == pytest.approx(np.sort(expected)[::-1][1:21], abs=1e-3)
    assert [entry["score"] for entry in found] == pytest.approx(
        [expected[int(entry["node"])] for entry in found], abs=1e-3
    )
