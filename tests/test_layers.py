"""These tests compare the outputs and gradients of gssl.nn with those of PyG's layers and plain torch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.nn import GATConv, GCNConv, SAGEConv

from gssl.analysis import metrics
from gssl.data.graph import simple_adjacency
from gssl.data.matrices import dense
from gssl.nn import features, losses
from gssl.nn.decoders import GATDecoder
from gssl.nn.edges import Edges, isin_sorted, pair_keys
from gssl.nn.filters import graph_filter
from gssl.nn.kernels import attention as attention_kernels
from gssl.nn.kernels import lazy
from gssl.nn.kernels.dense import PReLU, dropout_factors, matmul
from gssl.nn.kernels.sparse import Pattern, SparseMatrix, edge_dots, normalised, row_means
from gssl.nn.layers import GATLayer, GCNLayer, SAGELayer
from gssl.nn.optimiser import Adam
from gssl.nn.scores import LabelledNodes
from tests.conftest import graph_of, random_graph

CPU = torch.device("cpu")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def close(first, second):
    assert_close(first, second, rtol=2e-4, atol=2e-4)


def gat_pairs(ours, theirs):
    """Pairs each of our parameters with a function that assembles it from PyG's, or from their gradients."""
    pairs = [
        (ours.weight, lambda get: get(theirs.lin.weight).T),
        (ours.attention_vectors, lambda get: torch.cat([get(theirs.att_src), get(theirs.att_dst)])),
        (ours.bias, lambda get: get(theirs.bias)),
    ]
    return pairs + ([(ours.residual_weight, lambda get: get(theirs.res.weight).T)] if ours.residual else [])


def decoder_pairs(ours, theirs):
    return [
        (ours.weight_and_bias, lambda get: torch.cat([get(theirs.lin.weight), get(theirs.bias)[:, None]], dim=1)),
        (ours.attention_vectors, lambda get: torch.cat([get(theirs.att_src), get(theirs.att_dst)])[:, 0]),
    ]


def copy_weights(pairs):
    for ours, theirs in pairs:
        ours.data = theirs(lambda parameter: parameter.detach()).clone(memory_format=torch.contiguous_format)


def check_gradients(pairs):
    for ours, theirs in pairs:
        close(ours.grad, theirs(lambda parameter: parameter.grad if parameter.requires_grad else 0 * parameter))


def compare(pairs, ours, theirs, x_ours, x_theirs):
    close(ours, theirs)
    direction = torch.randn_like(ours)
    (ours * direction).sum().backward()
    (theirs * direction).sum().backward()
    check_gradients(pairs)
    if isinstance(x_ours, torch.Tensor):
        close(x_ours.grad, x_theirs.grad)


def inputs(seed, is_sparse, device):
    torch.manual_seed(seed)
    graph = random_graph(seed, density=0.08 if is_sparse else 0.9)
    x = features.on_device(graph.features, "none", torch.device(device))
    assert isinstance(x, features.SparseFeatures) == is_sparse
    plain = torch.tensor(dense(graph.features), device=device, requires_grad=True)
    return graph, x if is_sparse else x.requires_grad_(), plain


def edge_index(adjacency, device):
    return torch.tensor(np.array(adjacency.nonzero())[::-1].copy(), dtype=torch.int64, device=device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("training", [True, False])
@given(seed=st.integers(0, 1000), heads=st.sampled_from([1, 2, 4]), residual=st.booleans(), is_sparse=st.booleans())
def test_gat_equals_pyg(device, training, seed, heads, residual, is_sparse):
    graph, x, plain = inputs(seed, is_sparse, device)
    directed = simple_adjacency(graph.edges, graph.node_count)
    ours = GATLayer(40, 8, heads, residual, 0, 0).to(device).train(training)
    theirs = GATConv(40, 8 // heads, heads, residual=residual).to(device)
    torch.nn.init.normal_(theirs.bias)
    pairs = gat_pairs(ours, theirs)
    copy_weights(pairs)
    edges = Pattern.with_loops(directed, torch.device(device))
    output, attention = ours(x, edges)
    expected, (ends, weights) = theirs(plain, edge_index(directed, device), return_attention_weights=True)
    close(attention, weights.mean(dim=1)[(ends[1] * graph.node_count + ends[0]).argsort()])
    compare(pairs, output, expected, x, plain)


@pytest.mark.parametrize("device", DEVICES)
@given(seed=st.integers(0, 1000))
def test_factored_decoder_equals_pyg(device, seed):
    graph, x, plain = inputs(seed, False, device)
    ours, theirs = GATDecoder(40, 90, (0, 0)).to(device), GATConv(40, 90).to(device)
    torch.nn.init.normal_(theirs.bias)
    pairs = decoder_pairs(ours, theirs)
    copy_weights(pairs)
    output = ours(x, Pattern.with_loops(graph.adjacency, torch.device(device))).dense()
    compare(pairs, output, theirs(plain, edge_index(graph.adjacency, device)), x, plain)


@pytest.mark.parametrize("device", DEVICES)
@given(seed=st.integers(0, 1000), outputs=st.sampled_from([8, 64]), is_sparse=st.booleans())
def test_gcn_equals_pyg(device, seed, outputs, is_sparse):
    graph, x, plain = inputs(seed, is_sparse, device)
    ours, theirs = GCNLayer(40, outputs).to(device), GCNConv(40, outputs).to(device)
    torch.nn.init.normal_(theirs.bias)
    pairs = [(ours.weight, lambda get: get(theirs.lin.weight).T), (ours.bias, lambda get: get(theirs.bias))]
    copy_weights(pairs)
    edges = Pattern.with_loops(graph.adjacency, torch.device(device))
    compare(pairs, ours(x, edges, normalised(edges)), theirs(plain, edge_index(graph.adjacency, device)), x, plain)


@pytest.mark.parametrize("aggregate_first", [True, False])
@given(seed=st.integers(0, 1000), heads=st.sampled_from([1, 4]), residual=st.booleans())
def test_some_rows_of_a_gat_layer_equal_pyg(aggregate_first, seed, heads, residual):
    graph, x, plain = inputs(seed, False, "cpu")
    ours, theirs = GATLayer(40, 8, heads, residual, 0, 0), GATConv(40, 8 // heads, heads, residual=residual)
    torch.nn.init.normal_(theirs.bias)
    pairs = gat_pairs(ours, theirs)
    copy_weights(pairs)
    rows = torch.randperm(30)[:9]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(attention_kernels, "aggregating_first_pays", lambda *_: aggregate_first)
        output, _ = ours(x, Pattern.with_loops(graph.adjacency, CPU), rows)
    compare(pairs, output, theirs(plain, edge_index(graph.adjacency, "cpu"))[rows], x, plain)


def test_residual_of_equal_size_is_the_input():
    graph, x, plain = inputs(0, True, "cpu")
    layer, edges = GATLayer(40, 40, 2, True, 0, 0), Pattern.with_loops(graph.adjacency, CPU)
    with_residual = layer(x, edges)[0]
    layer.residual = False
    close(with_residual - layer(x, edges)[0], plain)


@pytest.mark.parametrize("outputs", [20, 150, 250])
def test_large_products_prelu_and_unit_rows_equal_torch(outputs):
    torch.manual_seed(0)
    first, second, bias = (torch.randn(shape, requires_grad=True) for shape in ((1100, 200), (200, outputs), outputs))
    activation, direction = PReLU(), torch.randn(1100, outputs)
    leaves = [first, second, bias, activation.slope]
    ours = losses.normalise_rows(activation(matmul(first, second, bias))) * direction
    theirs = torch.nn.functional.normalize(torch.prelu(first @ second + bias, activation.slope)) * direction
    close(ours, theirs)
    for mine, expected in zip(
        *(torch.autograd.grad(out.square().sum(), leaves) for out in (ours, theirs)), strict=True
    ):
        close(mine, expected)


def test_adam_equals_torch():
    ours, theirs = (torch.nn.Parameter(torch.linspace(-1, 2, 12).view(3, 4)) for _ in range(2))
    optimiser, reference = Adam([ours], 0.1), torch.optim.Adam([theirs], 0.05, weight_decay=0.1)
    for _ in range(5):
        optimiser.minimise(ours.T.sin().sum(), 0.05)
        reference.zero_grad()
        theirs.T.sin().sum().backward()
        reference.step()
    close(ours, theirs)


@pytest.mark.parametrize("rate", [0.1, 0.2, 0.9])
def test_dropout_has_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    factors = dropout_factors((1001, 499), rate, torch.zeros(1))
    assert (factors == 0).float().mean() == pytest.approx(rate, abs=0.003)
    assert factors.mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("density", [0.08, 0.9])
@pytest.mark.parametrize("scaling", ["none", "row-sum", "unit-length", "standard", "length-10"])
def test_scalings_equal_their_dense_formulas(scaling, density):
    graph = random_graph(1, density=density)
    x = dense(graph.features).astype(float)
    lengths = np.linalg.norm(x, axis=1, keepdims=True)
    expected = {
        "none": x,
        "row-sum": x / np.maximum(x.sum(axis=1, keepdims=True), 1e-12),
        "unit-length": x / np.maximum(lengths, 1e-12),
        "standard": (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-12),
        "length-10": 10 * x / np.sqrt(lengths**2 + 1e-6) - x.mean(axis=0),
    }[scaling]
    close(
        features.linear(features.on_device(graph.features, scaling, CPU), torch.eye(40)), torch.tensor(expected).float()
    )


@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_sparse_dropout_drops_whole_entries_of_the_dense_matrix(scaling):
    torch.manual_seed(0)
    x = features.on_device(random_graph(2, nodes=400).features, scaling, CPU)
    source = torch.where(torch.rand(400) < 0.5, 400, torch.randperm(400))
    x = features.substitute(x, source, torch.rand(1, 40) + 1)
    whole, dropped = (features.linear(version, torch.eye(40)) for version in (x, features.dropout(x, 0.25, True)))
    kept = dropped.abs() > 1e-6
    close(dropped[kept], whole[kept] / 0.75)
    assert kept.sum() / (whole.abs() > 1e-6).sum() == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("hops", [1, 2])
def test_filtered_features_and_their_norms_equal_the_dense_product_on_either_device(monkeypatch, hops):
    monkeypatch.setattr(lazy, "block_rows", lambda *_: 16)
    graph, x, plain = inputs(0, True, "cpu")
    edges = Pattern.with_loops(graph.adjacency, CPU)
    values = torch.randn(len(edges.rows)).relu()
    rows = torch.randperm(30)[:9]
    target = graph_filter(x, SparseMatrix(edges, values), hops)[rows]
    expected = (torch.matrix_power(edges.matrix(values).to_dense(), hops) @ plain)[rows]
    for is_cpu in (True, False):
        monkeypatch.setattr(torch.Tensor, "is_cpu", is_cpu)
        close(target.dense(), expected)
        close(target.squared_norms(), expected.square().sum(dim=1))


def test_low_rank_matrices_subtract_and_select_rows_as_dense_ones_do():
    torch.manual_seed(0)
    first, second = (lazy.LowRank(torch.randn(6, rank), torch.randn(9, rank)) for rank in (2, 3))
    rows = torch.tensor([4, 0, 4])
    close((first - second)[rows].dense(), (first.hidden @ first.weight.T - second.hidden @ second.weight.T)[rows])


@given(seed=st.integers(0, 1000), classes=st.integers(2, 3), count=st.sampled_from([1, 20]))
def test_scores_on_the_device_equal_the_probes(seed, classes, count):
    rng = np.random.default_rng(seed)
    nodes, labels = rng.permutation(30)[:count], rng.integers(classes, size=count)
    logits = rng.integers(3, size=(30, classes)).astype(np.float32)  # with ties
    found = LabelledNodes(nodes, labels, CPU).selection_score(torch.tensor(logits))
    assert found.item() == pytest.approx(metrics.selection_score(labels, logits[nodes]))


@pytest.mark.parametrize("device", DEVICES)
def test_edge_dots_take_repeated_and_unordered_entries(device):
    torch.manual_seed(0)
    lists = torch.randint(5, (4, 9), device=device)
    sides = [torch.randn(rows, 3, device=device, requires_grad=True) for rows in (4, 5)]
    with torch.sparse.check_sparse_tensor_invariants():
        ours = edge_dots(Pattern.of_lists(lists, 5), *sides)
    theirs = (sides[0] @ sides[1].T).gather(1, lists).flatten()
    close(ours, theirs)
    close(*(torch.autograd.grad(dots.square().sum(), sides) for dots in (ours, theirs)))


def test_sage_equals_pyg():
    graph = random_graph(0, density=0.9)
    ours, theirs = SAGELayer(40, 8), SAGEConv(40, 8)
    edges = Edges(graph, CPU)
    x = torch.tensor(graph.features)
    ours.neighbours.weight.data, ours.neighbours.bias.data = theirs.lin_l.weight.T, theirs.lin_l.bias
    ours.root_weight.data = theirs.lin_r.weight.T
    close(
        ours(x, edges.pattern, row_means(edges.pattern, (~edges.loops).float())),
        theirs(x, edge_index(graph.adjacency, "cpu")),
    )


def test_drawn_pairs_are_uniform_non_edges_and_walks_follow_edges():
    torch.manual_seed(0)
    edges = Edges(graph_of([(0, 1), (1, 2), (2, 0), (2, 3)], nodes=5), CPU)
    keys, counts = pair_keys(edges.non_edges(6000), 5).unique(return_counts=True)
    assert keys.tolist() == [3, 4, 8, 9, 14, 19] and not isin_sorted(keys, edges.keys).any()
    assert counts.tolist() == pytest.approx([1000] * 6, rel=0.1)
    assert [edges.walk(torch.full((99,), node)).unique().tolist() for node in (2, 3, 4)] == [[0, 1, 3], [2], [4]]
