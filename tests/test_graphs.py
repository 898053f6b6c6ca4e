"""These tests cover the Graph type, graph names, synthetic graphs and splits."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import gssl
from gssl.data import catalogue, stored
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.data.splits import load_splits
from tests.conftest import graph_of, random_graph


def make(name):
    return catalogue.recipe(name).make({})


@pytest.mark.parametrize("name", ["words", "synthetic", "karate", "southern-women", "digits"])
def test_built_in_graphs_need_no_files(name, monkeypatch):
    monkeypatch.delenv("GSSL_DATA", raising=False)
    graph, listing = gssl.load(name), catalogue.listings()[name]
    assert (graph.node_count, graph.class_count) == (listing.nodes, listing.classes)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Chameleon_Filtered", "chameleon-filtered"),
        (" Amazon Photo ", "amazon-photo"),
        ("WORDS: seed=0, Homophily=.10,", "words:homophily=0.1"),
        ("synthetic:degrees=Heavy-Tailed,nodes=2000", "synthetic:homophily=0.5,degrees=heavy-tailed,nodes=2000"),
    ],
)
def test_a_graph_has_one_name(typed, name):
    assert catalogue.recipe(typed).name == name == catalogue.recipe(name).name


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("corra", "Did you mean 'cora'"),
        ("cora:nodes=1", "Unknown option of cora"),
        ("words:homophily", "KEY=VALUE"),
        ("words:homophily=nan", "must be a number"),
        ("words:homophily=1.5", "at most 1"),
        ("words:nodes=2.5", "whole number"),
        ("words:nodes=20", "more than half"),
        ("words:features=3", "at least classes"),
        ("synthetic:nodes=5000000,degree=1000", "at most 50,000,000 edges"),
        ("synthetic:nodes=5000000,features=1000", "nodes x features"),
        ("syn-cora:homophily=0.35", "0, 0.1"),
    ],
)
def test_bad_names_are_refused(name, message):
    with pytest.raises(gssl.GsslError, match=message):
        gssl.load(name)


@given(
    homophily=st.floats(0, 1),
    structure=st.floats(0, 1),
    classes=st.integers(2, 7),
    degrees=st.sampled_from(["even", "heavy-tailed"]),
)
def test_a_synthetic_graph_is_exact_repeatable_and_changes_only_edges(homophily, structure, classes, degrees):
    name = f"synthetic:nodes=301,degree=6,classes={classes}"
    turned = f"{name},homophily={homophily},structure={structure},degrees={degrees}"
    graph = make(turned)
    first, second = graph.labels[graph.undirected_edges]
    assert (graph.edges.shape[1], len(first), (first == second).sum()) == (2 * 903, 903, round(homophily * 903))
    assert graph.digest == make(turned).digest
    np.testing.assert_array_equal(graph.features, make(name).features)
    np.testing.assert_array_equal(graph.labels, make(name).labels)


@pytest.mark.parametrize(("structure", "limit"), [(0, 1 - np.log(4) / np.log(5)), (1, 1 - np.log(2) / np.log(5))])
def test_structure_makes_heterophily_informative(structure, limit):
    found = gssl.stats(f"synthetic:homophily=0,structure={structure}")["homophily"]
    assert found["label_informativeness"] == pytest.approx(limit, abs=0.005)


def test_heavy_tails_make_hubs():
    assert make("words:degrees=heavy-tailed").degrees.max() > 5 * make("words").degrees.max()


def test_graph_is_immutable_and_copies_its_input():
    features = np.ones((3, 2), np.float32)
    graph = graph_of([(0, 1)], [0, 1, 1], features=features)
    features[0] = 5
    assert graph.features.max() == 1
    for array in (graph.features, graph.edges, graph.labels):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_digest_follows_content_not_layout_or_name():
    parts = {"nodes": 20, "edges": [[0], [1]], "features": np.eye(20), "labels": np.arange(20) % 2}
    digest = Graph.build("a", **parts).digest
    assert Graph.build("b", **parts | {"features": sparse.coo_array(np.eye(20))}).digest == digest
    changes = [
        {"nodes": list("abcdefghijklmnopqrst")},
        {"edges": [[1], [0]]},
        {"features": 2 * np.eye(20)},
        {"labels": np.arange(20) // 10},
        {"splits": {"own": np.arange(20) % 4}},
    ]
    assert len({digest, *(Graph.build("a", **parts | change).digest for change in changes)}) == 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes": 0}, "at least one node"),
        ({"nodes": [1, "1", 2]}, "must differ"),
        ({"edges": [[0], [3]]}, "outside"),
        ({"edges": [[0, 1], [1, 2], [2, 0]]}, "shape"),
        ({"features": np.ones((2, 2))}, "one row for each"),
        ({"features": [1, np.nan, 2]}, "NaN"),
        ({"labels": [0.5, 1, 2]}, "whole numbers"),
        ({"labels": np.ones((3, 2))}, "one class for each"),
    ],
)
def test_bad_parts_are_refused(change, message):
    with pytest.raises(gssl.GsslError, match=message):
        Graph.build("bad", **{"nodes": 3, "edges": [[0], [1]]} | change)


@given(seed=st.integers(0, 1000), density=st.sampled_from([0.05, 0.9]))
def test_round_trips_through_the_store_and_pyg(seed, density):
    plain = random_graph(seed, density=density, unlabelled=0.1)
    graph = Graph.build(
        "g", 30, plain.edges, plain.features, plain.labels, splits={"given": np.arange(60).reshape(2, 30) % 4}
    )
    assert stored.store(graph).open().digest == graph.digest
    data = graph.to_pyg()
    assert Graph.from_pyg(data).digest == graph.digest
    data.x = data.x.double().to_sparse_csr()
    assert Graph.from_pyg(data).digest == graph.digest


def test_odd_objects_are_converted_or_refused():
    data = random_graph(0).to_pyg()
    data.x = data.x.bfloat16()
    assert Graph.from_pyg(data).feature_count == 40
    data.train_mask, data.val_mask, data.test_mask = (
        data.edge_index[0, :9],
        data.edge_index[0, :5],
        data.edge_index[0, :5],
    )
    attempts = {
        "list of positions": lambda: Graph.from_pyg(data),
        "Expected a NetworkX": lambda: Graph.from_networkx(data),
        "one node attribute": lambda: Graph.from_networkx(nx.path_graph(3), features=["a", "b"]),
    }
    for cause, attempt in attempts.items():
        with pytest.raises(gssl.GsslError, match=cause):
            attempt()


def test_from_networkx_keeps_ids_direction_and_missing_labels():
    network = nx.DiGraph([("007", "b"), ("b", "c")])
    nx.set_node_attributes(network, {"007": "spy", "c": "clerk"}, "label")
    nx.set_node_attributes(network, {"007": [1, 2], "b": [3, 4], "c": [5, 6]}, "x")
    graph = Graph.from_networkx(network)
    assert (graph.node_ids.tolist(), graph.edges.tolist()) == (["007", "b", "c"], [[0, 1], [1, 2]])
    assert [graph.class_of(node) for node in range(3)] == ["spy", None, "clerk"]
    assert dense(graph.features).tolist() == [[1, 2], [3, 4], [5, 6]]
    assert Graph.from_networkx(network.to_undirected()).edges.shape == (2, 4)
    with pytest.raises(gssl.GsslError, match="attribute 'club'"):
        Graph.from_networkx(network, label="club")


@pytest.mark.parametrize(("split", "shares"), [(None, (0.48, 0.32, 0.2)), ("random-10", (0.1, 0.1, 0.8))])
def test_random_splits_divide_the_labelled_nodes(split, shares):
    graph = random_graph(0, nodes=500, unlabelled=0.2)
    labelled = np.flatnonzero(graph.labels >= 0)
    found = load_splits(graph, split)
    assert len({tuple(parts.train) for parts in found}) == 10
    for parts in found:
        np.testing.assert_array_equal(np.sort(np.concatenate(parts)), labelled)
        assert [len(part) / len(labelled) for part in parts] == pytest.approx(shares, abs=0.005)
