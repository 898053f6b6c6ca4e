"""Tests SIGMA."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import gssl
from benchmarks.plain_sigma import PlainSIGMA
from gssl.analysis import simrank
from gssl.data.matrices import dense
from gssl.methods.sigma import SIGMA, SIGMASettings
from gssl.runs.simrank_jobs import SimRankDiagonal
from gssl.tasks.spec import TaskSpec
from tests.conftest import random_graph
from tests.test_layers import CPU, close


def as_array(pattern, values):
    matrix = np.zeros(pattern.shape)
    matrix[pattern.rows, pattern.columns] = values
    return matrix


def model(graph, **settings):
    torch.manual_seed(0)
    trial = TaskSpec(split="random-48").make(graph).trials[0]
    trial = replace(trial, simrank_diagonal=lambda decay: simrank.exact_diagonal(graph.adjacency, decay))
    return SIGMA(SIGMASettings(**settings), trial, CPU).eval()


@pytest.mark.parametrize(("edges", "settings"), [(70, {"top": 1}), (70, {"own_share": 1}), (0, {})])
def test_aggregation_changes_nothing_without_other_similar_nodes(edges, settings):
    method = model(random_graph(0, edges=edges), **settings)
    close(method.predict(), method.output_layer(method.encode()))


def test_with_features_only_and_no_simrank_edges_play_no_part():
    graph = random_graph(0)
    first = model(graph, own_share=1, feature_share=1)
    second = model(replace(graph, edges=graph.edges[:, :9]), own_share=1, feature_share=1)
    close(first.predict(), second.predict())


def test_normalised_rows_leave_the_node_out_and_sum_to_one():
    method = model(random_graph(0), normalised=True)
    matrix = as_array(method.top_k.pattern, method.top_k.weights)
    assert not np.diag(matrix).any() and set(matrix.sum(axis=1).round(4)) <= {0, 1}


def test_aggregating_before_the_mlp_equals_aggregating_the_features():
    graph = random_graph(0)
    before = model(graph, variant="before", feature_share=1)
    without = model(graph, own_share=1, feature_share=1)
    top_k = as_array(before.top_k.pattern, before.top_k.weights)
    without.x = torch.tensor((top_k + np.eye(30)) / 2 @ dense(graph.inputs), dtype=torch.float32)
    close(before.predict(), without.predict())  # the biases start at zero


def test_the_iterative_variant_aggregates_in_every_layer():
    graph = random_graph(0)
    method = model(graph, variant="iterative", layers=3, feature_share=1)
    top_k = torch.tensor(as_array(method.top_k.pattern, method.top_k.weights), dtype=torch.float32)
    first = (top_k @ method.encoder.feature_layer(method.x)).relu()
    second = (top_k @ method.encoder.layers[1](first)).relu()
    close(method.predict(), top_k @ method.output_layer(second))


def test_it_shares_the_simrank_pages_cache():
    graph = gssl.train("sigma", "karate", epochs=1).run.spec.graph
    assert SimRankDiagonal(graph=graph, decay=0.6).done


@pytest.mark.parametrize("sparse", [False, True])
def test_it_trains_as_the_plain_pyg_model_does(sparse):
    fast = model(random_graph(0, nodes=60), dropout=0).train()
    plain = PlainSIGMA(fast, sparse)
    for epoch in range(3):
        fast.step(epoch)
        plain.step(epoch)
    close(fast.predict(), plain.predict())
