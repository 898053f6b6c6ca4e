"""Tests the homophily measures."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.utils import homophily as pyg_homophily

import gssl
from gssl.analysis import homophily
from gssl.data import hops
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from tests.conftest import graph_of, random_graph

SEEDS = st.integers(0, 10_000)


def values(graph):
    return homophily.statistics(graph).as_dict()["homophily"]


def test_worked_example():
    graph = graph_of([(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 5)], [0, 0, 0, 1, 1, 2])
    expected = [2 / 3, 11 / 18, 11 / 42, 5 / 13, 2 - 3**0.5, 0.3401, 0, None, 1]
    assert list(values(graph).values()) == pytest.approx(expected, abs=1e-4)
    rows = [[6 / 7, 1 / 7, 0], [0.25, 0.5, 0.25], [0, 1, 0]]
    np.testing.assert_allclose(homophily.statistics(graph).compatibility, rows)


def test_cliques_and_bipartite():
    cliques = graph_of([*combinations(range(3), 2), *combinations(range(3, 6), 2)], [0, 0, 0, 1, 1, 1])
    assert list(values(cliques).values()) == pytest.approx([1, 1, 1, 1, 1, 1, None, None, 1])
    bipartite = graph_of([(a, b) for a in range(3) for b in range(3, 6)], [0, 0, 0, 1, 1, 1])
    assert list(values(bipartite).values()) == pytest.approx([0, 0, 0, -1, -1, 1, 1, None, 1])


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (graph_of([(0, 1)], nodes=3), "no labels"),
        (graph_of([(0, 1)], [4, 4, 4]), "only one class"),
        (graph_of([], [0, 1, 0]), "no edge joins"),
        (graph_of([(0, 1)], [0, 0, 1]), "only one class has edges"),
    ],
)
def test_undefined_is_null_with_a_reason(graph, reason):
    adjusted = homophily.statistics(graph).measures["adjusted"]
    assert adjusted.value is None
    assert reason in adjusted.note


@given(SEEDS)
def test_equals_plain_loops(seed):
    graph = random_graph(seed, unlabelled=0.2)
    found, labels, x = homophily.statistics(graph), graph.labels, dense(graph.features)
    whole = nx.from_scipy_sparse_array(graph.adjacency)
    known = whole.subgraph(np.flatnonzero(labels >= 0))

    def cosine(a, b):
        return a @ b / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-12)

    def counts(nodes):
        return np.bincount(labels[list(nodes)], minlength=graph.class_count)

    distance = dict(nx.all_pairs_shortest_path_length(whole, 2))
    mixes = {v: counts([v, *known[v]]) / (len(known[v]) + 1) for v in known}

    def affinity(v, same):
        return np.mean([mixes[v] @ mixes[u] for u in known if (labels[u] == labels[v]) == same])

    expected = {
        "node": np.mean([np.mean(labels[list(known[v])] == labels[v]) for v in known if known[v]]),
        "two_hop": np.mean([labels[a] == labels[b] for a, b in combinations(known, 2) if distance[a].get(b) == 2]),
        "feature": np.mean([np.mean([cosine(x[v], x[u]) for u in whole[v]]) for v in whole if whole[v]]),
        "aggregation": np.mean([affinity(v, True) >= affinity(v, False) - 1e-12 for v in known]),
    }
    assert {name: found.measures[name].value for name in expected} == pytest.approx(expected, abs=1e-6)
    assert found.measures["feature"].chance == pytest.approx(
        np.mean([cosine(a, b) for a, b in combinations(x, 2)]), abs=1e-6
    )
    first, second = ([counts(known[v]) for v in known if known[v] and labels[v] == k] for k in (0, 1))
    assert found.neighbourhood_similarity[0][1] == pytest.approx(np.mean([cosine(a, b) for a in first for b in second]))


@given(SEEDS)
def test_equals_pyg_and_networkx(seed):
    graph = random_graph(seed)
    found, edges, labels = (
        values(graph),
        torch.tensor(np.array(graph.adjacency.nonzero())).long(),
        torch.tensor(graph.labels),
    )
    assert found["edge"] == pytest.approx(pyg_homophily(edges, labels, method="edge"), abs=1e-6)
    assert found["class_insensitive"] == pytest.approx(
        pyg_homophily(edges, labels, method="edge_insensitive"), abs=1e-6
    )
    network = nx.from_scipy_sparse_array(graph.adjacency)
    nx.set_node_attributes(network, dict(enumerate(graph.labels.tolist())), "y")
    assert found["adjusted"] == pytest.approx(nx.attribute_assortativity_coefficient(network, "y"))


@given(SEEDS)
def test_numbering_direction_repeats_loops_and_stray_nodes_change_nothing(seed):
    graph, order = random_graph(seed), np.random.default_rng(seed).permutation(30)
    edges = np.argsort(order)[np.hstack([graph.edges[::-1], graph.edges[:, :9], [[3, 4], [3, 4]]])]
    features, labels = np.vstack([dense(graph.features)[order], np.ones(40)]), [*(7 - graph.labels[order]), -1]
    assert values(Graph.build("other", 31, edges, features, labels)) == pytest.approx(values(graph), abs=1e-6)


def test_chance_is_what_a_graph_with_random_edges_scores():
    for name, measure in homophily.statistics(gssl.load("synthetic:nodes=5000,homophily=0.2")).measures.items():
        assert measure.value == pytest.approx(measure.chance, abs=0.015), name
    many_classes = homophily.statistics(gssl.load("synthetic:homophily=0.01,classes=100,features=100"))
    informative = many_classes.measures["label_informativeness"]
    assert informative.value > 0.1 and informative.value == pytest.approx(informative.chance, abs=0.005)


def test_two_hop_is_sampled_and_says_so_when_paths_are_many(monkeypatch):
    graph = gssl.load("synthetic:nodes=3000,homophily=0,structure=1")
    exact = values(graph)["two_hop"]
    monkeypatch.setattr(hops, "BLOCK_PATHS", 5000)
    assert values(graph)["two_hop"] == pytest.approx(exact)
    monkeypatch.setattr("gssl.data.hops.AFFORDABLE_PATHS", 200_000)
    sampled = homophily.statistics(graph).measures["two_hop"]
    assert "of 3,000 nodes" in sampled.note
    assert sampled.value == pytest.approx(exact, abs=0.02)


# From an independent implementation: the nine measures, all-pairs cosine, CCNS on and off the diagonal.
MEASURED = {
    "cora":               (.8100, .8252, .7657, .7711, .9200, .5904, .7242, .1780, .9952, .0558, .787, .084),
    "citeseer":           (.7355, .7166, .6267, .6707, .8520, .4508, .7411, .2060, .9913, .0440, .595, .130),
    "texas":              (.0609, .0567, .0000, -.2936, -.8050, .1923, .5711, .3448, .8470, .3324, .710, .305),
    "cornell":            (.1227, .1110, .0383, -.2201, -.4675, .1557, .3915, .3391, .9290, .2939, .517, .336),
    "wisconsin":          (.1778, .1552, .0461, -.1733, -.2851, .1311, .4249, .3373, .8845, .3044, .597, .403),
    "chameleon":          (.2299, .2471, .0411, .0324, .0742, .0480, .2280, .0156, .8050, .0074, .608, .542),
    "chameleon-filtered": (.2361, .2441, .0444, .0295, .0812, .0139, .2958, .0135, .8584, .0068, .633, .596),
    "squirrel":           (.2221, .2172, .0307, .0067, .0270, .0015, None, .0246, .6766, .0172, .689, .684),
    "squirrel-filtered":  (.2072, .1905, .0398, .0086, .0197, .0013, .2303, .0219, .7494, .0140, .693, .690),
    "actor":              (.2167, .2199, .0064, .0028, .0053, .0002, .2095, .1566, .8433, .1688, .507, .507),
    "minesweeper":        (.6828, .6829, .0094, .0094, .0145, .0001, .6796, .3332, .8076, .3130, .949, .949),
    "tolokers":           (.5945, .6344, .1801, .0926, .1016, .0066, None, .7705, .7813, .7113, .863, .833),
    "blogcatalog":        (.4011, .3914, .2680, .2724, .5256, .0918, None, .1228, .9403, .1183, .764, .542),
}  # fmt: skip


@pytest.mark.real_graphs
@pytest.mark.parametrize("name", MEASURED)
def test_real_graphs_match_the_measured_table(name):
    stats = gssl.stats(name)
    alike = np.array(stats["neighbourhood_similarity"])
    diagonal = np.eye(len(alike), dtype=bool)
    found = [*stats["homophily"].values(), stats["chance"]["feature"], alike[diagonal].mean(), alike[~diagonal].mean()]
    for value, expected in zip(found, MEASURED[name], strict=True):
        assert expected is None or value == pytest.approx(expected, abs=0.0005)
