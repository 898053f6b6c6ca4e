"""Tests probes, pairs and projections against scikit-learn and plain loops."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

import gssl
from gssl.analysis import logistic, metrics, pairs, probe, profile, projection
from gssl.analysis.clustering import clustering_scores
from gssl.analysis.score import score_over_splits
from gssl.data.matrices import dense
from gssl.data.splits import load_splits
from tests.conftest import random_graph


def nothing():
    pass


@pytest.mark.parametrize("rotate_up_to", [0, 600])
@pytest.mark.parametrize(
    "name", ["synthetic:nodes=200", "synthetic:nodes=200,classes=2,signal=1", "words:nodes=100,signal=0.2"]
)
def test_logistic_path_equals_scikit_learn(name, rotate_up_to, monkeypatch):
    monkeypatch.setattr(logistic, "ROTATE_UP_TO", rotate_up_to)
    graph = gssl.load(name)
    x = probe.standardised(graph.features)
    weights, intercepts = logistic.logistic_path(x, graph.labels, probe.C_VALUES)
    for strength, weight, intercept in zip(probe.C_VALUES, weights, intercepts, strict=True):
        expected = LogisticRegression(C=strength, tol=1e-9, max_iter=5000).fit(x, graph.labels).predict_proba(x)
        np.testing.assert_allclose(special.softmax(x @ weight + intercept, axis=1), expected, atol=0.02)


@pytest.mark.parametrize("fit", [probe.logistic_probe, probe.adam_probe])
def test_probes_learn_and_never_look_at_test_labels(fit):
    graph = gssl.load("synthetic:nodes=400,signal=4")
    split, scrambled = load_splits(graph)[0], graph.labels.copy()
    scrambled[split.test] = scrambled[split.test][::-1]
    (first,), (second,) = (fit(graph.features, labels, [split], nothing) for labels in (graph.labels, scrambled))
    np.testing.assert_array_equal(first.logits, second.logits)
    assert metrics.accuracy(graph.labels[split.test], first.logits.argmax(axis=1)) > 0.9


@pytest.mark.parametrize("method", ["raw", "mlp"])
def test_two_separable_classes_get_a_high_accuracy_as_well_as_a_high_auc(method):
    scores = gssl.train(method, "synthetic:classes=2,nodes=100,signal=6").scores
    assert min(scores["accuracy"], scores["auc"]) > 0.95


def test_probe_copes_with_a_class_missing_from_training_and_with_constant_input():
    graph = gssl.load("synthetic:nodes=200,signal=6")
    split = load_splits(graph)[0]
    split = split._replace(train=split.train[graph.labels[split.train] != 2])
    (fitted,) = probe.logistic_probe(graph.features, graph.labels, [split], nothing)
    assert set(fitted.logits.argmax(axis=1)) == {0, 1, 3, 4}
    (constant,) = probe.logistic_probe(np.ones((200, 4), np.float32), graph.labels, [split], nothing)
    assert set(constant.logits.argmax(axis=1)) == {np.bincount(graph.labels[split.train]).argmax()}


@given(st.integers(0, 1000))
def test_auc_equals_scikit_learn_with_ties(seed):
    rng = np.random.default_rng(seed)
    labels, logits = np.arange(40) % 2, rng.integers(4, size=(40, 2))
    assert metrics.roc_auc_of_logits(labels, logits) == pytest.approx(
        roc_auc_score(labels, logits[:, 1] - logits[:, 0])
    )


def test_one_split_gets_the_binomial_spread():
    score = score_over_splits(metrics.accuracy, [(np.arange(400) % 2, np.zeros(400))])
    assert (score.mean, score.spread) == pytest.approx((0.5, 0.025), abs=0.004)


def test_clustering_matches_clusters_to_classes_and_skips_unlabelled_nodes():
    truth = np.arange(90) % 3
    scores = clustering_scores(np.eye(3, dtype=np.float32)[truth], np.where(np.arange(90) < 9, -1, 2 - truth), nothing)
    assert [score.mean for score in scores.values()] == pytest.approx([1] * 4)


@given(seed=st.integers(0, 1000), density=st.sampled_from([0.1, 0.9]), centred=st.booleans())
def test_histograms_of_a_small_graph_count_every_pair(seed, density, centred):
    graph = random_graph(seed, density=density, unlabelled=0.2)
    found = pairs.similarities(graph.features, pairs.draw_sample(graph), graph.labels).of(centred)
    x = dense(graph.features).astype(float)
    cosines, labels = cosine_similarity(x - centred * x.mean(axis=0)), graph.labels
    known = np.outer(labels >= 0, labels >= 0)
    kinds = [known & (labels[:, None] == labels), known & (labels[:, None] != labels), ~known]
    for relation, related in enumerate([dense(graph.adjacency) > 0, np.ones((30, 30), bool)]):
        for kind, chosen in enumerate(kinds):
            values = cosines[np.triu(related & chosen, 1)]
            expected = np.histogram(np.minimum(values + 1e-6, 1), pairs.BIN_EDGES)[0]
            np.testing.assert_array_equal(found.counts[relation, kind], expected)
            assert not len(values) or found.means[relation, kind] == pytest.approx(values.mean(), abs=1e-5)


def test_sample_of_a_large_graph_is_unbiased_and_holds_its_pairs():
    graph = gssl.load("synthetic:nodes=20000,degrees=heavy-tailed,homophily=0.3")
    sample = pairs.draw_sample(graph)
    first, second = sample.nodes[sample.linked]
    assert graph.adjacency[first, second].all()
    assert np.mean(graph.labels[first] == graph.labels[second]) == pytest.approx(0.3, abs=0.03)
    for nodes in (sample.shown, sample.random):
        assert np.median(graph.degrees[sample.nodes[nodes]]) == pytest.approx(np.median(graph.degrees), abs=1)
    rows = graph.features[sample.nodes]
    expected = [cosine_similarity(rows[[a]], rows[[b]]).item() for a, b in sample.random.T[-20:]]
    assert pairs.cosines(rows, sample.random)[-20:] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [20, 400])
def test_pca_equals_scikit_learn(width, layout):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(150, 2)) * [3, 2] @ rng.normal(size=(2, width)) + rng.normal(5, 1, (150, width))).astype(
        np.float32
    )
    coordinates, shares = projection.principal_components(layout(x), 2)
    expected = PCA(2, svd_solver="full").fit(x)
    np.testing.assert_allclose(abs(coordinates), abs(expected.transform(x)), atol=0.02)
    assert shares == pytest.approx(expected.explained_variance_ratio_, abs=1e-4)


def test_alignment_undoes_turning_mirroring_and_scaling():
    points = projection.aligned(np.random.default_rng(0).normal(size=(50, 2)), None)
    np.testing.assert_allclose(
        projection.aligned(7 * points @ [[0.6, 0.8], [0.8, -0.6]] + 3, points), points, atol=1e-5
    )


@pytest.mark.real_graphs
@pytest.mark.parametrize(
    ("name", "expected"), [("cora", 0.40), ("citeseer", 0.51), ("texas", -0.07), ("wisconsin", 0.11)]
)
def test_smoothness_matches_an_independent_measurement(name, expected):
    assert profile.smoothness(gssl.load(name)) == pytest.approx(expected, abs=0.01)
