"""The mixer's algebra against plain twins, what it may know of the labels, and its use as a method."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, special
from sklearn import linear_model

import gssl
from gssl.analysis.metrics import main_score
from gssl.analysis.mixer import ridge
from gssl.analysis.mixer.mix import Mixer
from gssl.analysis.mixer.signals import DEFAULT_MIX, shares, signals_of
from gssl.analysis.probe import logistic_probe
from gssl.data import stored
from gssl.data.graph import TEST, TRAIN, VALIDATION, Graph
from gssl.data.splits import Split, load_splits
from gssl.errors import GsslError
from gssl.experiments.first_answer import FirstAnswer
from gssl.runs.method_checks import LABELS, ROLES, variant

NODES = 600
SPLIT = Split(*np.split(np.arange(NODES), [200, 400]))


def mixer_of(graph, split=SPLIT, labels=None):
    labels = graph.labels if labels is None else labels
    return Mixer(signals_of(graph), labels, split.train, split.validation, graph.class_count, graph.inputs)


def held_out_score(graph):
    return main_score(graph.labels[SPLIT.test], mixer_of(graph).fit().logits[SPLIT.test])


@pytest.mark.parametrize("dual", [True, False])
def test_ridge_its_derivatives_and_leave_one_out_equal_scikit_learn(dual, monkeypatch):
    monkeypatch.setattr(ridge, "LEAVE_ONE_OUT_UP_TO", 0)
    width = 33 if dual else 9  # beside 30 training nodes
    rng = np.random.default_rng(0)
    blocks = [
        rng.random((40, 5), np.float32),
        sparse.random_array((40, width), density=0.3, rng=rng, dtype="f").tocsr(),
    ]
    targets, importance = np.eye(3, dtype=np.float32)[rng.integers(3, size=30)], rng.uniform(0.5, 2, 30)
    weights, train = np.array([0.5, 3.0]), np.arange(30)

    def plain(weights, rows):
        x = np.hstack([blocks[0], blocks[1].toarray()]) * np.repeat(weights, [5, width]) ** 0.5
        scores = linear_model.Ridge().fit(x[rows], targets[rows], importance[rows]).predict(x)
        return scores - np.average(targets, axis=0, weights=importance)

    def with_slopes(rows):
        slopes = [(plain(weights * e, rows) - plain(weights / e, rows)) / 2e-3 for e in np.exp(1e-3 * np.eye(2))]
        return np.stack([plain(weights, rows), *slopes], axis=1)

    fast = ridge.Ridge(blocks, train, targets, importance)
    solution = fast.solve(weights, derivatives=True, leave_one_out=dual)
    assert fast.dual == dual
    np.testing.assert_allclose(fast.scores(blocks, solution.coefficients), with_slopes(train), atol=1e-4)
    if dual:
        np.testing.assert_allclose(solution.left_out[7], with_slopes(np.delete(train, 7))[7], atol=1e-4)


def test_neither_test_labels_nor_a_validation_nodes_own_label_reach_its_logits():
    graph = gssl.load(f"synthetic:nodes={NODES}")
    fit, labels = mixer_of(graph).fit(), graph.labels.copy()
    labels[SPLIT.test] = np.random.default_rng(0).permutation(labels[SPLIT.test])
    assert np.array_equal(mixer_of(graph, labels=labels).fit().logits, fit.logits)
    node = SPLIT.validation[5]
    labels[node] = (labels[node] + 1) % 5
    other = mixer_of(graph, labels=labels).fit()
    assert np.array_equal(other.logits[node], fit.logits[node]) and other.weights != fit.weights


def test_useless_edges_cost_nothing_and_useful_ones_gain():
    gains = []
    for homophily in (0.2, 0.9):
        graph = gssl.load(f"synthetic:nodes={NODES},homophily={homophily}")
        splits, signals, labels = load_splits(graph)[:4], signals_of(graph), graph.labels
        for split, probe in zip(splits, logistic_probe(graph.inputs, labels, splits, lambda: None), strict=True):
            mixer = Mixer(signals, labels, split.train, split.validation, 5, graph.inputs)
            logits = mixer.predict(mixer.choose(), split.test)
            gains.append(main_score(labels[split.test], logits) - main_score(labels[split.test], probe.logits))
    assert np.mean(gains[:4]) > -0.01 and np.mean(gains[4:]) > 0.15


def test_probabilities_are_calibrated_for_a_rare_class_and_contributions_add_up():
    rng = np.random.default_rng(0)
    labels = rng.random(3000) < 0.05
    graph = Graph.build("g", 3000, [], rng.normal(1.5 * labels[:, None], 1, (3000, 2)), labels)
    mixer = mixer_of(graph, Split(*np.split(np.arange(3000), 3)))
    choice = mixer.choose()
    logits = mixer.predict(choice)
    assert special.softmax(logits, axis=1)[2000:, 1].mean() == pytest.approx(labels[2000:].mean(), abs=0.015)
    parts = sum(mixer.contributions(choice, np.array([3, 4])).values())
    np.testing.assert_allclose(parts[0] - parts[1], logits[3] - logits[4], atol=1e-4)
    refitted = mixer_of(graph, Split(np.arange(3000), np.arange(0), np.arange(0))).predict(choice)
    assert main_score(graph.labels, refitted) == pytest.approx(special.ndtr(1.5), abs=0.02)  # the Bayes optimum


@pytest.mark.parametrize("carrier", ["word", "number"])
def test_words_and_a_number_of_any_scale_both_count(carrier):
    rng = np.random.default_rng(0)
    labels, words, number = rng.integers(2, size=NODES), rng.random((NODES, 200)) < 0.03, rng.normal(size=NODES)
    if carrier == "word":
        words[:, 0] = labels
    features = np.column_stack([words, 1e4 * number if carrier == "word" else 1e-4 * (number + 4 * labels)])
    assert held_out_score(Graph.build("g", NODES, [], features, labels)) > 0.95


def test_edge_weights_count():
    rng = np.random.default_rng(0)
    labels, edges = rng.integers(2, size=NODES), rng.integers(NODES, size=(2, 8 * NODES))
    weights = np.where(labels[edges[0]] == labels[edges[1]], 20.0, 1.0)
    graph = Graph.build("g", NODES, edges, rng.normal(labels), labels, weights=weights)
    assert held_out_score(graph) > held_out_score(replace(graph, weights=None)) + 0.1


def test_a_run_reports_its_mix_and_ignores_test_labels():
    result = gssl.train("mixer", variant())
    assert result.as_dict()["mix"] == result.mix and sum(result.mix.values()) == pytest.approx(1)
    assert "cross-fitted" in result.report().below[0] and result.as_dict()["direction"] == "each"
    fit = mixer_of(variant(), load_splits(variant())[0]).fit()
    assert result.scores["validation"] == fit.validation and result.mix == shares(fit.weights)
    labels = LABELS.copy()
    labels[ROLES == TEST] = np.random.default_rng(0).permutation(labels[ROLES == TEST])
    shuffled = gssl.train("mixer", variant(labels=labels))
    assert shuffled.run_id != result.run_id and np.array_equal(shuffled.run.outputs(), result.run.outputs())


def test_without_labels_the_mix_is_the_default():
    result = gssl.train("mixer", variant(labels=None))
    assert {name: share for name, share in result.mix.items() if share} == shares(DEFAULT_MIX)
    assert not result.as_dict()["uses_labels"] and any("Default mix" in line for line in result.report().above)


def test_an_embedding_joins_by_method_or_run_and_only_if_it_saw_no_labels():
    graph = variant()
    plain, other = gssl.train("mixer", graph), gssl.train("propagated", graph)
    by_name, by_id = (gssl.train("mixer", graph, embedding=name) for name in ("propagated", other.run_id))
    assert by_name.mix == by_id.mix and set(by_id.mix) - set(plain.mix) == {"embedding"}
    assert by_id.run_id != plain.run_id
    for on, name, cause in [
        (graph, plain.run_id, "learns from labels"),
        (variant(edges=[]), other.run_id, "another graph"),
        (graph, "0" * len(other.run_id), "no finished run"),
    ]:
        with pytest.raises(GsslError, match=cause):
            gssl.train("mixer", on, embedding=name)


@pytest.mark.parametrize(("homophily", "finding"), [(0.9, "The graph helps."), (0.2, "The graph does not help")])
def test_the_first_answer(homophily, finding):
    graph = stored.store(gssl.load(f"synthetic:nodes=1600,homophily={homophily}"))
    assert FirstAnswer(graph=graph).get().startswith(finding)
    assert FirstAnswer(graph=stored.store(variant(labels=None))).get() == ""


def test_there_is_no_first_answer_if_the_test_nodes_lack_one_of_two_classes():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    roles = np.where(np.arange(60) < 20, TRAIN, np.where((np.arange(60) >= 40) & (labels == 0), TEST, VALIDATION))
    graph = Graph.build("g", 60, rng.integers(60, size=(2, 120)), rng.random((60, 4)), labels, splits={"given": roles})
    assert FirstAnswer(graph=stored.store(graph)).get() == ""
