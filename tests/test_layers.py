"""The shared kernels against PyG's layers and plain torch, outputs and gradients."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.nn import GATConv, GCNConv

from gssl.analysis import probe
from gssl.data.graph import simple_adjacency
from gssl.data.matrices import dense
from gssl.nn import features, losses
from gssl.nn.kernels.dense import PReLU, dropout_factors, matmul
from gssl.nn.kernels.sparse import Pattern, edge_dots, normalised
from gssl.nn.layers import GATDecoder, GATLayer, GCNLayer
from gssl.nn.optimiser import Adam
from gssl.nn.scores import Marking
from tests.conftest import random_graph

CPU = torch.device("cpu")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def close(first, second):
    assert_close(first, second, rtol=2e-4, atol=2e-4)


def gat_pairs(ours, theirs):
    """Our parameters, each with the same numbers in PyG's layer as a function of a per-parameter getter."""
    pairs = [
        (ours.weight, lambda get: get(theirs.lin.weight).T),
        (ours.ends, lambda get: torch.cat([get(theirs.att_src), get(theirs.att_dst)])),
        (ours.bias, lambda get: get(theirs.bias)),
    ]
    return pairs + ([(ours.residual_weight, lambda get: get(theirs.res.weight).T)] if ours.residual else [])


def decoder_pairs(ours, theirs):
    return [
        (ours.learned, lambda get: torch.cat([get(theirs.lin.weight), get(theirs.bias)[:, None]], dim=1)),
        (ours.ends, lambda get: torch.cat([get(theirs.att_src), get(theirs.att_dst)])[:, 0]),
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
    copy_weights(pairs := gat_pairs(ours, theirs))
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
    copy_weights(pairs := decoder_pairs(ours, theirs))
    output = ours(x, Pattern.with_loops(graph.adjacency, torch.device(device))) @ ours.weight.T
    compare(pairs, output, theirs(plain, edge_index(graph.adjacency, device)), x, plain)


@pytest.mark.parametrize("device", DEVICES)
@given(seed=st.integers(0, 1000), outputs=st.sampled_from([8, 64]), is_sparse=st.booleans())
def test_gcn_equals_pyg(device, seed, outputs, is_sparse):
    graph, x, plain = inputs(seed, is_sparse, device)
    ours, theirs = GCNLayer(40, outputs).to(device), GCNConv(40, outputs).to(device)
    torch.nn.init.normal_(theirs.bias)
    copy_weights(
        pairs := [(ours.weight, lambda get: get(theirs.lin.weight).T), (ours.bias, lambda get: get(theirs.bias))]
    )
    edges = Pattern.with_loops(graph.adjacency, torch.device(device))
    compare(pairs, ours(x, edges, normalised(edges)), theirs(plain, edge_index(graph.adjacency, device)), x, plain)


@pytest.mark.parametrize("gather_first", [True, False])
@given(seed=st.integers(0, 1000), heads=st.sampled_from([1, 4]), residual=st.booleans())
def test_some_rows_of_a_gat_layer_equal_pyg(gather_first, seed, heads, residual):
    graph, x, plain = inputs(seed, False, "cpu")
    ours, theirs = GATLayer(40, 8, heads, residual, 0, 0), GATConv(40, 8 // heads, heads, residual=residual)
    torch.nn.init.normal_(theirs.bias)
    copy_weights(pairs := gat_pairs(ours, theirs))
    ours.gathering_first_pays, rows = lambda *_: gather_first, torch.randperm(30)[:9]
    output, _ = ours(x, Pattern.with_loops(graph.adjacency, CPU), rows)
    compare(pairs, output, theirs(plain, edge_index(graph.adjacency, "cpu"))[rows], x, plain)


def test_residual_of_equal_width_is_the_input():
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
    ours = losses.unit(activation(matmul(first, second, bias))) * direction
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
def test_both_ways_to_a_filtered_targets_lengths_agree(monkeypatch, hops):
    monkeypatch.setattr(losses, "block_rows", lambda *_: 16)
    graph, x, plain = inputs(0, True, "cpu")
    edges = Pattern.with_loops(graph.adjacency, CPU)
    target = losses.Target(x, torch.randperm(30)[:9], ((edges, torch.randn(len(edges.rows)).relu()),) * hops)
    expected = (torch.matrix_power(edges.matrix(target.filters[0][1]).to_dense(), hops) @ plain)[target.rows]
    close(target.apply(plain), expected)
    close(target.by_sparse_products(x), expected.square().sum(dim=1))
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    close(target.by_blocks(x), expected.square().sum(dim=1))


@given(seed=st.integers(0, 1000), classes=st.integers(2, 3), count=st.sampled_from([1, 20]))
def test_scores_on_the_device_equal_the_probes(seed, classes, count):
    rng = np.random.default_rng(seed)
    nodes, labels = rng.permutation(30)[:count], rng.integers(classes, size=count)
    logits = rng.integers(3, size=(30, classes)).astype(np.float32)  # with ties
    found = Marking(nodes, labels, CPU).selection_score(torch.tensor(logits))
    assert found.item() == pytest.approx(probe.selection_score(labels, logits[nodes]))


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
