"""These tests check the jobs, sentences and downloads behind the Similarity and Embeddings pages."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import gssl
from gssl.analysis import nodes
from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.runs import export
from gssl.runs.embedding import EmbeddingRef
from gssl.views.embeddings.figures import degree_bins, homophily_bins, projection_sentence
from gssl.views.embeddings.jobs import Clusters, Pca, Predict, Tsne
from gssl.views.similarity.figures import classes_sentence
from gssl.views.similarity.jobs import MeasurePairs
from tests.conftest import graph_of


def test_the_most_alike_classes_are_named_only_without_a_tie():
    def sentence(across):
        return classes_sentence("X", np.array([[1, 0.5, 0.1], [0.5, 1, across], [0.1, across, 1]]), "abc")

    assert sentence(0.6).endswith("0.40 between two classes. The most alike are b and c.")
    assert "most alike" not in sentence(0.501) + classes_sentence("X", np.eye(2), "ab")


def test_the_projection_sentence_says_when_points_coincide():
    points = np.repeat(np.eye(3)[:, :2], 4, axis=0)
    assert "only 3 places" in projection_sentence("X", points, np.arange(12) % 2, "node")
    assert "places" not in projection_sentence("X", points + np.arange(12)[:, None], np.arange(12) % 2, "node")


@pytest.mark.parametrize(("method", "score"), [("dgmae", "accuracy"), ("mlp", "accuracy"), ("hetegcd", "all")])
def test_errors_add_up_to_the_reported_score(method, score):
    result = gssl.train(method, "synthetic:nodes=200,homophily=0.7", epochs=3)
    run = result.run
    graph = run.spec.graph.open()
    before, after = (
        Predict.of(EmbeddingRef(run.spec.graph, run, epoch), split=result.split).get() for epoch in (0, run.last_epoch)
    )
    tested, predicted = before.tests
    assert np.mean(predicted == graph.labels[tested]) == pytest.approx(result.all_scores["untrained"][score].mean)
    tested, predicted = after.tests
    right = predicted == graph.labels[tested]
    assert right.mean() == pytest.approx(result.scores[score])
    for groups in (homophily_bins(nodes.local_homophily(graph)), degree_bins(graph.degrees)[0], graph.labels):
        expected = pd.Series(right).groupby(groups[tested]).mean().drop(-1, errors="ignore")
        accuracies, _ = after.accuracy_by(graph.labels, groups, groups.max() + 1)
        assert accuracies[expected.index] == pytest.approx(expected.values)
    assert np.diag(after.confusion(graph.labels, 5)) == pytest.approx(expected.values)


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
    assert found.separation_auc("random", centred=True, by_class=True) == pytest.approx(
        np.mean(values[kinds == 0][:, None] > values[kinds == 1]), abs=1e-4
    )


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
