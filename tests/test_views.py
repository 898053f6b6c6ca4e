"""Tests node measures, projections and rewiring against plain implementations."""

from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity

import gssl
from gssl.analysis import nodes, pairs, projection, projection_quality
from gssl.analysis.nearest_neighbours import nearest_by_cosine
from gssl.data.matrices import dense, unit_rows
from gssl.views.graph.health import health
from tests.conftest import graph_of, random_graph

seeds = st.integers(0, 10_000)


def network(graph):
    return nx.from_scipy_sparse_array(graph.adjacency)


@given(seeds)
def test_local_homophily_at_one_and_two_steps(seed):
    graph = random_graph(seed, edges=40, unlabelled=0.3)
    found = nodes.local_homophily(graph), nodes.two_hop_homophily(graph, np.arange(30))
    for steps, shares in enumerate(found, start=1):
        for node, own in enumerate(graph.labels):
            others = [graph.labels[other] for other in nx.descendants_at_distance(network(graph), node, steps)]
            matches = [label == own for label in others if label >= 0]
            assert shares[node] == pytest.approx(np.mean(matches) if matches and own >= 0 else np.nan, nan_ok=True)


def test_health_counts_each_kind_of_irregularity():
    edges = [(0, 1), (1, 0), (0, 1), (2, 2), *product([3, 4], [0, 1, 2])]
    graph = graph_of(edges, [0, 0, 1, 1, 1, -1], features=np.diag([1, 1, 1, 1, 0, 0]))
    assert [finding.count for finding in health(graph)] == [6, 1, 1, 1, 1, 2, 2, 1]


@given(seeds, st.sampled_from([0.1, 0.9]))
def test_class_cosines_and_singular_values(seed, density):
    graph = random_graph(seed, density=density, unlabelled=0.2, features=20 + 30 * (seed % 2))
    rows, labels = dense(graph.features).astype(float), graph.labels
    for found, plain in zip(
        pairs.class_cosines(graph.features, labels, graph.class_count), (rows, rows - rows.mean(axis=0)), strict=True
    ):
        cosines = cosine_similarity(plain)
        for k, j in product(range(graph.class_count), repeat=2):
            values = [cosines[a, b] for a in np.flatnonzero(labels == k) for b in np.flatnonzero(labels == j) if a != b]
            assert found[k, j] == pytest.approx(np.mean(values) if values else np.nan, abs=1e-4, nan_ok=True)
    expected = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)
    assert projection_quality.singular_values(graph.features) == pytest.approx(expected, abs=1e-4)


def test_effective_rank_and_preserved_neighbours():
    assert [
        projection_quality.effective_rank(np.array(values)) for values in ([2.0] * 4, [3.0, 0], [0.0])
    ] == pytest.approx([4, 1, 0])
    assert not projection_quality.singular_values(np.full((9, 3), 0.1, np.float32)).any()
    rows = np.random.default_rng(0).normal(size=(80, 6))
    nearest, _ = nearest_by_cosine(unit_rows(rows), 79)
    assert (nearest == np.argsort(-cosine_similarity(rows), axis=1)[:, 1:]).all()
    projected = np.argsort(np.linalg.norm(rows[:, None, :2] - rows[:, :2], axis=2), axis=1)[:, 1:]
    for size, share in projection_quality.neighbours_preserved(rows, rows[:, :2]):
        k = int(size)
        assert share == pytest.approx(
            np.mean([len(set(a[:k]) & set(b[:k])) / k for a, b in zip(nearest, projected, strict=True)])
        )


@given(seeds)
def test_coincident_points_count_alike_in_any_order(seed):
    rng = np.random.default_rng(seed)
    points, labels = rng.normal(size=(12, 2))[rng.integers(12, size=30)], rng.integers(3, size=30)
    apart = np.linalg.norm(points[:, None] - points, axis=2) + np.diag(np.full(30, np.inf))
    expected = np.mean([np.mean(labels[row == row.min()] == own) for row, own in zip(apart, labels, strict=True)])
    assert projection_quality.nearest_in_class(points, labels) == pytest.approx(expected)
    on_circle = unit_rows(points)
    assert projection_quality.neighbours_preserved(points, on_circle)[:, 1] == pytest.approx(1)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("name", ["words:nodes=200", "synthetic:nodes=200"])
def test_a_row_left_out_of_a_projection_gets_its_own_place(name, dimensions):
    rows = gssl.load(name).features
    unit = dense(unit_rows(rows))
    fitted = PCA(dimensions, svd_solver="full").fit(unit[1:])
    points, found = fitted.transform(unit[1:]), projection.OutOfSampleRow.of(rows[1:], rows[[0]])
    assert found.place(points, linear=True) == pytest.approx(fitted.transform(unit[:1])[0], abs=2e-3)
    assert np.sort(unit[1:] @ unit[0])[-10:][::-1] == pytest.approx(unit[1:][found.nearest] @ unit[0], abs=1e-6)


@pytest.mark.parametrize("project", [projection.umap_points, projection.tsne_points])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_projections_part_clusters_and_cope_with_degenerate_rows(project, dimensions):
    graph = gssl.load("words:nodes=100")
    points = project(graph.features, dimensions)
    assert points.shape == (100, dimensions) and np.ptp(points, axis=0).min() > 1
    assert projection_quality.nearest_in_class(points, graph.labels) > 0.8
    for rows in (np.ones((5, 1)), np.zeros((30, 4))):
        assert np.isfinite(project(rows, dimensions)).all()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_tsne_spreads_its_start_from_the_first_steps(dimensions, monkeypatch):
    """Whether a shrunken projection recovers depends on rounding. That it shrinks in the first half does not."""
    monkeypatch.setattr(projection, "TSNE_STEPS", 250)
    assert np.ptp(projection.tsne_points(gssl.load("words:nodes=110").features, dimensions), axis=0).min() > 1


@pytest.mark.parametrize("structure", [0, 1])
def test_rewiring_sets_homophily_and_keeps_all_else(structure):
    before, after = gssl.load("digits"), gssl.load(f"Digits:Homophily=0.3, structure={structure}")
    assert after.name == "digits:homophily=0.3" + ",structure=1" * structure
    assert gssl.stats(after)["homophily"]["edge"] == pytest.approx(0.3, abs=1e-3)
    assert after.adjacency.nnz == before.adjacency.nnz and (after.features == before.features).all()
    assert (gssl.stats(after)["homophily"]["label_informativeness"] > 0.4) == bool(structure)


def test_shuffling_keeps_the_degrees_and_loses_the_classes():
    before, after = gssl.load("words:homophily=0.9"), gssl.load("words:edges=shuffled,homophily=0.9")
    assert sorted(before.degrees) == sorted(after.degrees)
    assert abs(gssl.stats(after)["homophily"]["adjusted"]) < 0.03
