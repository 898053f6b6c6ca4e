import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gssl
from benchmarks.plain_hetegcd import PlainHeteGCD
from gssl.analysis import discovery
from gssl.analysis.class_signals import Observations
from gssl.data import hops
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.methods.hetegcd import DualStream, HeteGCD, HeteGCDSettings, distribution_scores, supervised_contrast
from gssl.nn.edges import Edges
from gssl.nn.kernels.sparse import Pattern
from gssl.nn.losses import unit
from gssl.tasks.discovery import DiscoveryTask
from tests.conftest import graph_of, random_graph
from tests.test_layers import CPU, close

STRUCTURED = "synthetic:homophily=0.1,structure=1"


def both_hops(graph):
    return [Pattern.of(matrix, CPU) for matrix in (graph.adjacency, hops.two_hop_adjacency(graph))]


def test_the_difference_is_zero_at_the_neighbours_mean_and_the_features_when_alone():
    x = torch.tensor([[1.0, 0], [2, 1], [3, 2], [5, 7]])
    stream, edges = DualStream(2, 2, False, True), Edges(graph_of([(0, 1), (1, 2)], nodes=4), CPU)
    stream.first[0].data, stream.rest[0] = torch.eye(2), torch.nn.Identity()
    close(stream(x, edges, torch.ones(2))[[1, 3]], torch.tensor([[0.0, 0], [5, 7]]))


@given(st.integers(0, 1000))
def test_two_hops_are_exactly_two(seed):
    graph = random_graph(seed)
    distances = nx.floyd_warshall_numpy(nx.from_scipy_sparse_array(graph.adjacency))
    np.testing.assert_array_equal(dense(hops.two_hop_adjacency(graph)), distances == 2)
    assert hops.two_hop_adjacency(Graph.from_networkx(nx.cycle_graph(3))).nnz == 0


def test_around_a_hub_two_hops_are_sampled():
    matrix = hops.two_hop_adjacency(Graph.from_networkx(nx.star_graph(4000)))
    assert matrix.nnz == pytest.approx(hops.KEPT_PAIRS, rel=0.01)


def test_distribution_scores():
    torch.manual_seed(0)
    scores, prototypes = distribution_scores(both_hops(random_graph(0)), torch.rand(30, 4).softmax(dim=1))
    assert scores.min() >= 0 and scores.max() <= 1
    close(torch.cat(prototypes).sum(dim=1), torch.ones(8))
    sides = torch.eye(2)[[0, 0, 1, 1, 1]]
    close(distribution_scores(both_hops(Graph.from_networkx(nx.complete_bipartite_graph(2, 3))), sides)[0], sides)


def test_supervised_contrast_equals_plain_loops():
    torch.manual_seed(0)
    rows, groups = unit(torch.randn(8, 5)), torch.tensor([0, 1, 0, 2] * 2)
    kernel = (rows @ rows.T / 0.07).exp().fill_diagonal_(0)
    terms = [
        np.mean([-(kernel[i, j] / kernel[i].sum()).log() for j in range(8) if j != i and groups[i] == groups[j]])
        for i in range(8)
    ]
    assert supervised_contrast(rows, groups, 0.07).item() == pytest.approx(np.mean(terms), rel=1e-4)


def test_constrained_kmeans_keeps_labelled_nodes_and_finds_the_rest():
    graph = gssl.load("synthetic:nodes=300,signal=8")
    fixed = np.where((graph.labels < 2) & (np.arange(300) < 100), graph.labels, -1)
    fixed[-1] = 0 if graph.labels[-1] else 1  # wrong, and to be kept all the same
    _, slots = discovery.constrained_kmeans(graph.features, fixed, 5, np.random.default_rng(0))
    assert (slots == fixed)[fixed >= 0].all()
    assert discovery.all_old_new(slots, graph.labels, graph.labels < 2, 5)["all"] == pytest.approx(299 / 300)


@given(st.integers(0, 1000))
def test_all_is_the_weighted_mean_of_old_and_new_whatever_the_numbering(seed):
    rng = np.random.default_rng(seed)
    slots, labels = rng.integers(5, size=(2, 60))
    found, old = discovery.all_old_new(slots, labels, labels < 2, 5), np.mean(labels < 2)
    assert found["all"] == pytest.approx(old * found["old"] + (1 - old) * found["new"])
    assert discovery.all_old_new(rng.permutation(5)[slots], labels, labels < 2, 5)["all"] == found["all"]


def test_the_checkpoint_is_the_latest_near_the_best_after_the_warm_up():
    task = DiscoveryTask(gssl.load("synthetic:nodes=100"), "random-60", (0, 1), ())
    method, accuracies = HeteGCD(HeteGCDSettings(width=4), task.trials[0], CPU), {10: 0.9, 20: 0.8, 25: 0.79, 30: 0.7}
    consider = method.consider
    method.consider = lambda done, _: consider(done, torch.tensor(accuracies[done]))
    for epoch in range(30):
        method.step(epoch)
    assert method.checkpoint[0] == 25 and method.checkpoint[1]["extra"].any()


@pytest.mark.parametrize("sparse", [False, True])
def test_it_trains_as_the_plain_pyg_model_does(sparse):
    task = DiscoveryTask(gssl.load("words:nodes=100"), "random-60", (0, 1), ())
    torch.manual_seed(0)
    fast = HeteGCD(HeteGCDSettings(width=8), task.trials[0], CPU)
    plain = PlainHeteGCD(fast, sparse)
    for method in (fast, plain):
        torch.manual_seed(0)
        for epoch in (23, 24, 39):  # with a check, and then its neighbourhood scores
            method.step(epoch)
    close(fast.predict(), plain.scores(plain.encode(0, 0)))


def test_partitions_run_from_few_crossing_edges_to_many():
    ranked = discovery.ranked_partitions(gssl.load(f"{STRUCTURED},classes=6,features=500"))
    borders = [sum((label in known) != ((label + 1) % 6 in known) for label in range(6)) for known in ranked]
    assert all(len(known) == 3 for known in ranked) and borders[0] < borders[-1]


@pytest.mark.parametrize(
    ("known", "cause"), [("0", "from 2 to 4"), ("0,1,2,3,4", "from 2 to 4"), ("0,cats", "Unknown class")]
)
def test_bad_partitions_are_refused(known, cause):
    with pytest.raises(gssl.GsslError, match=cause):
        gssl.train("ss-kmeans", STRUCTURED, known=known)


def test_known_classes_by_name_or_number_are_one_run():
    first, second = (gssl.train("ss-kmeans", STRUCTURED, known=known) for known in ("3, 1", "Class 1,class 3"))
    assert (first.run_id, first.run.novel_classes()) == (second.run_id, [0, 2, 4])


def test_numbers_name_classes_not_positions():
    graph = gssl.load(STRUCTURED)
    from_one = Graph.build("g", 1000, graph.edges, graph.features, graph.labels + 1)
    assert gssl.train("ss-kmeans", from_one, known=[4, 5]).run.spec.known_names == ("class 4", "class 5")


def test_the_forecast_tells_structured_from_label_blind_wiring():
    structured, blind = (Observations(gssl.load(name)) for name in (STRUCTURED, "synthetic:homophily=0.2"))
    assert structured.signals()["both, fused"] == pytest.approx((0.99, 3.4), rel=0.1)
    assert blind.signals()["both, fused"] == pytest.approx((0.2, 0), abs=0.05)
    clean, noisy, ruined = structured.under_noise((0, 0.4, 0.8), (0, 1), np.arange(200), biased=False)
    assert clean > noisy > ruined


@pytest.mark.real_graphs
def test_the_forecast_matches_an_independent_measurement_on_wisconsin():
    accuracies, excesses = zip(*Observations(gssl.load("wisconsin")).signals().values(), strict=True)
    assert accuracies == pytest.approx((0.698, 0.600, 0.567, 0.303, 0.618), abs=0.015)
    assert [excesses[index] for index in (0, 1, 4)] == pytest.approx((0.42, 0.79, 0.63), abs=0.1)
