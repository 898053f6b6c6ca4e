"""Imbalanced classes are split, fitted and scored with regard to the rare one."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn import metrics as reference
from sklearn.linear_model import LogisticRegression

import gssl
from gssl.analysis import metrics
from gssl.analysis.logistic import logistic_path
from gssl.analysis.probe import adam_probe, logistic_probe
from gssl.analysis.ranking import RECALLS, Ranking
from gssl.analysis.scoring import Scoring
from gssl.data import catalogue
from gssl.data.graph import TEST, TRAIN, VALIDATION, Collection, Graph
from gssl.data.imbalance import BENCHMARKS, balancing_weights, rare_class
from gssl.data.splits import STRATIFIED, load_splits
from gssl.data.stored import GraphRef, store
from gssl.nn.imbalanced import ImbalancedNodes
from gssl.runs.embedding import EmbeddingRef
from gssl.views.embeddings.jobs import Predict
from gssl.views.mixer.jobs import FindBestMix
from tests.pages import texts, visit


def graph_of(*sizes, signal=2.5):
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    features = rng.standard_normal((len(labels), 4)) + signal * np.eye(4)[labels]
    names = ["fraud" if size == min(sizes) else f"kind {label}" for label, size in enumerate(sizes)]
    return Graph.build("accounts", len(labels), rng.integers(len(labels), size=(2, 600)), features, labels, names)


@pytest.mark.parametrize(
    ("sizes", "metric", "rare"),
    [
        ((80, 20), "auc", None),
        ((81, 20), "ap", 1),
        ((4, 96), "ap", 0),
        ((98, 2), "auc", None),
        ((50, 50, 1), "accuracy", None),
        ((60, 5, 30, 1), "macro_f1", 1),
        ((101, 33, 30, 18, 1), "accuracy", None),  # Texas
        ((102, 32, 30, 18, 1), "macro_f1", 3),
    ],
)
def test_the_rule(sizes, metric, rare):
    scoring = Scoring.of(np.repeat(np.arange(len(sizes)), sizes))
    assert (scoring.metric.key, scoring.rare) == (metric, rare)


def test_the_exempt_graphs_are_those_of_the_catalogue():
    listed = {(listing.nodes, listing.classes) for listing in catalogue.listings().values()}
    assert {shape[:2] for shape in BENCHMARKS} <= listed
    assert rare_class(np.full(9, -1)) is None


@pytest.mark.parametrize("sizes", [(90, 10), (10, 90), (70, 22, 8)])
def test_scores_and_losses_equal_scikit_learn(sizes):
    graph = graph_of(*sizes, signal=1)
    labels, logits, scoring = graph.labels, graph.features[:, : len(sizes)].round(), Scoring.of(graph.labels)
    rare, predicted = labels == scoring.rare, logits.argmax(axis=1)
    expected = reference.f1_score(labels, predicted, average="macro")
    if len(sizes) == 2:
        expected = reference.average_precision_score(rare, logits[:, scoring.rare] - logits[:, 1 - scoring.rare])
    nodes = ImbalancedNodes(np.arange(100), labels, torch.device("cpu"), scoring.rare)
    assert scoring.score(labels, logits) == pytest.approx(expected)
    assert nodes.selection_score(torch.tensor(logits)).item() == pytest.approx(expected)
    found = [one(rare, predicted == scoring.rare) for one in (metrics.precision, metrics.recall, metrics.f1)]
    assert found == pytest.approx(
        [one[1] for one in reference.precision_recall_fscore_support(rare, predicted == scoring.rare)[:3]]
    )

    x = graph.features.astype(float)
    weights, intercepts = logistic_path(x, labels, [1.0], importance=balancing_weights(labels))
    fitted, model = torch.tensor(x @ weights[0] + intercepts[0]), LogisticRegression(class_weight="balanced")
    probabilities = model.fit(x, labels).predict_proba(x)
    np.testing.assert_allclose(fitted.softmax(dim=1), probabilities, atol=0.01)
    loss = reference.log_loss(labels, probabilities, sample_weight=balancing_weights(labels))
    assert nodes.cross_entropy(fitted).item() == pytest.approx(loss, abs=0.01)


def test_the_threshold_has_the_best_f1_of_all():
    graph = graph_of(12, 188, signal=1)
    logits, rare = graph.features[:, :2], graph.labels == 0
    decided = (logits + Scoring(2, 0).offsets(graph.labels, logits)).argmax(axis=1) == 0
    margins = logits[:, 0] - logits[:, 1]
    assert metrics.f1(rare, decided) == max(metrics.f1(rare, margins >= cut) for cut in margins)


@pytest.mark.parametrize("fit", [logistic_probe, adam_probe])
def test_test_labels_choose_no_threshold(fit):
    graph = graph_of(280, 20)
    split, scrambled = load_splits(graph)[0], graph.labels.copy()
    scrambled[split.test] = scrambled[split.test][::-1]
    (first,), (second,) = (fit(graph.features, labels, [split], lambda: None) for labels in (graph.labels, scrambled))
    np.testing.assert_array_equal(first.logits, second.logits)


@pytest.mark.parametrize("count", [3, 4, 5, 7])
def test_each_part_of_each_split_has_the_rare_class(count):
    graph = graph_of(100, count, 2)
    splits = load_splits(graph)
    assert len(splits) == 10
    assert all(1 in graph.labels[part] for split in splits for part in split)


@pytest.mark.parametrize(("method", "sizes"), [("raw", (285, 15)), ("raw", (15, 285)), ("mlp", (15, 285))])
def test_a_rare_class_is_found_however_it_is_numbered(method, sizes):
    result = gssl.train(method, graph_of(*sizes), settings={"epochs": 30} if method == "mlp" else {})
    assert (result.split, next(iter(result.scores))) == (STRATIFIED, "ap")
    assert min(result.scores["ap"], result.scores["validation"], result.scores["recall"]) > 0.6
    chance = result.baselines["majority"]
    assert [chance[key] for key in ("accuracy", "ap", "recall", "auc")] == pytest.approx([0.95, 0.05, 0, 0.5])


def test_a_reference_of_the_first_format_learns_its_rare_class():
    for graph in (graph_of(10, 90), replace(graph_of(10, 90), splits={"given": np.ones((1, 100), np.int8)})):
        ref = store(graph)
        old = ref.model_copy(update={"splits": tuple(name for name in ref.splits if name != STRATIFIED)})
        assert GraphRef.model_validate_json(old.model_dump_json(exclude={"rare"})) == ref
        assert ref.rare == 0


@pytest.mark.parametrize(("sizes", "key"), [((10, 110), "ap"), ((80, 10, 30), "macro_f1")])
def test_the_mixer_its_page_and_the_errors_view_agree(sizes, key):
    result = gssl.train("mixer", graph_of(*sizes))
    run, score = result.run, result.scores[key]
    assert result.as_dict()["metric"] == key
    assert score > result.baselines["majority"][key] + 0.3
    assert FindBestMix(graph=run.spec.graph).get().test.mean == pytest.approx(score)
    ranking = Predict.of(EmbeddingRef(run.spec.graph, run, run.last_epoch), split=result.split).get().ranking
    assert ranking.label == sizes.index(10)
    if key == "ap":
        shown = [ranking.average_precision, ranking.precision, ranking.recall]
        assert shown == pytest.approx([result.scores[name] for name in ("ap", "precision", "recall")])
    assert list(result.plot("precision-recall").data[1].y) == list(ranking.precisions)
    assert list(result.plot("top-k").data[1].y) == list(ranking.hits)


def test_a_ranking_worked_out_by_hand():
    labels, odds = np.array([0, 1, 0, 1, 1, 1]), np.array([3.0, 2, 1, 1, -1, -2])
    ranking = Ranking.of(0, [(labels, np.outer(odds, [1, 0])), (np.ones(3), np.zeros((3, 2)))])
    assert ranking.hits.tolist() == [1, 1, 1.5, 2, 2, 2]
    assert ranking.precisions.tolist() == np.where(RECALLS <= 0.5, 1, 0.5).tolist()
    assert (ranking.splits, ranking.top_hits, ranking.average_precision, ranking.precision) == (1, 1, 0.75, 0.5)


@pytest.mark.parametrize(
    ("kept_from", "note"),
    [
        (VALIDATION, "its validation nodes lack “fraud”"),
        (TEST, "its test nodes lack “fraud”"),
        (TRAIN, "No given split"),
    ],
)
def test_a_split_that_lacks_the_rare_class_says_so(kept_from, note):
    graph = graph_of(12, 108)
    roles = TRAIN + np.arange(120) % 3
    roles[(graph.labels == 0) & (roles == kept_from)] = 0
    result = gssl.train("raw", replace(graph, splits={"given": roles[None].astype(np.int8)}))
    assert note in " ".join(result.report().below)
    assert np.isfinite(list(result.scores.values())).all()
    assert ("ap" in result.scores) == (kept_from == VALIDATION)


def test_a_class_too_small_to_split_is_named():
    (note,) = gssl.train("raw", graph_of(58, 2)).as_dict()["class_notes"]
    assert note.startswith("“fraud” has fewer than 3 labels")


def test_a_collection_with_a_rare_class_is_scored_by_it():
    graph = graph_of(10, 60, signal=4)
    collection = Collection(np.arange(70), graph.labels)
    result = gssl.train("raw", replace(Graph.build("molecules", 70, [], graph.features), collection=collection))
    assert result.run.spec.metric.key == "ap"
    assert min(result.scores[key] for key in ("ap", "accuracy", "validation")) > 0.9
    assert result.baselines["majority"] == pytest.approx({"ap": 1 / 7, "accuracy": 6 / 7})


def test_the_pages_put_chance_beside_the_score(figures):
    run = gssl.train("raw", graph_of(285, 15)).run_id
    assert "5.0% by chance" in texts(visit("train", run=run))
    shown = texts(visit("embeddings", run=run, view="Errors"))
    assert "5.0% by chance" in shown and "commonest class gives 95.0%" in shown


def test_the_commonest_class_is_found_where_training_nodes_are_drawn_equally_from_each():
    labels = np.array([0, 1, 2] + [0, 1, 2, 2, 2] * 2)
    roles = [TRAIN] * 3 + [VALIDATION] * 5 + [TEST] * 5
    graph = Graph.build("drawn equally", len(labels), [], np.eye(len(labels)), labels, splits={"public": roles})
    assert gssl.train("raw", graph).baselines["majority"]["accuracy"] == pytest.approx(3 / 5)
