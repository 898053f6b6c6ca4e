"""The inspector says the same true things about a node on every page, whatever the graph."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gssl
from gssl.data.graph import Graph
from gssl.data.stored import store
from gssl.errors import GsslError
from gssl.runs.predict import Predict
from gssl.views.inspector.jobs import LISTED_NEIGHBOURS, DescribeNode, NearestBySimRank
from tests.conftest import graph_of, random_graph
from tests.pages import labelled, settled, texts, visit

pytestmark = pytest.mark.usefixtures("two_repeats", "figures")


def panel(test):
    """Returns the inspector's sections by their titles, or None if it is not on the page."""
    assert not test.error
    for component in test.get("bidi_component"):
        if component.proto.component_name == "gssl_inspector":
            return {one["title"]: one for one in json.loads(json.loads(component.proto.json)["json"])["sections"]}
    return None


def inspected(graph, node, page="simrank", **options):
    return panel(visit(page, run=gssl.train("raw", graph).run_id, node=str(node), **options))


def cells(section, *keys):
    return [tuple(row[key] for key in keys) for row in section["rows"]]


def test_every_page_shows_the_same_inspector_only_while_a_node_is_selected():
    run = gssl.train("raw", "karate").run_id
    pages = ("mixer", "graph", "train", "similarity", "simrank", "embeddings", "compare")
    options = {"run": run, "first": "karate", "second": "karate", "methods": "raw"}
    first, *others = (panel(visit(page, node="3", **options)) for page in pages)
    assert first["Neighbours"]["sentence"].startswith("It has 6 neighbours")
    assert others == [first] * len(others)
    assert panel(visit("simrank", run=run)) is None
    assert panel(visit("simrank", run=run, node="3", inspector="folded")) == {}

    unknown = visit("train", run=run, node="nobody")
    assert panel(unknown) is None and "has no node" in unknown.warning[0].value
    labelled(unknown.button, "Deselect").click()
    assert "has no node" not in texts(settled(unknown))


def test_neighbours_come_by_class_and_by_weight_with_their_signs_and_directions():
    edges = [[0, 0, 2, 0, 3, 0], [1, 1, 0, 3, 0, 0]]
    graph = Graph.build("paid", 5, edges, None, [0, 0, 1, -1, 1], ["a", "b"], weights=[2, 3, -20, 10, 15, 99])
    sections = inspected(graph, 0)
    assert "3 neighbours, and a local homophily of 0.50 among the labelled" in sections["Neighbours"]["sentence"]
    assert cells(sections["Neighbours"], "text", "value", "bar") == [
        ("unlabelled", "1", 0.5),
        ("b", "1", 0.4),
        ("a", "1", 0.1),
    ]
    assert cells(sections[""], "text", "value") == [("3", "→ 10 ← 15"), ("2", "← -20"), ("1", "→ 5")]
    assert "Nearest by features" not in sections and "no features" in sections["Attributes"]["sentence"]

    isolated = inspected(graph, 4)
    assert isolated["Neighbours"]["sentence"] == "It has no neighbours."
    assert not isolated["Nearest by SimRank"]["rows"]


def test_a_hub_without_labels_lists_some_neighbours_and_no_prediction():
    sections = inspected(graph_of([(0, leaf) for leaf in range(1, 151)], nodes=151), 0)
    assert sections["Neighbours"]["sentence"] == "It has 150 neighbours."
    assert len(sections[""]["rows"]) == LISTED_NEIGHBOURS and "The first 100" in sections[""]["sentence"]
    assert "need labels" in sections["Prediction"]["sentence"]


def test_words_come_by_tf_idf_and_features_as_the_table_had_them():
    texts = [f"common common {word} filler" for word in ("ant", "bee") * 10]
    texts[0] = texts[1] = "rare rare rare common"
    ages = [0, *np.geomspace(3, 90_000, 19).round()]
    nodes = pd.DataFrame({"id": range(20), "age": ages, "bio": texts, "note": ["", "x"] * 10})
    edges = pd.DataFrame({"source": range(19), "target": range(1, 20)})
    graph = Graph.from_pandas(edges, nodes, label="", feature_columns=["age", "bio"], text_columns=["bio"])
    facts = DescribeNode(graph=store(graph), node=0).get()
    assert (facts.words[0], facts.attributes, facts.features) == ("rare", {"age": "0", "bio": texts[0]}, [])

    bare = store(replace(graph, attributes={}))
    assert graph.feature_scaling[0].any()
    assert DescribeNode(graph=bare, node=0).get().features == []
    assert DescribeNode(graph=bare, node=7).get().features == [("age", pytest.approx(ages[7], rel=1e-5))]


def test_predictions_and_nearest_nodes_match_their_plain_twins_and_own_up_to_a_fitted_label():
    graph = random_graph(0, nodes=80, edges=200, density=0.5, unlabelled=0.2)
    graph = replace(graph, labels=np.where(graph.labels < 0, -1, graph.features[:, :3].argmax(axis=1)))
    nodes = Predict.of(store(graph)).get().nodes
    unit = graph.features / np.linalg.norm(graph.features, axis=1, keepdims=True)
    for node in (np.flatnonzero(nodes.held_out >= 0)[0], np.flatnonzero(graph.labels < 0)[0]):
        sections = inspected(graph, node)
        prediction, predicted = sections["Prediction · Mixer"], nodes.predicted[node]
        share = nodes.probabilities[node, predicted]
        assert cells(prediction, "text", "note", "bar")[0] == (f"class {predicted}", "predicted", share)
        assert ("own label was used" in prediction["sentence"]) == (graph.labels[node] >= 0)
        assert (f"predicted as class {nodes.held_out[node]}" in prediction["sentence"]) == (graph.labels[node] >= 0)
        largest = max((part[node] for part in nodes.contributions.values()), key=abs)
        assert sections["Signals behind it"]["rows"][0]["value"].replace("−", "-") == f"{largest:+.2f}"
        average = np.log(nodes.probabilities[:, predicted] / nodes.probabilities[:, nodes.runner_up[node]]).mean()
        assert f"average node's {average:+.2f}" in sections["Signals behind it"]["sentence"].replace("−", "-")

        by_cosine = [(str(other),) for other in np.argsort(-unit @ unit[node])[1:11]]
        assert cells(sections["Nearest by features"], "text") == by_cosine
        assert cells(sections["Nearest by embedding · Raw features"], "text") == by_cosine
        assert cells(sections["Nearest by SimRank"], "text") == [(one["node"],) for one in gssl.simrank(graph, node)]


def test_a_rare_class_that_is_predicted_below_one_half_names_its_threshold():
    rng, labels = np.random.default_rng(0), (np.arange(300) % 12 == 0).astype(int)
    graph = graph_of([(0, 1)], labels, features=rng.normal(size=(300, 2)) + labels[:, None])
    found = Predict.of(store(graph)).get()
    node = np.flatnonzero((found.nodes.predicted == 1) & (found.nodes.probabilities[:, 1] < 0.5))[0]
    prediction = inspected(graph, node)["Prediction · Mixer"]
    assert cells(prediction, "text", "note") == [("class 1", "predicted"), ("class 0", "")]
    assert f"probability is above {found.expected.threshold:.3g}" in prediction["sentence"]


def test_a_job_that_fails_spoils_only_its_own_section(monkeypatch):
    def fail(job, report):
        raise GsslError("Out of patience.")

    monkeypatch.setattr(NearestBySimRank, "compute", fail)
    sections = panel(visit("simrank", graph="karate", node="0"))
    assert sections["Nearest by SimRank"]["sentence"] == "Out of patience."
    assert sections["Neighbours"]["rows"] and "finished run" in sections["Nearest by embedding"]["sentence"]
