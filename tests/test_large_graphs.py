"""The paths that only large graphs take are forced on small ones, and checked against plain implementations."""

import numpy as np
import pytest
from scipy.sparse import csgraph

import gssl
from gssl.analysis import homophily
from gssl.data import hops, matrices, threads
from gssl.data.matrices import dense, one_hot
from tests.conftest import random_graph

HUBS = "synthetic:nodes=400,degree=6,degrees=heavy-tailed"


@pytest.mark.parametrize("count", [1, 3])
def test_a_product_shared_among_threads_is_the_same(count, monkeypatch):
    monkeypatch.setattr(threads, "SHARED_FROM", 0)
    monkeypatch.setattr(threads, "thread_count", lambda: count)
    adjacency, columns = random_graph(0).adjacency, np.random.default_rng(0).random((30, 4))
    np.testing.assert_array_equal(threads.multiplier(adjacency)(columns), adjacency @ columns)


@pytest.mark.parametrize(("unlabelled", "kind"), [(0, np.float32), (0.3, bool), (1, np.float32)])
def test_sums_by_code_equal_the_product(unlabelled, kind):
    graph = random_graph(0, unlabelled=unlabelled)
    found = matrices.sums_by_code(graph.adjacency.astype(kind), graph.labels, graph.class_count)
    np.testing.assert_array_equal(dense(found), dense(graph.adjacency @ one_hot(graph.labels, graph.class_count)))


def test_statistics_do_not_depend_on_the_blocks(monkeypatch):
    graph = gssl.load(HUBS)
    whole = homophily.statistics(graph).as_dict()
    monkeypatch.setattr(matrices, "BLOCK_ROWS", 64)
    monkeypatch.setattr(hops, "BLOCK_PATHS", 2000)
    found = homophily.statistics(graph).as_dict()
    assert all(found[part] == pytest.approx(whole[part]) for part in ("homophily", "chance"))
    np.testing.assert_allclose(matrices.column_moments(graph.inputs)[1], graph.inputs.var(axis=0), rtol=1e-4)


def test_drawn_two_hop_rows_hold_only_true_pairs_and_keep_short_rows_whole(monkeypatch):
    for name, value in {"AFFORDABLE_PATHS": 0, "KEPT_PAIRS": 0, "KEPT_PER_NODE": 16, "LISTED_PER_KEPT": 2}.items():
        monkeypatch.setattr(hops, name, value)
    graph, sources = gssl.load(HUBS), np.random.default_rng(0).permutation(400)[:300]
    true, paths = csgraph.shortest_path(graph.adjacency)[sources] == 2, hops.two_step_paths(graph)[sources]
    rows = hops.two_hop_rows(graph, sources)
    found = dense(rows)
    assert (rows.data == 1).all() and true[found > 0].all()
    assert (paths <= 16).any() and (found == true)[paths <= 16].all()
    assert found[paths > 32].sum(axis=1).max() <= 16 and found[paths > 32].sum(axis=1).mean() > 12
