import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gssl
from gssl.analysis import neighbourhood, simrank
from gssl.data.graph import Graph
from tests.conftest import graph_of, random_graph


def row(graph, node, decay=0.6, exact=True):
    diagonal = simrank.exact_diagonal(graph.adjacency, decay, lambda done: None) if exact else None
    return simrank.similarity_rows(graph.adjacency, np.array([node]), decay, diagonal)[0]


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


def test_drawing_puts_nodes_on_the_ring_of_their_distance():
    graph, nodes = Graph.from_networkx(nx.path_graph(8)), np.array([1, 0, 2, 3, 7])
    hops = neighbourhood.hop_distances(graph, 1, nodes)
    assert hops.tolist() == [0, 1, 1, 2, 6]
    points = neighbourhood.rings(neighbourhood.Piece.of(graph, nodes), hops)
    assert np.linalg.norm(points, axis=1) == pytest.approx([0, 1, 1, 2, 3])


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
