"""What every method must survive. A new method file joins by itself."""

import numpy as np
import pytest
import torch

import gssl
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.methods import registry
from tests.conftest import graph_of, random_graph

pytestmark = pytest.mark.parametrize("method", registry.file_hashes())
BASE = random_graph(0, nodes=60, edges=120)
AWKWARD = {
    "no edges": Graph.build("g", 60, [], BASE.features, BASE.labels),
    "isolated nodes and zero rows": random_graph(1, edges=12, density=0.02),
    "no features": Graph.build("g", 60, BASE.edges, None, BASE.labels),
    "zero features": Graph.build("g", 60, BASE.edges, np.zeros((60, 3)), BASE.labels),
    "no labels": BASE.without_labels(),
    "a one-node class": Graph.build("g", 60, BASE.edges, BASE.features, [3, *BASE.labels[1:]]),
    "five nodes": graph_of([(0, 1), (1, 2), (3, 4)], [0, 0, 1, 1, 0], features=np.eye(5)),
}


def short(method):
    return {"epochs": 3} if any(setting.name == "epochs" for setting in registry.load(method)[1].settings) else {}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_graphs_give_finite_results(method, case):
    result = gssl.train(method, AWKWARD[case], settings=short(method))
    assert len(result.embedding) == AWKWARD[case].node_count
    assert np.isfinite(result.embedding).all()
    assert np.isfinite(list(result.scores.values())).all()


def test_labels_do_not_reach_the_embedding(method):
    relabelled = Graph.build("g", 60, BASE.edges, BASE.features, BASE.labels[::-1])
    first, second = (gssl.train(method, graph, settings=short(method), device="cpu") for graph in (BASE, relabelled))
    assert first.run_id != second.run_id
    np.testing.assert_array_equal(first.embedding, second.embedding)


def test_identical_nodes_are_reported_as_collapsed(method):
    result = gssl.train(method, Graph.build("g", 20, [], np.ones((20, 3)), np.arange(20) % 2), settings=short(method))
    assert "collapsed" in result.run.warnings[0]


@pytest.mark.parametrize("density", [0.05, 0.9])
def test_a_step_makes_no_tensor_on_the_default_device(method, density):
    """With `meta` as the default, a tensor made without `device=` breaks the arithmetic, as it would on a GPU."""
    kind, _ = registry.load(method)
    model = kind(kind.Settings(), random_graph(0, features=100, density=density), torch.device("cpu"))
    with torch.device("meta"):
        losses = model.step(0) if short(method) else {}
        embedding = model.eval().embed()
    assert all(loss.is_cpu for loss in losses.values())
    assert embedding.is_cpu if torch.is_tensor(embedding) else np.isfinite(dense(embedding)).all()
