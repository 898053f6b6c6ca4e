"""These tests check subgraph sampling, and training on the samples."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gssl
from gssl.data.matrices import dense
from gssl.methods import registry
from gssl.nn import features
from gssl.nn.subgraphs import Subgraph, random_walk_nodes
from gssl.runs.method_checks import awkward, train
from tests.conftest import graph_of, random_graph
from tests.test_layers import CPU, close
from tests.test_method_checks import CARDS

pytestmark = pytest.mark.usefixtures("two_repeats")
SAMPLING = [name for name, card in CARDS.items() if any(setting.name == "sample_nodes" for setting in card.settings)]


@given(seed=st.integers(0, 1000), density=st.sampled_from([0.05, 0.9]), size=st.integers(1, 59))
def test_a_sample_holds_its_nodes_features_and_every_edge_among_them(seed, density, size):
    torch.manual_seed(seed)
    graph = random_graph(seed, nodes=60, density=density)
    whole = Subgraph.whole(features.on_device(graph.features, "standard", CPU), graph.adjacency, CPU)
    subgraph = whole.sample(size, including=np.array([7]))
    assert 7 in subgraph.nodes and (np.diff(subgraph.nodes) > 0).all() and subgraph.node_count <= max(size, 8)
    close(features.linear(subgraph.x, torch.eye(40)), features.linear(whole.x, torch.eye(40))[subgraph.nodes])
    expected = np.triu(dense(graph.adjacency)[subgraph.nodes][:, subgraph.nodes]).nonzero()
    np.testing.assert_array_equal(subgraph.edges.pairs, expected)
    assert whole.sample(0) is whole.sample(60) is whole


def test_walks_fill_the_sample_and_keep_more_edges_than_uniform_nodes():
    torch.manual_seed(0)
    adjacency = gssl.load("synthetic:nodes=5000").adjacency
    nodes = random_walk_nodes(adjacency, 300)
    assert len(nodes) == 300 and adjacency[nodes][:, nodes].nnz > 2 * adjacency[:300, :300].nnz


@pytest.mark.parametrize("method", SAMPLING)
def test_sampled_training_follows_its_seed_and_embeds_every_node(method, monkeypatch, tmp_path):
    def embedding(size):
        graph, _ = awkward()["a one-node class"]
        return train(CARDS[method], CARDS[method].tasks[0], graph, sample_nodes=size).embedding()

    sampled = embedding(50)
    assert len(sampled) == 120 and not np.allclose(sampled, embedding(0))
    np.testing.assert_array_equal(embedding(120), embedding(0))
    monkeypatch.setenv("GSSL_HOME", str(tmp_path / "other"))
    np.testing.assert_array_equal(sampled, embedding(50))


@pytest.mark.parametrize("method", [name for name in SAMPLING if name != "hetegcd"])
@pytest.mark.parametrize("size", [1, 6])
def test_tiny_samples_of_mostly_isolated_nodes_train(method, size):
    graph = graph_of([(0, 1), (2, 3)], nodes=200, features=np.random.default_rng(0).random((200, 4)))
    assert np.isfinite(train(CARDS[method], CARDS[method].tasks[0], graph, sample_nodes=size).embedding()).all()


def test_the_quick_preset_samples_by_the_graphs_size():
    card, facts = registry.load("dgmae")[1], {"graphs": 0, "density": 1, "largest_value": 1, "smoothness": 0.5}
    sizes = [(20_000, 50_000), (20_000, 2_000_000), (100_000, 1_000_000)]
    found = [card.resolve("quick", "", facts | {"nodes": n, "edges": m}, {})[0]["sample_nodes"] for n, m in sizes]
    assert found == [0, 5000, 10_000]


def test_variants_that_need_the_whole_graph_are_refused():
    with pytest.raises(gssl.GsslError, match="sample_nodes is not 0"):
        gssl.train("dgmae", "karate", distance=2, sample_nodes=10)
