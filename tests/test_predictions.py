"""Predictions cover every node, are calibrated, and come with a score that labels outside the fit confirm."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import gssl
from gssl.analysis.mixer.calibration import Calibration, calibration_error, log_softmax
from gssl.analysis.prediction import Classifier, cross_validate
from gssl.analysis.score import Score
from gssl.cli.main import cli
from gssl.data.graph import TEST, TRAIN, VALIDATION, Graph
from gssl.data.stored import store
from gssl.errors import GsslError
from gssl.experiments.advice import advice_of
from gssl.experiments.paired import SeedScores
from gssl.experiments.verdict import TRAINED, UNTRAINED, WITHOUT_GRAPH, Candidate, Verdict
from gssl.jobs.job import Job
from gssl.library.imports import Library
from gssl.runs.estimate import estimate
from gssl.runs.predict import Predict
from gssl.runs.spec import plan


def graph_of(sizes, labelled=1.0, signal=2.0, names=None):
    """Returns a graph whose features lean towards the classes, with every node's true class."""
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    features = rng.standard_normal((len(truth), 4)) + signal * np.eye(4)[truth]
    labels = np.where(np.arange(len(truth)) < labelled * len(truth), truth, -1)
    edges = rng.integers(len(truth), size=(2, 2 * len(truth)))
    return Graph.build("accounts", len(truth), edges, features, labels, names or list("abcd")[: len(sizes)]), truth


@pytest.mark.parametrize(("method", "settings"), [("mixer", {}), ("raw", {}), ("mlp", {"epochs": 25, "width": 16})])
def test_a_rare_class_is_calibrated_and_scores_as_expected(method, settings):
    graph, truth = graph_of([200, 2300], labelled=0.25, signal=1.5)
    result = gssl.predict(graph, method, settings=settings)
    table, expected = result.predictions, result.found.expected
    assert list(table) == ["node", "predicted", "p_a", "p_b", "fitted"]
    assert table.fitted.tolist() == (graph.labels >= 0).tolist()
    np.testing.assert_allclose(table.p_a + table.p_b, 1)
    assert ((table.p_a > expected.threshold) == (table.predicted == "a")).all()
    p, rare = table.p_a[~table.fitted].to_numpy(), truth[~table.fitted] == 0
    assert calibration_error(p, rare) < 0.025
    assert average_precision_score(rare, p) == pytest.approx(result.scores["ap"], abs=0.12)
    assert expected.scores[0].commonest == pytest.approx(np.mean(graph.labels[table.fitted] == 0))


def test_no_held_out_label_reaches_its_fit_and_the_final_fit_has_all():
    graph, _ = graph_of([30, 20, 4], labelled=0.8)
    fits = []

    class Spy(Classifier):
        def choose(self, train, validation):
            assert not set(train) & set(validation)
            return {*train, *validation}

        def logits(self, choices, train, nodes):
            fits.append((set(train), nodes))
            assert set.union(*choices) == set(train)
            return np.zeros((graph.node_count, 3))[nodes]

    found, labelled = cross_validate(Spy(graph), lambda share: None), set(np.flatnonzero(graph.labels >= 0))
    assert all(train == labelled - set(nodes) for train, nodes in fits[:-1])
    assert fits[-1][0] == set(found.held_out) == labelled


def test_noise_is_not_expected_to_beat_chance():
    assert "not measurably better" in gssl.predict(graph_of([60, 60, 60], signal=0)[0]).found.expected.sentence


def test_calibration_undoes_class_weights_and_a_temperature():
    rng, log_prior = np.random.default_rng(0), np.log([0.95, 0.05])
    evidence = rng.standard_normal((20_000, 2))
    true = np.exp(log_softmax(evidence + log_prior))
    fit = Calibration.fit(2 * evidence, (rng.random(len(true)) < true[:, 1]).astype(int), log_prior)
    assert np.abs(np.exp(log_softmax(fit(2 * evidence, log_prior))) - true).mean() < 0.005


def test_the_signals_add_up_to_the_log_odds():
    nodes = gssl.predict(graph_of([40, 40])[0]).found.nodes
    total = sum(nodes.contributions.values()) * np.where(nodes.predicted == 1, 1, -1)
    log_odds = np.log(nodes.probabilities[:, 1] / nodes.probabilities[:, 0])
    np.testing.assert_allclose(total, log_odds - log_odds.mean(), atol=1e-3)


@pytest.mark.parametrize("method", ["mixer", "raw", "mlp"])
@pytest.mark.parametrize(("sizes", "scored"), [([1, 1], False), ([30, 1], False), ([8, 3, 1], True)])
def test_few_labels_give_predictions_and_no_score_that_they_cannot_support(method, sizes, scored):
    result = gssl.predict(graph_of(sizes)[0], method, settings={"epochs": 3} if method == "mlp" else {})
    np.testing.assert_allclose(result.predictions.filter(like="p_").sum(axis=1), 1)
    assert bool(result.scores) == scored != ("too few labels" in result.report().html())
    json.dumps(result.as_dict(), allow_nan=False)


def test_a_supervised_method_costs_eleven_trainings_where_its_run_has_one():
    roles = np.resize(np.array([TRAIN, VALIDATION, TEST], np.int8), (1, 60))
    graph = store(replace(graph_of([30, 30])[0], splits={"given": roles}))
    spec = plan("mlp", graph, Job.get, device="cpu")
    assert Predict.of(graph, spec).cost(Job.get).seconds == pytest.approx(11 * estimate(spec, Job.get).seconds)


def test_refusals_name_their_cause():
    graph, _ = graph_of([20, 20])
    with pytest.raises(GsslError, match="labels of at least 2 classes"):
        gssl.predict(graph.without_labels())
    run = gssl.train("raw", graph)
    assert run.predictions.equals(gssl.predict(graph, run.run_id).predictions)
    with pytest.raises(GsslError, match="belongs to accounts"):
        gssl.predict("karate", run.run_id)
    with pytest.raises(GsslError, match="its own preset"):
        gssl.predict(graph, run.run_id, seed=1)


def test_names_stay_text_and_other_files_are_kept(tmp_path):
    graph, _ = graph_of([10, 10], names=['=1+1, "so"', "é\nb"])
    ids = ["@x", "a\rb", "a,b", 'q"', "007", "NA", *map(str, range(14))]
    result, path = gssl.predict(replace(graph, node_ids=np.array(ids)), "raw"), tmp_path / "accounts.csv"
    path.write_text("id,label\n")
    with pytest.raises(GsslError, match="does not hold predictions"):
        result.save(path)
    assert path.read_text() == "id,label\n"
    result.save(path, replace=True)
    result.save(path)
    table = pd.read_csv(path, dtype={"node": str}, keep_default_na=False)
    assert list(table) == list(result.predictions)
    assert table.node.tolist() == ["'@x", *ids[1:]]
    assert set(table.predicted) == {"'" + graph.class_names[0], graph.class_names[1]}
    for _ in range(2):
        result.save(path.with_suffix(".parquet"))
    assert pd.read_parquet(path.with_suffix(".parquet")).equals(result.predictions)


@pytest.mark.parametrize(
    ("gains", "advised"), [((0.01, 0.02), "plain"), ((0.2, 0.21), "mixed"), ((0.1, 0.3), "trained"), ((0, -1), "plain")]
)
def test_the_advice_is_the_simplest_that_validation_does_not_rule_out(gains, advised):
    spec, rng = gssl.predict("karate", "raw").spec, np.random.default_rng(0)

    def candidate(title, group, gain):
        validation, test = (Score.of(mean + rng.normal(0, 0.03, 10), "splits") for mean in (0.5 + gain, 0.5 - gain))
        seeds = [SeedScores([score], deterministic=True) for score in (test, validation)]
        return Candidate(title, group, group == TRAINED, validation.mean, seeds[0], test, "", seeds[1], spec)

    candidates = list(map(candidate, ["plain", "mixed", "trained"], [WITHOUT_GRAPH, UNTRAINED, TRAINED], [0, *gains]))
    assert advice_of(Verdict(candidates, {}, ""), Library()).title == advised


def test_the_verdict_ends_with_a_command_that_gives_what_it_promises(tmp_path, monkeypatch, capsys, two_repeats):
    graph, truth = graph_of([30, 30], signal=4)
    monkeypatch.chdir(tmp_path)
    days = pd.date_range("2020-01-01", periods=60)
    nodes = pd.DataFrame({"id": range(60), "x": graph.features[:, 0], "opened": days, "label": truth})
    nodes.to_csv("nodes.csv", index=False)
    pd.DataFrame({"source": graph.edges[0], "target": graph.edges[1], "weight": 1.5 + np.arange(120)}).to_csv(
        "edges.csv", index=False
    )
    name = "-Ann's $bank"
    gssl.import_graph("edges.csv", name, nodes="nodes.csv")
    verdict = gssl.verdict(name, "propagated")
    advice = verdict["advice"]
    assert (advice["use"], verdict.report().below[-1]) == ("Raw features", advice["command"])
    assert "'opened'" in advice["unused"][0] and "edge weights" in advice["unused"][-1]
    words = shlex.split(advice["command"])
    cli([words[1], "--json", *words[2:]], standalone_mode=False)
    assert json.loads(capsys.readouterr().out)["scores"] == advice["scores"]
    assert len(pd.read_csv("predictions.csv")) == 60
