"""Checks the weighted statistics against plain loops, and how weights are shown."""

import io
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat

import gssl
from gssl.analysis.homophily import WEIGHTED_MEASURES, statistics
from gssl.analysis.neighbourhood import InducedSubgraph
from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.figures import marks
from tests.conftest import random_graph
from tests.pages import texts, visit
from tests.test_weighted_methods import with_weights


def test_weighted_measures_equal_plain_loops():
    graph = with_weights(random_graph(0, unlabelled=0.2))
    labels, weights = graph.labels, np.zeros((30, 30))
    for (a, b), weight in zip(graph.edges.T, graph.weights, strict=True):
        if a != b:
            weights[a, b] += weight
            weights[b, a] += weight
    pairs, own, total = np.zeros((3, 3)), np.zeros(30), np.zeros(30)
    for (a, b), weight in np.ndenumerate(weights):
        if min(labels[a], labels[b]) >= 0:
            pairs[labels[a], labels[b]] += weight
            own[a] += weight * (labels[a] == labels[b])
            total[a] += weight
    c = pairs / pairs.sum()
    p, q, h = c.sum(axis=1), np.bincount(labels[labels >= 0]) / np.sum(labels >= 0), np.trace(c)
    s = np.sqrt(np.diag(c)).sum()
    expected = {
        "edge": h,
        "node": np.mean(own[total > 0] / total[total > 0]),
        "class_insensitive": np.maximum(np.diag(c) / p - q, 0).sum() / 2,
        "adjusted": (h - p @ p) / (1 - p @ p),
        "unbiased": (s**2 - 1) / (s**2 + 1 - 2 * h),
        "label_informativeness": 2 - np.sum(c * np.log(c)) / np.sum(p * np.log(p)),
    }
    found = statistics(graph).as_dict()["weighted"]
    assert found["homophily"] == pytest.approx(expected, abs=1e-6)
    assert (found["chance"]["edge"], found["chance"]["node"]) == pytest.approx((p @ p, p[labels[total > 0]].mean()))
    np.testing.assert_allclose(found["compatibility"], c / p[:, None], atol=1e-6)
    strengths = weights.sum(axis=1)
    spread = [strengths.min(), np.median(strengths), strengths.mean(), strengths.max()]
    assert list(found["strength"].values()) == pytest.approx(spread)


def test_chance_is_what_edges_that_ignore_labels_give():
    rng = np.random.default_rng(0)
    values, chances = [], []
    for _ in range(12):
        labels, edges = rng.choice(5, 300, p=[0.4, 0.3, 0.1, 0.1, 0.1]), rng.integers(300, size=(2, 1500))
        weights = rng.lognormal(size=1500) * np.where(labels[edges] == 1, 3, 1).prod(axis=0)  # one class is stronger
        found = statistics(Graph.build("g", 300, edges, labels=labels, weights=weights)).weighted.measures
        values.append([found[name].value for name in WEIGHTED_MEASURES])
        chances.append([found[name].chance for name in WEIGHTED_MEASURES])
    np.testing.assert_allclose(np.mean(values, axis=0), np.mean(chances, axis=0), atol=0.025)


def test_weights_without_labels_or_edges_leave_measures_undefined():
    found = gssl.stats(with_weights(random_graph(0)).without_labels())
    assert found["weighted"]["notes"]["edge"] == "the graph has no labels" and found["weighted"]["strength"]["most"] > 0
    assert gssl.stats(Graph.build("g", 2, [[0], [0]], weights=[2]))["weighted"] is None


def test_the_report_has_weighted_columns_only_for_a_weighted_graph():
    graph = Graph.build("g", 4, [[0, 1, 2], [1, 2, 3]], labels=[0, 0, 1, 1], weights=[1, 6, 1])
    found, plain = gssl.stats(graph), gssl.stats(replace(graph, weights=None))
    assert [cell.strip() for cell in found.report().rows[0][1:5]] == ["0.6667", "0.5000", "0.2500", "0.5000"]
    assert "median 4, mean 4, most 7" in found.report().below[-1]
    assert found.to_pandas().loc["adjusted", "weighted"] == pytest.approx(-0.5)
    assert list(plain.to_pandas()) == ["value", "chance", "note"] and len(plain.report().header) == 4


def test_heavier_edges_are_drawn_wider_under_one_legend_entry():
    graph = Graph.build("g", 4, [[0, 1, 2], [1, 2, 3]], labels=[0, 0, 0, 0], weights=[1, 9, 2])
    subgraph = InducedSubgraph.of(graph, np.arange(4)).select(np.array([2, 1, 0]))
    points = np.column_stack([subgraph.nodes, subgraph.nodes])
    traces = marks.edge_traces(points, subgraph.edges, subgraph.labels, weights=subgraph.weights)
    assert {tuple(sorted(trace["x"][:2])): trace["line"]["width"] for trace in traces} == {(0, 1): 0.5, (1, 2): 3}
    assert sum(trace["showlegend"] for trace in traces) == 1


def test_the_graph_page_gives_the_share_of_the_weight(figures, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target,weight\na,b,1\nb,c,6\nc,d,1\n")
    (tmp_path / "nodes.csv").write_text("id,label\na,x\nb,x\nc,y\nd,y\n")
    gssl.import_graph([tmp_path / "edges.csv", tmp_path / "nodes.csv"], "path")
    assert "They carry 25% of the weight, against 50% by chance." in texts(visit("graph", graph="path"))


def test_a_matlab_file_that_crashes_scipy_gives_an_error(tmp_path):
    content = io.BytesIO()
    savemat(content, {"A": np.ones((3, 3)) - np.eye(3)})
    damaged = bytearray(content.getvalue())
    damaged[-80] = 0  # the data type of the 72 bytes of numbers
    (tmp_path / "g.mat").write_bytes(damaged)
    with pytest.raises(GsslError, match=r"Cannot read g\.mat as a graph"):
        gssl.import_graph(tmp_path / "g.mat")
