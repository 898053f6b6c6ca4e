"""These tests check DGMAE and GraphMAE against their formulas, and against the same model on plain PyG layers."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gssl
from benchmarks.plain_dgmae import PlainDGMAE, cosine_error
from gssl.data.matrices import dense
from gssl.methods import registry
from gssl.methods.dgmae import DGMAE, DGMAESettings, selection_probability
from gssl.methods.given import Given
from gssl.methods.graphmae import GraphMAE
from gssl.methods.variants.dgmae import Variant, pair_discrepancy, printed_high_pass
from gssl.nn.filters import high_pass
from gssl.nn.kernels.lazy import LowRank
from gssl.nn.kernels.sparse import Pattern, SparseMatrix
from gssl.nn.masking import mask_features, split_nodes
from tests.conftest import graph_of, random_graph
from tests.test_layers import CPU, DEVICES, check_gradients, close, copy_weights, decoder_pairs, gat_pairs


def model(graph, device=CPU, **settings):
    return DGMAE(DGMAESettings(**{"width": 8, "heads": 2} | settings), Given(graph), torch.device(device))


@pytest.mark.parametrize("device", DEVICES)
@given(
    seed=st.integers(0, 1000),
    shape=st.sampled_from([(1, True, 8), (2, False, 8), (2, False, 64)]),  # the widest is past the Gram shortcut
    hops=st.integers(1, 2),
    scaling=st.sampled_from(["none", "standard"]),
    density=st.sampled_from([0.06, 0.9]),
    bias=st.sampled_from(["learned", "fixed", "authors"]),  # at a zero bias, some nodes predict a zero vector
)
def test_loss_and_gradients_equal_the_plain_pyg_model(device, seed, shape, hops, scaling, density, bias):
    torch.manual_seed(seed)
    layers, residual, width = shape
    graph = random_graph(seed, nodes=60, edges=150, density=density)
    options = {"layers": layers, "residual": residual, "width": width, "hops": hops, "scaling": scaling}
    fast = model(graph, device, discrepancy_weight=0.4, replace_rate=0.2, decoder_bias=bias, **options).eval()
    plain = PlainDGMAE(fast).eval()
    torch.nn.init.normal_(plain.mask_token)
    pairs = [
        (fast.mask_token, lambda get: get(plain.mask_token)),
        (fast.encoder_to_decoder.weight, lambda get: get(plain.encoder_to_decoder.weight)),
        (fast.projector.first, lambda get: get(plain.projector[0].weight).T),
        (fast.projector.last, lambda get: get(plain.projector[3].weight)),
        *decoder_pairs(fast.decoder, plain.decoder),
        *(pair for both in zip(fast.encoder.layers, plain.layers, strict=True) for pair in gat_pairs(*both)),
    ]
    copy_weights(pairs)
    losses = []
    for loss in (lambda: fast.loss(*fast.loader.whole)["loss"], plain.loss):
        torch.manual_seed(seed)  # the same nodes are masked and the same edges selected
        losses.append(loss())
        losses[-1].backward()
    close(*losses)
    check_gradients(pairs)


@pytest.mark.parametrize("density", [0.06, 0.9])
def test_the_variants_loss_equals_the_main_one_on_the_default_settings(density):
    graph = random_graph(0, density=density)
    method = model(graph, hops=2)
    assert method.variant is None
    torch.manual_seed(0)
    expected = method.loss(*method.loader.whole)
    torch.manual_seed(0)
    assert Variant(method.settings, graph, CPU).loss(method, *method.loader.whole) == expected


def test_high_pass_targets_known_on_paper():
    graph = random_graph(0, density=0.9)
    x, edges = model(graph, direction="both").loader.whole
    loops = edges.is_loop.float()
    adjacency = torch.tensor(dense(graph.adjacency)) + torch.eye(30)
    scale = adjacency.sum(dim=1).rsqrt()
    smoothed = (scale[:, None] * adjacency * scale) @ x
    for selected, expected in ((0 * loops, x), (loops, 0 * x), (torch.ones_like(loops), x - smoothed)):
        close(high_pass(x, SparseMatrix(edges, selected)).dense(), expected)


def test_a_page_aggregates_from_the_pages_it_links_to():
    edges = model(graph_of([(0, 1), (1, 1)], nodes=2)).loader.whole.edges
    assert edges.indices().T.tolist() == [[0, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("rate", "replace", "count", "tokens"), [(0.5, 0.1, 50, 45), (0.1, 0.05, 10, 9), (0, 0, 1, 1), (1, 0, 99, 99)]
)
def test_mask_counts(rate, replace, count, tokens):
    x = torch.arange(100.0)[:, None]
    masked, visible = split_nodes(100, rate, CPU)
    x_masked = mask_features(x, masked, torch.tensor([[-1.0]]), replace)
    assert (len(masked), len(visible), int((x_masked == -1).sum())) == (count, 100 - count, tokens)
    assert torch.equal(x_masked[visible], x[visible])


@pytest.mark.parametrize(("cap", "expected"), [(1, [0.390, 0.210]), (0.25, [0.25, 0.210])])
def test_low_attention_edges_are_selected_more_often_up_to_the_cap(cap, expected):
    assert selection_probability(torch.tensor([0.0, 1.0]), 0.3, cap).tolist() == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"selection": "reversed"}, [0.244, 0.356]),
        ({"selection": "random"}, [0.3, 0.3]),
        ({"selection": "random", "edge_cap": 0.25}, [0.25, 0.25]),
        ({"selection": "none"}, [1, 1]),
        ({"formulation": "printed"}, [0.3, 0]),
    ],
)
def test_other_selection_rules(settings, expected):
    torch.manual_seed(0)
    edges = Pattern.of_lists(torch.zeros(100_000, 1, dtype=torch.int64), 1)
    attention = torch.tensor([0.0, 1.0]).repeat(50_000)
    selected = model(random_graph(0), **settings).variant.select_edges(edges, attention)
    assert selected.values.view(-1, 2).mean(dim=0).tolist() == pytest.approx(expected, abs=0.01)


def test_the_printed_target_is_equation_nine():
    torch.manual_seed(0)
    graph = random_graph(0, density=0.9)
    x, edges = model(graph, direction="both").loader.whole
    degrees = graph.degrees + 1
    selected = (torch.rand(len(edges.rows)) < 0.5).float()
    expected = torch.zeros(30, 40)
    for i, j, chosen in zip(edges.rows, edges.columns, selected, strict=True):
        expected[i] += chosen * (x[i] - x[j]) / (degrees[i] * degrees[j]) ** 0.5
    close(printed_high_pass(x, SparseMatrix(edges, selected)).dense(), expected)


@pytest.mark.parametrize("density", [0.06, 0.9])
def test_pair_discrepancy_equals_its_formula(density):
    torch.manual_seed(0)
    graph = random_graph(0, density=density)
    low_rank = LowRank(torch.randn(30, 8), torch.randn(40, 8))
    z = low_rank.dense()
    x = torch.tensor(dense(graph.features))
    i, j = graph.undirected_edges
    batch = model(graph, direction="both").loader.whole
    close(pair_discrepancy(low_rank, *batch, power=3), cosine_error(z[i] - z[j], x[i] - x[j], 3))


def test_pair_discrepancy_outlasts_a_subgraph_without_edges():
    torch.manual_seed(0)
    method = model(graph_of([(0, 1)], nodes=200, features=np.eye(200)), discrepancy="pair", sample_nodes=8)
    assert method.step(0)["discrepancy"] == 0


def test_the_formula_shown_is_the_one_running():
    card = registry.load("dgmae")[1]
    for changes, mark in (
        ({}, "(I - "),
        ({"formulation": "printed"}, "m_{ij}"),
        ({"discrepancy": "pair"}, "z_i - z_j"),
    ):
        formulas = card.running_formulas(DGMAESettings(**changes).model_dump())
        assert len(formulas) == 3 and mark in formulas[-1]


def test_graphmae_is_dgmae_without_the_discrepancy_loss():
    graphmae = gssl.train("graphmae", "karate", epochs=5)
    dgmae = gssl.train("dgmae", "karate", settings=graphmae.run.spec.settings, discrepancy_weight=0)
    np.testing.assert_array_equal(graphmae.embedding, dgmae.embedding)


@pytest.mark.parametrize("kind", [DGMAE, GraphMAE])
def test_the_paper_preset_for_cora_holds_the_decoders_bias_against_weight_decay(kind):
    torch.manual_seed(0)
    method = kind(kind.Settings(**kind.about.published["cora"] | {"width": 8}), Given(random_graph(0, 100)), CPU)
    weights = []
    for epoch in range(100):
        method.step(epoch)
        weights.append(method.decoder.weight.detach().clone())
    biases, moves = weights[-1][:, -1], (weights[-1] - weights[70]).abs()
    assert 0.004 < biases.median() < 0.007 and moves[:, -1].median() < 1e-4 < moves[:, :-1].median()


@pytest.mark.real_graphs
@pytest.mark.parametrize(("name", "parameters"), [("texas", 4_020_381), ("cora", 2_996_327)])
def test_paper_preset_has_the_authors_size_and_starting_losses(name, parameters):
    torch.manual_seed(0)
    method = DGMAE(DGMAESettings(**DGMAE.about.published[name]), Given(gssl.load(name)), CPU)
    assert sum(parameter.numel() for parameter in method.parameters()) == parameters
    for loss in method.step(0).values():
        assert 0.97 <= loss <= 1.03


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ((19_717, 44_324, 500, 0.1, 0.64), (2, "standard", 0)),  # PubMed
        ((10_000, 39_402, 7, 0.14, 0.03), (2, "none", 0)),  # Minesweeper
        ((11_758, 519_000, 10, 0.52, 0.14), (2, "none", 2000)),  # Tolokers
        ((2708, 5278, 1433, 0.013, 0.4), (2, "none", 0)),  # Cora
        ((183, 279, 1703, 0.049, -0.07), (1, "none", 0)),  # Texas
    ],
)
def test_quick_follows_the_profile(facts, expected):
    profile = dict(zip(("nodes", "edges", "features", "density", "smoothness"), facts, strict=True))
    settings, _ = registry.load("dgmae")[1].resolve("quick", "unnamed", profile | {"graphs": 0, "largest_value": 1}, {})
    assert (settings["layers"], settings["scaling"], settings["sample_nodes"]) == expected
