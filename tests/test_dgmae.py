import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gssl
from benchmarks.plain_dgmae import PlainDGMAE
from gssl.data.matrices import dense
from gssl.methods.dgmae import DGMAE, DGMAESettings
from gssl.nn.losses import Target
from tests.conftest import graph_of, random_graph
from tests.test_layers import CPU, DEVICES, check_gradients, close, copy_weights, decoder_pairs, gat_pairs


def model(graph, device=CPU, **settings):
    return DGMAE(DGMAESettings(**{"width": 8, "heads": 2} | settings), graph, torch.device(device))


@pytest.mark.parametrize("device", DEVICES)
@given(
    seed=st.integers(0, 1000),
    shape=st.sampled_from([(1, True, 8), (2, False, 8), (2, False, 64)]),  # the widest is past the Gram shortcut
    hops=st.integers(1, 2),
    scaling=st.sampled_from(["none", "standard"]),
    density=st.sampled_from([0.06, 0.9]),
)
def test_loss_and_gradients_equal_the_plain_pyg_model(device, seed, shape, hops, scaling, density):
    torch.manual_seed(seed)
    layers, residual, width = shape
    graph = random_graph(seed, nodes=60, edges=150, density=density)
    options = {"layers": layers, "residual": residual, "width": width, "hops": hops, "scaling": scaling}
    fast = model(graph, device, discrepancy_weight=0.4, replace_rate=0.2, **options).eval()
    plain = PlainDGMAE(fast).eval()
    for parameter in (plain.token, plain.decoder.bias):
        torch.nn.init.normal_(parameter)
    pairs = [
        (fast.token, lambda get: get(plain.token)),
        (fast.bridge.weight, lambda get: get(plain.bridge.weight)),
        (fast.projector_in, lambda get: get(plain.projector[0].weight).T),
        (fast.projector_out, lambda get: get(plain.projector[3].weight)),
        *decoder_pairs(fast.decoder, plain.decoder),
        *(pair for both in zip(fast.encoder.layers, plain.layers, strict=True) for pair in gat_pairs(*both)),
    ]
    copy_weights(pairs)
    mask, losses = fast.draw_mask(), []
    for loss in (lambda: fast.losses(*mask)["loss"], lambda: plain.loss(*mask)):
        torch.manual_seed(seed)  # the same edges are selected
        losses.append(loss())
        losses[-1].backward()
    close(*losses)
    check_gradients(pairs)


def target(method, selected):
    x = method.x
    return Target(x, torch.arange(len(x)), (method.high_pass(selected),)).apply(x)


def test_high_pass_targets_known_on_paper():
    graph = random_graph(0, density=0.9)
    method, x = model(graph, direction="both"), torch.tensor(graph.features)
    loops = (method.edges.rows == method.edges.columns).float()
    close(target(method, 0 * loops), x)
    close(target(method, loops), 0 * x)
    adjacency = torch.tensor(dense(graph.adjacency)) + torch.eye(30)
    scale = adjacency.sum(dim=1).rsqrt()
    close(target(method, torch.ones_like(loops)), x - (scale[:, None] * adjacency * scale) @ x)


def test_a_page_listens_to_the_pages_it_links_to():
    edges = model(graph_of([(0, 1), (1, 1)], nodes=2)).edges
    assert list(zip(edges.rows.tolist(), edges.columns.tolist(), strict=True)) == [(0, 0), (0, 1), (1, 1)]


@pytest.mark.parametrize(
    ("rate", "replace", "hidden", "tokens"), [(0.5, 0.1, 50, 45), (0.1, 0.05, 10, 9), (0, 0, 1, 1), (1, 0, 99, 99)]
)
def test_mask_counts(rate, replace, hidden, tokens):
    masked, visible, source = model(random_graph(0, nodes=100), mask_rate=rate, replace_rate=replace).draw_mask()
    assert (len(masked), len(visible), int((source == 100).sum())) == (hidden, 100 - hidden, tokens)
    assert torch.equal(source[visible], visible)


def test_low_attention_edges_are_selected_more_often_up_to_the_cap():
    torch.manual_seed(0)
    attention = torch.tensor([0.0, 1.0]).repeat(50_000)
    for cap, expected in ((1, [0.390, 0.210]), (0.25, [0.25, 0.210])):
        selected = model(random_graph(0), edge_cap=cap).select_edges(attention)
        assert selected.view(-1, 2).mean(dim=0).tolist() == pytest.approx(expected, abs=0.01)


def test_graphmae_is_dgmae_without_the_discrepancy_loss():
    graphmae = gssl.train("graphmae", "karate", epochs=5)
    dgmae = gssl.train("dgmae", "karate", settings=graphmae.run.spec.settings, discrepancy_weight=0)
    np.testing.assert_array_equal(graphmae.embedding, dgmae.embedding)


@pytest.mark.real_graphs
@pytest.mark.parametrize(("name", "parameters"), [("texas", 4_020_381), ("cora", 2_996_327)])
def test_paper_preset_has_the_authors_size_and_starting_losses(name, parameters):
    torch.manual_seed(0)
    method = DGMAE(DGMAESettings(**DGMAE.about.published[name]), gssl.load(name), CPU)
    assert sum(parameter.numel() for parameter in method.parameters()) == parameters
    for loss in method.step(0).values():
        assert 0.97 <= loss <= 1.03
