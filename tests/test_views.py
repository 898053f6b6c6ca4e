"""The analyses behind the Graph, Similarity and Embeddings pages, against plain implementations."""

import io
import zipfile
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity

import gssl
from gssl.analysis import nodes, pairs, projection, projection_quality
from gssl.analysis.nearest_neighbours import nearest_by_cosine
from gssl.data.graph import Graph
from gssl.data.matrices import dense, unit_rows
from gssl.errors import GsslError
from gssl.figures.similarity import classes_sentence, separation_auc
from gssl.runs import export
from gssl.views.embeddings.figures import picture_sentence
from gssl.views.embeddings.jobs import Clusters, Pca, Predict, Tsne
from gssl.views.embeddings.predictions import degree_bands, homophily_bands
from gssl.views.graph.health import health
from gssl.views.similarity.jobs import MeasurePairs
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
    sentence = picture_sentence("X", points, labels, "node")
    assert f"only {len(np.unique(points, axis=0))} places" in sentence
    on_circle = unit_rows(points)
    assert projection_quality.neighbours_preserved(points, on_circle)[:, 1] == pytest.approx(1)


def test_the_most_alike_classes_are_named_only_without_a_tie():
    def sentence(across):
        return classes_sentence("X", np.array([[1, 0.5, 0.1], [0.5, 1, across], [0.1, across, 1]]), "abc")

    assert sentence(0.6).endswith("0.40 between two classes. The most alike are b and c.")
    assert "most alike" not in sentence(0.501) + classes_sentence("X", np.eye(2), "ab")


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("name", ["words:nodes=200", "synthetic:nodes=200"])
def test_a_row_left_out_of_a_projection_gets_its_own_place(name, dimensions):
    rows = gssl.load(name).features
    unit = dense(unit_rows(rows))
    fitted = PCA(dimensions, svd_solver="full").fit(unit[1:])
    points, found = fitted.transform(unit[1:]), projection.Newcomer.among(rows[1:], rows[[0]])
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


@pytest.mark.parametrize(("method", "score"), [("dgmae", "accuracy"), ("mlp", "accuracy"), ("hetegcd", "all")])
def test_errors_add_up_to_the_reported_score(method, score):
    result = gssl.train(method, "synthetic:nodes=200,homophily=0.7", epochs=3)
    spec = result.run.spec
    graph, last = spec.graph.open(), result.run.outcome.frames[-1]
    before, found = (Predict(graph=spec.graph, run=spec, epoch=epoch, split=result.split).get() for epoch in (0, last))
    untrained = result.all_scores["untrained"][score].mean
    assert np.mean(before.tests[1] == graph.labels[before.tests[0]]) == pytest.approx(untrained)
    tested, right = found.tests[0], found.tests[1] == graph.labels[found.tests[0]]
    assert right.mean() == pytest.approx(result.scores[score])
    for groups in (homophily_bands(nodes.local_homophily(graph)), degree_bands(graph.degrees)[0], graph.labels):
        expected = pd.Series(right).groupby(groups[tested]).mean().drop(-1, errors="ignore")
        assert found.accuracy_by(graph.labels, groups, groups.max() + 1)[0][expected.index] == pytest.approx(
            expected.values
        )
    assert np.diag(found.confusion(graph.labels, 5)) == pytest.approx(expected.values)


def test_rows_that_differ_only_by_rounding_fall_on_one_point():
    features = np.random.default_rng(0).uniform(1, 2, (30, 1)) * [1, 2, 3]
    graph = gssl.train("raw", graph_of([(0, 1)], np.arange(30) % 2, features=features)).run.spec.graph
    assert not Pca(graph=graph).get().points.any() and not Tsne(graph=graph, dimensions=3).get().points.any()


def test_clusters_take_the_colours_of_their_classes():
    graph = gssl.train("raw", "words:nodes=200,signal=0.9").run.spec.graph
    assert np.mean(Clusters(graph=graph).get() == graph.open().labels) > 0.95


def test_a_large_graph_records_every_relation_at_every_epoch():
    spec = gssl.train("dgmae", "synthetic:nodes=8100,degree=4,homophily=0.9", epochs=2, width=8).run.spec
    found = MeasurePairs(graph=spec.graph, run=spec, epoch=1).get()
    counts = {name: measured.related.pairs.shape[1] for name, measured in found.relations.items()}
    assert min(counts.values()) > 900 and counts["two-hop"] == 1000
    values, kinds = found.relations["random"].cosines[1], found.relations["random"].kinds
    assert separation_auc(found, "random", True, True) == pytest.approx(
        np.mean(values[kinds == 0][:, None] > values[kinds == 1]), abs=1e-4
    )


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


def test_an_embedding_is_not_saved_under_an_unknown_ending(tmp_path):
    result = gssl.train("raw", "karate")
    for name in ("model.pt", "embedding"):
        with pytest.raises(GsslError, match=r"must end in \.csv, \.parquet, \.zip"):
            result.save(tmp_path / name)
        assert not (tmp_path / name).exists()
    assert export.file_stem("GCN (quick, ../a)", "words:homophily=0.1") == "gcn-quick-a-words-homophily-0.1"


def test_downloads_hold_the_same_numbers_by_id():
    graph = Graph.build("g", ["007", "=1+1", "a\tb"], [[0], [1]], np.eye(3) / 3, [0, -1, 1], ["x", "y"])
    files = {suffix: io.BytesIO() for suffix in export.WRITERS}
    for suffix, file in files.items():
        export.WRITERS[suffix](file, graph.node_ids, graph.features, ["x", "", "y"])
        file.seek(0)
    table, text, archive = (
        pd.read_parquet(files[".parquet"]),
        pd.read_csv(files[".csv"], dtype={"node": str}),
        zipfile.ZipFile(files[".zip"]),
    )
    assert (table["node"].tolist(), text["node"].tolist()) == (["007", "=1+1", "a\tb"], ["007", "'=1+1", "a\tb"])
    assert archive.read("metadata.tsv") == b"node\tclass\n007\tx\n'=1+1\t\na b\ty\n"
    for numbers in (table.iloc[:, 1:], text.iloc[:, 1:], np.loadtxt(archive.open("vectors.tsv"))):
        assert (np.array(numbers, np.float32) == graph.features).all()
