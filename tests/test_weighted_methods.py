"""Checks that edge weights enter the layers as they do in PyG, and that each run says whether it used them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch_geometric.nn import GATConv, GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import scatter

import gssl
from gssl.analysis.profile import profile
from gssl.analysis.simrank import exact_diagonal
from gssl.analysis.spectrum import normalised_adjacency
from gssl.data import stored
from gssl.data.graph import TEST, TRAIN, VALIDATION, Graph
from gssl.data.matrices import dense
from gssl.data.splits import Split
from gssl.jobs.job import Job
from gssl.methods import registry
from gssl.methods.given import Given, Supervision
from gssl.nn.batches import Loader
from gssl.nn.edges import Edges
from gssl.nn.kernels.sparse import Pattern, normalised, row_means, spmm
from gssl.nn.layers import GATLayer, GCNLayer
from gssl.nn.subgraphs import Subgraph
from gssl.runs import method_checks
from gssl.runs.edges import weights_note
from gssl.runs.spec import plan
from tests.conftest import random_graph

CPU = torch.device("cpu")


def with_weights(graph, seed=0):
    return replace(graph, weights=np.random.default_rng(seed).lognormal(size=graph.edges.shape[1]))


def pyg_edges(matrix):
    """Returns `edge_index` and `edge_weight` for a matrix whose row i lists the nodes that i aggregates from."""
    entries = matrix.tocoo()
    return torch.tensor(np.array([entries.col, entries.row])).long(), torch.tensor(entries.data)


def assert_is_gcn(pattern, values, edge_index, edge_weight):
    ours, theirs, x = GCNLayer(5, 4), GCNConv(5, 4), torch.randn(pattern.shape[0], 5)
    theirs.lin.weight.data = ours.weight.data.T
    torch.testing.assert_close(ours(x, pattern, values), theirs(x, edge_index, edge_weight))


@pytest.fixture
def graph():
    torch.manual_seed(0)
    return with_weights(random_graph(0))


def test_gcn_layers_equal_pygs_on_the_whole_graph_and_after_dropping_edges(graph):
    edges = Edges(graph, CPU)
    edge_index, edge_weight = pyg_edges(graph.scaled_adjacency)
    assert_is_gcn(edges.pattern, edges.weights, edge_index, edge_weight)
    for both_directions in (False, True):
        values = edges.drop_edges(0.5, both_directions)
        kept = values[~edges.loops] > 0
        assert 0 < kept.sum() < len(kept)
        assert_is_gcn(edges.pattern, values, edge_index[:, kept], edge_weight[kept])


def test_a_sampled_subgraph_keeps_its_edges_weights(graph):
    sample = Subgraph.whole(torch.zeros(30, 1), graph.scaled_adjacency, CPU).sample(15)
    expected = pyg_edges(graph.scaled_adjacency[sample.nodes][:, sample.nodes])
    assert_is_gcn(sample.edges.pattern, sample.edges.weights, *expected)


@pytest.mark.parametrize("direction", ["to-sources", "to-targets"])
def test_directed_batches_keep_each_directions_weight(direction):
    graph = Graph.build("g", 4, [[0, 1, 1, 3], [1, 0, 2, 2]], weights=[1, 3, 2, 2])
    pattern = Loader(graph, torch.zeros(4, 1), direction, 0, 1, CPU).whole.edges
    edge_index = torch.tensor(graph.edges)
    edge_index = edge_index if direction == "to-sources" else edge_index.flip(0)
    assert_is_gcn(pattern, normalised(pattern), edge_index, torch.tensor([0.5, 1.5, 1, 1]))


def test_means_and_filters_equal_pygs(graph):
    (sources, targets), weight = edge_index, _ = pyg_edges(graph.scaled_adjacency)
    pattern, x = Pattern.of_graph(graph.scaled_adjacency, CPU), torch.randn(30, 3)

    def total(values):
        return scatter(values, targets, dim_size=30)

    means = total(weight[:, None] * x[sources]) / total(weight[:, None])
    torch.testing.assert_close(spmm(pattern, row_means(pattern), x), means.nan_to_num())
    torch.testing.assert_close(normalised(pattern), gcn_norm(edge_index, weight, 30, add_self_loops=False)[1])
    (sources, targets), values = gcn_norm(edge_index, weight, 30)
    expected = torch.zeros(30, 30).index_put_((targets, sources), values)
    np.testing.assert_allclose(normalised_adjacency(graph.scaled_adjacency).toarray(), expected, atol=1e-6)


@pytest.mark.parametrize("training", [False, True])
def test_attention_counts_a_weight_as_that_many_parallel_edges(graph, training):
    matrix = graph.adjacency.copy()
    matrix.data[:] = np.random.default_rng(0).integers(1, 4, matrix.nnz)
    ours, theirs, x = GATLayer(5, 6, 2, False, 0, 0).train(training), GATConv(5, 3, heads=2), torch.randn(30, 5)
    theirs.lin.weight.data = ours.weight.data.T
    theirs.att_src.data, theirs.att_dst.data = ours.attention_vectors.data[:, None]
    edge_index, counts = pyg_edges(matrix)
    output, _ = ours(x, Pattern.with_loops(matrix, CPU))
    torch.testing.assert_close(output, theirs(x, edge_index.repeat_interleave(counts.long(), dim=1)))


def claims():
    """Lists each method as it comes, under the settings that change its claim, and with each of its encoders."""
    for name in registry.built_in():
        card = registry.load(name)[1]
        yield name, {}
        if isinstance(card.ignores_edge_weights, dict):
            yield name, card.ignores_edge_weights
        for setting in card.settings:
            if setting.name in ("encoder", "backbone", "recipe"):
                yield from ((name, {setting.name: one}) for one in setting.choices if one != setting.default)
            elif setting.name == "sample_nodes":
                yield name, {setting.name: 60}


@pytest.mark.parametrize(("name", "settings"), list(claims()), ids=str)
def test_an_embedding_changes_with_the_weights_exactly_if_the_run_says_so(name, settings):
    kind, card = registry.load(name)
    plain = method_checks.variant()
    graph = with_weights(plain)
    spec = plan(name, stored.store(graph), Job.get, settings=method_checks.short(card) | settings, device="cpu")
    split = Split(*(np.flatnonzero(role == method_checks.ROLES) for role in (TRAIN, VALIDATION, TEST)))
    supervision = Supervision.of(graph.labels, split, 4, 4) if card.uses_labels else None

    def embedding(graph):
        torch.manual_seed(0)
        given = Given(graph.without_labels(), supervision, simrank_diagonal=partial(exact_diagonal, graph.adjacency))
        method = kind(kind.Settings(**spec.settings), given, CPU)
        if spec.epochs:
            method.step(0)
        with torch.no_grad():
            rows = (method.eval() if spec.epochs else method).embed()
        return rows.numpy() if isinstance(rows, torch.Tensor) else dense(rows)

    first, second = embedding(graph), embedding(with_weights(plain, seed=1))
    assert np.isfinite(first).all()
    if spec.edge_weights == "used":
        assert first.shape != second.shape or np.abs(first - second).max() > 1e-3 * np.abs(first).max()
    else:
        assert spec.edge_weights == "ignored" and np.array_equal(first, embedding(plain))


class Received(torch.nn.Module):
    """Embeds each node as the weight that it receives."""

    def __init__(self, features):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.ones(1))

    def forward(self, x, edge_index, edge_weight):
        weight = torch.ones(edge_index.shape[1]) if edge_weight is None else edge_weight
        return self.scale * scatter(weight, edge_index[1], dim_size=len(x))[:, None]

    def loss(self, x, edge_index, edge_weight=None):
        return self(x, edge_index, edge_weight).sum()


class ReceivedOnlyInForward(Received):
    def forward(self, x, edge_index, edge_weight=None):
        return super().forward(x, edge_index, edge_weight)

    def loss(self, x, edge_index):
        return self(x, edge_index).sum()


@pytest.mark.parametrize(
    ("module", "weights", "direction", "received", "said"),
    [
        (Received, [1, -3, 2], "to-sources", [0, 0.5, 2.5], "used"),
        (Received, [1, -3, 2], "to-targets", [2, 1, 0], "used"),
        (Received, [1, -3, 2], "both", [2, 1.5, 2.5], "used"),
        (Received, None, "to-sources", [0, 1, 2], None),
        (ReceivedOnlyInForward, [1, -3, 2], "to-sources", [0, 1, 2], "ignored"),
    ],
)
def test_a_module_gets_edge_weight_if_it_takes_it(module, weights, direction, received, said):
    graph = Graph.build("g", 3, [[0, 0, 1], [1, 2, 2]], np.eye(3), weights=weights)
    result = gssl.train(module, graph, epochs=0, direction=direction)
    np.testing.assert_allclose(result.embedding[:, 0], received)
    assert result.as_dict()["edge_weights"] == said
    assert ("ignores the graph's edge weights" in " ".join(result.report().above)) == (said == "ignored")


def test_a_table_names_the_methods_that_ignored_the_weights():
    runs = [("A", "g", "used"), ("B", "g", "ignored"), ("B", "g", "ignored"), ("C", "g", "unstated")]
    assert weights_note([*runs, ("A", "h", "used"), ("A", "cora", "")]) == (
        "Edge weights on g: ignored by B; perhaps ignored by C. Edge weights on h: used."
    )


def test_no_quick_preset_normalises_the_rows_of_signed_numbers_beside_a_text():
    words = random_graph(0)
    facts = profile(replace(words, features=np.column_stack([np.linspace(-2, 2, 30), dense(words.features)])))
    for name in registry.built_in():
        settings, _ = registry.load(name)[1].resolve("quick", "g", facts, {})
        assert settings.get("scaling", "none") == "none", name
