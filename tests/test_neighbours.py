"""Tests each node's top k by SimRank, PageRank and cosine: exact on small graphs, approximate on large ones."""

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import gssl
from gssl.analysis import pagerank, pruning, simrank
from gssl.data.graph import Graph
from gssl.data.matrices import dense, rows_summing_to_one, unit_rows
from gssl.nn import neighbours
from gssl.nn.random_walk import DeviceWalk
from tests.conftest import graph_of, random_graph
from tests.test_simrank import diagonal, plain_simrank

CPU = torch.device("cpu")
HUBS = "synthetic:nodes=600,degree=8,degrees=heavy-tailed"


def top_simrank(graph, count, device=CPU):
    return dense(simrank.top_simrank(DeviceWalk(graph.adjacency, device), diagonal(graph), 0.6, count))


def top_pagerank(graph, count, device=CPU):
    return dense(pagerank.top_pagerank(DeviceWalk(graph.adjacency, device), count))


@pytest.fixture
def cells(monkeypatch):
    for name, value in {"EXACT_COSINES_UP_TO": 0, "CELL_NODES": 20, "SEARCHED_CELLS": 8, "LARGEST_CELL": 80}.items():
        monkeypatch.setattr(neighbours, name, value)


@given(seed=st.integers(0, 1000), count=st.sampled_from([1, 4, 100]))
def test_top_simrank_holds_each_rows_largest_scores(seed, count):
    graph = random_graph(seed, edges=40)
    expected, found = plain_simrank(graph), top_simrank(graph, count)
    assert ((found > 0).sum(axis=1) <= count).all() and (np.diag(found) == 1).all()
    np.testing.assert_allclose(found[found > 0], expected[found > 0], atol=0.004)
    np.testing.assert_allclose(np.sort(found)[:, -count:], np.sort(expected)[:, -count:], atol=0.004)


def test_simrank_is_symmetric_follows_renumbering_and_is_zero_across_a_bipartite_graph():
    graph = random_graph(0)
    found = top_simrank(graph, 30)
    np.testing.assert_allclose(found, found.T, atol=1e-6)
    assert (found - np.eye(30)).max() <= 0.6
    order = np.random.default_rng(0).permutation(30)
    renumbered = Graph.build("g", 30, np.argsort(order)[graph.edges])
    np.testing.assert_allclose(top_simrank(renumbered, 30), found[order][:, order], atol=1e-5)
    women = gssl.load("southern-women")
    assert not top_simrank(women, 32)[women.labels[:, None] != women.labels].any()


def test_ties_go_to_the_lower_position():
    assert np.flatnonzero(top_simrank(Graph.from_networkx(nx.star_graph(6)), 3)[5]).tolist() == [1, 2, 5]


def test_pagerank_equals_the_inverse():
    graph = random_graph(0, nodes=300, edges=500)
    expected = 0.15 * np.linalg.inv(np.eye(300) - 0.85 * dense(rows_summing_to_one(graph.adjacency)))
    np.testing.assert_allclose(top_pagerank(graph, 300), expected, atol=0.002)


@given(seed=st.integers(0, 1000), count=st.integers(1, 12))
def test_largest_per_row_equals_a_stable_sort(seed, count):
    values = np.random.default_rng(seed).integers(4, size=(9, 11)).astype(np.float32) / 3
    ranks = np.argsort(-values, axis=1, kind="stable").argsort(axis=1)
    np.testing.assert_array_equal(
        dense(pruning.largest_per_row(sparse.csr_array(values), count)), values * (ranks < count)
    )


@pytest.mark.parametrize("search", [top_simrank, top_pagerank])
def test_the_pruned_top_32_hold_95_percent_of_the_true_mass_and_never_overrate(search, monkeypatch):
    graph = gssl.load(HUBS)
    true = search(graph, graph.node_count)
    monkeypatch.setattr(pruning, "PRUNED_ABOVE", 0)
    monkeypatch.setattr(pruning, "BLOCK_PRODUCTS", 100_000)
    found = search(graph, 32)
    assert ((found > 0).sum(axis=1) <= 32).all() and np.diag(found).all() and (found <= true + 0.004).all()
    for scores in (true, found):
        np.fill_diagonal(scores, 0)
    assert true[found > 0].sum() >= 0.95 * np.sort(true)[:, -31:].sum()
    assert found.sum() >= 0.9 * true[found > 0].sum()


def test_pruning_copes_with_no_edges_and_with_a_hub_of_ties():
    np.testing.assert_array_equal(dense(simrank.pruned_simrank(graph_of([], nodes=3).adjacency, 0.6, 2)), np.eye(3))
    star = simrank.pruned_simrank(Graph.from_networkx(nx.star_graph(500)).adjacency, 0.6, 3)[[400]]
    assert star.indices.tolist() == [1, 2, 400] and star.data == pytest.approx([0.6, 0.6, 1])


@pytest.mark.parametrize("name", ["synthetic:nodes=600", "words:nodes=600"])
def test_the_search_in_cells_holds_95_percent_of_the_true_cosines(name, cells):
    rows = gssl.load(name).inputs
    cosines = dense(unit_rows(rows) @ unit_rows(rows).T)
    np.fill_diagonal(cosines, -np.inf)
    found = neighbours.nearest_neighbours(rows, 5, CPU).numpy()
    assert np.take_along_axis(cosines, found, axis=1).sum() >= 0.95 * np.sort(cosines)[:, -5:].sum()


@pytest.mark.parametrize(("value", "count"), [(0, 5), (1, 5), (1, 150)])
def test_many_equal_rows_still_get_distinct_others(value, count, cells):
    found = neighbours.nearest_neighbours(np.full((300, 4), value, np.float32), count, CPU).numpy()
    assert all(len({node, *row}) == count + 1 for node, row in enumerate(found.tolist()))


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("name", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_cosine_search_stays_on_the_device_it_is_given(name, approximate, monkeypatch):
    if approximate:
        monkeypatch.setattr(neighbours, "EXACT_COSINES_UP_TO", 0)
        monkeypatch.setattr(neighbours, "CELL_NODES", 5)
    rows = random_graph(0, density=0.9).inputs
    with torch.device("meta"):  # a tensor made without a device would land there, and fail
        found = neighbours.nearest_neighbours(rows, 3, torch.device(name))
    assert found.device.type == name
    assert found.sort().values.tolist() == neighbours.nearest_neighbours(rows, 3, CPU).sort().values.tolist()


@pytest.mark.parametrize("search", [top_simrank, top_pagerank])
@pytest.mark.parametrize("name", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_walks_stay_on_the_device_they_are_given(name, search):
    graph = random_graph(0)
    with torch.device("meta"):
        found = search(graph, 4, torch.device(name))
    assert found.sum() == pytest.approx(search(graph, 4).sum(), abs=1e-3)
