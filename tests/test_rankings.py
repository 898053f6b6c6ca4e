"""Tests the SimRank page's rankings and the samples of related pairs against NetworkX and plain code."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity

import gssl
from gssl.analysis import neighbourhood, pairs, simrank
from gssl.analysis import related_pairs as relations
from gssl.analysis.nearest_neighbours import most_similar
from gssl.data.graph import Graph
from gssl.views.simrank import rankings
from tests.conftest import graph_of, random_graph
from tests.test_simrank import diagonal, plain_simrank

seeds = st.integers(0, 10_000)


def network(graph):
    return nx.from_scipy_sparse_array(graph.adjacency)


@given(seeds)
def test_hops_and_two_hop_pairs(seed):
    graph = random_graph(seed, edges=30)
    distances = dict(nx.shortest_path_length(network(graph)))
    assert neighbourhood.hop_distances(graph, 0, np.arange(30)).tolist() == [distances[0].get(n, -1) for n in range(30)]
    expected = {(a, b) for a, b in combinations(range(30), 2) if distances[a].get(b) == 2}
    every, few = (relations.two_hop_pairs(graph, most) for most in (1000, 5))
    assert sorted(map(tuple, every.pairs.T.tolist())) == sorted(expected)
    assert set(map(tuple, few.pairs.T.tolist())) <= expected and few.total == every.total == len(expected)


@given(seeds)
def test_simrank_pairs_come_once(seed):
    graph = random_graph(seed, edges=35)
    scores = simrank.simrank_rows(graph.adjacency, np.arange(30), 0.6, diagonal(graph))
    expected = {tuple(sorted((a, b))) for a in range(30) for b in most_similar(scores[a], a, 10)}
    found = relations.simrank_pairs(graph, diagonal(graph), 1000)
    assert list(map(tuple, found.pairs.T.tolist())) == sorted(expected) and found.total == len(expected)


def test_sampled_two_hop_pairs_are_unbiased(monkeypatch):
    graph = gssl.load("synthetic:nodes=2000,degrees=heavy-tailed,homophily=0.8")
    every = relations.two_hop_pairs(graph, 10**8)
    monkeypatch.setattr("gssl.data.hops.BLOCK_PATHS", 20_000)
    sample = relations.two_hop_pairs(graph, 5000)
    for measure in (lambda ends: ends.mean() / 2000, lambda ends: pairs.pair_kinds(*graph.labels[ends]).mean()):
        assert measure(sample.pairs) == pytest.approx(measure(every.pairs), abs=0.02)


@given(seeds)
def test_each_measure_ranks_by_its_plain_scores(seed):
    graph = random_graph(seed, edges=35)
    node = int(graph.degrees.argmax())
    embedding = np.random.default_rng(seed).normal(size=(30, 4))
    ranks = nx.pagerank(network(graph), 0.85, {node: 1}, 500, 1e-10)
    expected = {
        "adjacency": graph.adjacency.toarray()[node],
        "simrank": plain_simrank(graph)[node],
        "pagerank": np.array([ranks[other] * nx.has_path(network(graph), node, other) for other in range(30)]),
        "features": cosine_similarity(graph.features)[node],
        "embedding": cosine_similarity(embedding)[node],
    }
    for measure, found in rankings.rank_one(graph, node, 0.6, diagonal(graph), embedding).items():
        listed, scores = found.nodes, found.scores
        assert set(listed) == set(np.flatnonzero(expected[measure] > 0)) - {node}
        assert scores == pytest.approx(expected[measure][listed], abs=1e-3) and (np.diff(scores) <= 1e-6).all()


@given(seeds)
def test_contributions_sum_to_the_score(seed):
    graph = random_graph(seed)
    scores = plain_simrank(graph)
    first, second = np.argsort(-graph.degrees)[[0, 9]]
    ends, terms, complete = rankings.contributions(graph, first, second, 0.6, diagonal(graph), 1000)
    assert complete and terms.sum() == pytest.approx(scores[first, second], abs=1e-4)
    assert (
        graph.adjacency[[first] * len(terms), ends[0]].all() and graph.adjacency[[second] * len(terms), ends[1]].all()
    )
    assert terms == pytest.approx(0.6 * scores[tuple(ends)] / graph.degrees[[first, second]].prod(), abs=1e-4)


def test_survey_counts_all_pairs_and_pools_the_lists():
    graph = random_graph(3, nodes=60, edges=150, unlabelled=0.2)
    found = rankings.survey(graph, 0.6, diagonal(graph), None)
    scores = plain_simrank(graph)
    labels = graph.labels
    labelled = np.flatnonzero(labels >= 0)
    same = [labels[a] == labels[b] for a, b in combinations(labelled, 2)]
    assert found.counts[:2].sum(axis=1).tolist() == [sum(same), len(same) - sum(same)]
    assert found.chance == pytest.approx(np.mean(same))
    tops = [(a, b) for a in labelled for b in most_similar(scores[a], a, 5) if labels[b] >= 0]
    shares = dict(zip(found.kinds, found.shares, strict=True))
    assert shares["simrank"][4] == pytest.approx(np.mean([labels[a] == labels[b] for a, b in tops]), abs=0.01)
    assert shares["adjacency"][-1] == pytest.approx(gssl.stats(graph)["homophily"]["edge"])


def test_a_sampled_survey_counts_a_pair_once_and_ties_favour_no_node(monkeypatch):
    monkeypatch.setattr(simrank, "MOST_SOURCES", 100)
    graph = graph_of([(0, 1)], np.arange(200) >= 20, features=np.ones((200, 2)))
    found = rankings.survey(graph, 0.6, diagonal(graph), None)
    assert found.counts.sum() == 200 * 199 // 2 - 100 * 99 // 2
    assert found.shares[list(found.kinds).index("features"), 9] == pytest.approx(found.chance, abs=0.05)


def test_drawing_puts_nodes_on_the_ring_of_their_distance():
    graph, nodes = Graph.from_networkx(nx.path_graph(8)), np.array([1, 0, 2, 3, 7])
    hops = neighbourhood.hop_distances(graph, 1, nodes)
    assert hops.tolist() == [0, 1, 1, 2, 6]
    points = neighbourhood.ring_layout(neighbourhood.InducedSubgraph.of(graph, nodes), hops)
    assert np.linalg.norm(points, axis=1) == pytest.approx([0, 1, 1, 2, 3])
