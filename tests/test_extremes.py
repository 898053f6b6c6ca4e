"""Tests every built-in method at the ends of its settings' ranges, on graphs smaller than its counts."""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pytest
import torch

from gssl.data.graph import Collection, Graph
from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.methods import registry
from gssl.tasks.spec import TaskSpec
from gssl.training.building import evaluation_mode

NODES = 24
WIDEST = 64  # more only costs time
USUAL = {"width": WIDEST, "epochs": 40}


def tiny(rng, task):
    """Returns a directed graph with loops, repeats, isolated nodes and zero rows."""
    features = rng.random((NODES, 40)) * (rng.random((NODES, 40)) < rng.choice([0.05, 0.9]))
    edges, nodes = rng.integers(NODES - 2, size=(2, 40)), np.arange(NODES)
    graph = Graph.build("tiny", NODES, edges, features, nodes // 3 % 4, splits={"own": nodes % 3 + 1})
    if task != "graphs":
        return graph
    inside = edges[:, edges[0] // 6 == edges[1] // 6]
    return replace(graph.without_labels(), edges=inside, collection=Collection(nodes // 6, np.arange(4) % 2))


def extremes(setting):
    if setting.kind == "boolean":
        return [False, True]
    ends = setting.choices or [setting.minimum, WIDEST if setting.name.endswith("width") else setting.maximum]
    return [setting.parse(end) for end in ends]


def run(name, task, graph, settings):
    kind, card = registry.load(name)
    made = TaskSpec(name=task, split="own" if card.uses_labels else None, known=(0, 1)).make(graph)
    given = replace(made.trials[0], simrank_diagonal=lambda decay: np.ones(graph.node_count))
    with torch.sparse.check_sparse_tensor_invariants():
        method = kind(kind.Settings(**settings), given, torch.device("cpu"))
        epochs = range(settings.get("epochs", 0))
        epochs = sorted({*epochs[:1], *epochs[-2:]})  # before and after any warm-up
        scalars = [scalar.item() for epoch in epochs for scalar in method.step(epoch).values()]
        with evaluation_mode(method):
            embedding = method.embed()
            embedding = embedding.numpy(force=True) if torch.is_tensor(embedding) else dense(embedding)
            output = made.output(method, embedding)
            method.diagnostics(made.truth)
    assert np.isfinite([*scalars, *embedding.ravel(), *output.ravel()]).all()


@pytest.mark.parametrize("name", registry.built_in())
def test_extreme_settings_train_or_are_refused_by_name(name):
    torch.manual_seed(0)
    card, rng, trained = registry.load(name)[1], np.random.default_rng(0), 0
    usual = {setting.name: USUAL[setting.name] for setting in card.settings if setting.name in USUAL}
    ends = {one.name: extremes(one) for one in card.settings if one.name not in ("epochs", "learning_rate")}
    for task in islice(cycle(card.tasks), 2 + len(ends) // 2):
        drawn = {key: values[rng.integers(len(values))] for key, values in ends.items() if rng.random() < 0.6}
        try:
            run(name, task, tiny(rng, task), usual | drawn)
            trained += 1
        except GsslError as error:
            assert any(key in str(error) for key in drawn)
    assert trained >= 2


def test_graphacl_draws_more_neighbours_than_there_are_nodes():
    settings = {"recipe": "heterophilic", "samples": 2 * NODES, "width": 8, "epochs": 1}
    run("graphacl", "nodes", tiny(np.random.default_rng(0), "nodes"), settings)
