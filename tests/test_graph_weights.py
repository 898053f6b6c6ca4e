"""A graph keeps its edge weights, its features' names and its texts through the store and every change of edges."""

from dataclasses import replace

import numpy as np
import pytest

from gssl.data.graph import Graph, both_ways
from gssl.data.links import split_links
from gssl.data.rewiring import rewired, shuffled
from gssl.data.stored import store
from gssl.data.synthetic import EdgeOptions
from gssl.data.weights import weighted_both_ways
from gssl.errors import GsslError

RNG = np.random.default_rng(0)
EDGES, WEIGHTS = RNG.integers(30, size=(2, 120)), RNG.lognormal(size=120)
NAMED = {"feature_names": ["age", "oak", "elm"], "text_columns": {"bio": range(1, 3)}}
GRAPH = Graph.build("g", 30, EDGES, RNG.random((30, 3)), np.arange(30) % 3, weights=WEIGHTS, **NAMED)


def test_the_matrices_equal_sums_in_a_loop():
    plain = np.zeros((30, 30))
    for a, b, weight in zip(*EDGES, WEIGHTS, strict=True):
        plain[a, b] += weight * (a != b)
    assert np.allclose(GRAPH.directed_weighted_adjacency.toarray(), plain)
    assert np.allclose(GRAPH.weighted_adjacency.toarray(), plain + plain.T)
    assert np.array_equal(GRAPH.weighted_adjacency.indices, GRAPH.adjacency.indices)
    edges, weights = weighted_both_ways(EDGES, WEIGHTS)
    assert np.array_equal(edges, both_ways(EDGES))
    assert np.allclose(Graph.build("g", 30, edges, weights=weights).weighted_adjacency.toarray(), plain + plain.T)
    assert np.array_equal(weighted_both_ways(edges, weights)[1], weights)


def test_zero_negative_and_huge_weights_give_positive_ones_of_a_usable_size():
    graph = Graph.build("g", 6, [range(5), range(1, 6)], weights=[0, -3, 2, 4, 1e9])
    assert graph.weights.tolist() == [0, -3, 2, 4, 1e9]
    assert graph.weighted_adjacency.diagonal(1).tolist() == [2, 3, 2, 4, 1e9]
    scaled = graph.scaled_adjacency.data
    assert np.isclose(scaled.mean(), 1)
    assert scaled.max() < 50 * scaled.min()


def test_weights_and_names_are_stored_and_are_content():
    ref = store(GRAPH)
    assert (ref.weighted, ref.words, ref.text_columns()) == (True, 2, {"bio": range(1, 3)})
    assert ref.feature_names() == ("age", "oak", "elm")
    assert ref.open().digest == GRAPH.digest
    assert ref.open().is_word.tolist() == [False, True, True]
    changes = [{}, {"weights": None}, {"weights": 2 * WEIGHTS}, {"text_columns": {}}, {"feature_names": tuple("abc")}]
    assert len({replace(GRAPH, **change).digest for change in changes}) == len(changes)
    assert Graph.build("g", 30, EDGES, weights=np.ones(120)).digest == Graph.build("g", 30, EDGES).digest


def test_weights_follow_their_edges():
    visible = split_links(GRAPH, 0).visible
    assert np.allclose(visible.weighted_adjacency.toarray(), (GRAPH.weighted_adjacency * visible.adjacency).toarray())
    for other in (shuffled(GRAPH), rewired(GRAPH, EdgeOptions())):
        assert np.allclose(np.sort(other.weighted_adjacency.data), np.sort(GRAPH.weighted_adjacency.data))
        assert other.feature_names == GRAPH.feature_names


@pytest.mark.parametrize("parts", [{"weights": [1, 2]}, {"weights": [np.nan]}, {"weights": ["a"]}, NAMED])
def test_parts_that_do_not_fit_are_refused(parts):
    with pytest.raises(GsslError):
        Graph.build("g", 2, [[0], [1]], **parts)
