"""The approximations that large graphs get, against the exact searches that small ones get."""

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import gssl
from gssl.data import walks
from gssl.data.graph import Graph
from gssl.data.matrices import dense, unit_rows
from gssl.nn import neighbours
from tests.conftest import graph_of, random_graph
from tests.test_layers import CPU
from tests.test_sigma import as_array, diagonal

HUBS = "synthetic:nodes=600,degree=8,degrees=heavy-tailed"
SEARCHES = {
    "simrank": lambda graph, count, device=CPU: neighbours.top_simrank(graph, diagonal(graph), 0.6, count, device),
    "pagerank": lambda graph, count, device=CPU: neighbours.top_pagerank(graph, count, device),
}


@pytest.fixture
def cells(monkeypatch):
    for name, value in {"EXACT_COSINES_UP_TO": 0, "CELL_NODES": 20, "SEARCHED_CELLS": 8, "LARGEST_CELL": 80}.items():
        monkeypatch.setattr(neighbours, name, value)


@given(seed=st.integers(0, 1000), count=st.integers(1, 12))
def test_largest_per_row_equals_a_stable_sort(seed, count):
    values = np.random.default_rng(seed).integers(4, size=(9, 11)).astype(np.float32) / 3
    ranks = np.argsort(-values, axis=1, kind="stable").argsort(axis=1)
    np.testing.assert_array_equal(
        dense(walks.largest_per_row(sparse.csr_array(values), count)), values * (ranks < count)
    )


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
def test_the_pruned_top_32_hold_95_percent_of_the_true_mass_and_never_overrate(search, monkeypatch):
    graph = gssl.load(HUBS)
    true = as_array(*search(graph, graph.node_count))
    monkeypatch.setattr(neighbours, "EXACT_WALKS_UP_TO", 0)
    monkeypatch.setattr(walks, "BLOCK_PRODUCTS", 100_000)
    found = as_array(*search(graph, 32))
    assert ((found > 0).sum(axis=1) <= 32).all() and np.diag(found).all() and (found <= true + 0.004).all()
    for scores in (true, found):
        np.fill_diagonal(scores, 0)
    assert true[found > 0].sum() >= 0.95 * np.sort(true)[:, -31:].sum()
    assert found.sum() >= 0.9 * true[found > 0].sum()


def test_pruning_copes_with_no_edges_and_with_a_hub_of_ties():
    np.testing.assert_array_equal(dense(walks.pruned_simrank(graph_of([], nodes=3).adjacency, 0.6, 2)), np.eye(3))
    star = walks.pruned_simrank(Graph.from_networkx(nx.star_graph(500)).adjacency, 0.6, 3)[[400]]
    assert star.indices.tolist() == [1, 2, 400] and star.data == pytest.approx([0.6, 0.6, 1])


@pytest.mark.parametrize("name", ["synthetic:nodes=600", "words:nodes=600"])
def test_the_search_in_cells_holds_95_percent_of_the_true_cosines(name, cells):
    rows = gssl.load(name).inputs
    cosines = dense(unit_rows(rows) @ unit_rows(rows).T)
    np.fill_diagonal(cosines, -np.inf)
    found = neighbours.nearest(rows, 5, CPU).numpy()
    assert np.take_along_axis(cosines, found, axis=1).sum() >= 0.95 * np.sort(cosines)[:, -5:].sum()


@pytest.mark.parametrize(("value", "count"), [(0, 5), (1, 5), (1, 150)])
def test_piles_of_equal_rows_still_get_distinct_others(value, count, cells):
    found = neighbours.nearest(np.full((300, 4), value, np.float32), count, CPU).numpy()
    assert all(len({node, *row}) == count + 1 for node, row in enumerate(found.tolist()))


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("name", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_searches_stay_on_the_device_they_are_given(name, approximate, monkeypatch):
    if approximate:
        for limit, value in {"EXACT_WALKS_UP_TO": 0, "EXACT_COSINES_UP_TO": 0, "CELL_NODES": 5}.items():
            monkeypatch.setattr(neighbours, limit, value)
    graph, device = random_graph(0, density=0.9), torch.device(name)
    with torch.device("meta"):  # a tensor made without a device would land there, and fail
        near = neighbours.nearest(graph.inputs, 3, device)
        weights = [search(graph, 4, device)[1] for search in SEARCHES.values()]
    assert {found.device.type for found in (near, *weights)} == {name}
    assert near.sort().values.tolist() == neighbours.nearest(graph.inputs, 3, CPU).sort().values.tolist()
    for found, search in zip(weights, SEARCHES.values(), strict=True):
        assert found.sum().item() == pytest.approx(search(graph, 4)[1].sum().item(), abs=1e-3)
