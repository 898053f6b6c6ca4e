"""Tests the category discovery task."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gssl
from gssl.analysis import discovery
from gssl.analysis.class_signals import ClassSignals
from gssl.data.graph import Graph

STRUCTURED = "synthetic:homophily=0.1,structure=1"


def test_constrained_kmeans_keeps_labelled_nodes_and_finds_the_rest():
    graph = gssl.load("synthetic:nodes=300,signal=8")
    labels = np.where((graph.labels < 2) & (np.arange(300) < 100), graph.labels, -1)
    labels[-1] = 0 if graph.labels[-1] else 1  # wrong, and to be kept all the same
    _, clusters = discovery.constrained_kmeans(graph.features, labels, 5, np.random.default_rng(0))
    assert (clusters == labels)[labels >= 0].all()
    assert discovery.all_old_new(clusters, graph.labels, graph.labels < 2, 5)["all"] == pytest.approx(299 / 300)


@given(st.integers(0, 1000))
def test_all_is_the_weighted_mean_of_old_and_new_whatever_the_numbering(seed):
    rng = np.random.default_rng(seed)
    clusters, labels = rng.integers(5, size=(2, 60))
    found = discovery.all_old_new(clusters, labels, labels < 2, 5)
    old = np.mean(labels < 2)
    assert found["all"] == pytest.approx(old * found["old"] + (1 - old) * found["new"])
    assert discovery.all_old_new(rng.permutation(5)[clusters], labels, labels < 2, 5)["all"] == found["all"]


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


def test_the_fused_signal_tells_structured_from_label_blind_edges():
    structured, blind = (ClassSignals(gssl.load(name)) for name in (STRUCTURED, "synthetic:homophily=0.2"))
    assert structured.signals()["both, fused"] == pytest.approx((0.99, 3.4), rel=0.1)
    assert blind.signals()["both, fused"] == pytest.approx((0.2, 0), abs=0.05)
    clean, noisy, ruined = structured.under_noise((0, 0.4, 0.8), (0, 1), np.arange(200), biased=False)
    assert clean > noisy > ruined


@pytest.mark.real_graphs
def test_the_signals_match_an_independent_measurement_on_wisconsin():
    accuracies, excesses = zip(*ClassSignals(gssl.load("wisconsin")).signals().values(), strict=True)
    assert accuracies == pytest.approx((0.698, 0.600, 0.567, 0.303, 0.618), abs=0.015)
    assert [excesses[index] for index in (0, 1, 4)] == pytest.approx((0.42, 0.79, 0.63), abs=0.1)
