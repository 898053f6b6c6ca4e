"""What every method must survive, in every task that it offers. A new method file joins by itself."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import gssl
from gssl.data.graph import TEST, Collection, Graph
from gssl.methods import registry
from gssl.training.tasks.choice import TaskSpec
from tests.conftest import graph_of, random_graph

CARDS = {name: registry.load(name)[1] for name in registry.file_hashes()}
every_task = pytest.mark.parametrize(
    ("method", "task"), [(name, task) for name, card in CARDS.items() for task in card.tasks]
)
LABELS, ROLES = np.arange(120) // 3 % 4, np.array([1, 2, 3] * 40)
BASE = random_graph(0, nodes=120, edges=300, features=50)


def variant(**changes):
    parts = {"edges": BASE.edges, "features": BASE.features, "labels": LABELS, "splits": {"own": ROLES}}
    return Graph.build("g", 120, **parts | changes)


AWKWARD = {
    "no edges": variant(edges=[]),
    "isolated nodes and zero rows": variant(
        edges=BASE.edges[:, :30], features=random_graph(1, 120, density=0.02).features
    ),
    "no features": variant(features=None),
    "zero features": variant(features=np.zeros((120, 3))),
    "no labels": variant(labels=None),
    "a one-node class": variant(labels=[4, *LABELS[1:]]),
    "five nodes": graph_of([(0, 1), (1, 2), (3, 4)], [0, 0, 1, 1, 0], features=np.eye(5)),
    "complete": variant(edges=np.triu_indices(120, 1)),
}
# The only refusals allowed, by the words that name their cause.
CAUSES = {
    "no edges": "edges",
    "no labels": "needs . classes",
    "five nodes": "needs (20 edges|4 classes)",
    "complete": "non-edge",
}


def as_collection(graph, labels):
    """Thirty graphs of four nodes each."""
    inside = graph.edges[:, graph.edges[0] // 4 == graph.edges[1] // 4]
    return replace(graph.without_labels(), edges=inside, collection=Collection(np.arange(120) // 4, labels))


def short(method):
    """Long enough to pass HeteGCD's warm-up, and narrow."""
    wanted = {"epochs": 26 if "discovery" in CARDS[method].tasks else 4, "width": 16}
    return {setting.name: wanted[setting.name] for setting in CARDS[method].settings if setting.name in wanted}


def train(method, task, graph, **options):
    if task == "graphs" and not graph.collection:
        graph = as_collection(graph, np.arange(30) % 2)
    options = {"known": "0,1" if task == "discovery" else None, "device": "cpu"} | options
    return gssl.train(method, graph, task=task, settings=short(method), **options)


@every_task
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_graphs_give_finite_results_or_name_the_cause(method, task, case):
    graph = AWKWARD[case]
    if task == "graphs" and case == "five nodes":
        graph = variant(edges=[[0], [1]])
    try:
        result = train(method, task, graph)
    except gssl.GsslError as error:
        assert pytest.RaisesExc(match=CAUSES.get(case, "^$")).matches(error), error
    else:
        assert len(result.embedding) == (30 if task == "graphs" else graph.node_count)
        assert np.isfinite(result.embedding).all()
        assert np.isfinite(list(result.scores.values())).all()


@every_task
def test_unseen_labels_change_nothing_so_the_same_seed_gives_the_same_numbers(method, task):
    hidden = np.ones(120, bool)
    if CARDS[method].uses_labels:
        hidden = ROLES == TEST
    changed = np.where(hidden, (LABELS + 1) % 4, LABELS)
    if task == "discovery":  # the novel classes trade places too
        changed = np.where(hidden | (LABELS < 2), changed, 5 - LABELS)
    graphs = [variant(), variant(labels=changed)]
    if task == "graphs":
        graphs = [as_collection(variant(), labels) for labels in (np.arange(30) % 2, np.arange(30) // 15)]
    first, second = (train(method, task, graph) for graph in graphs)
    assert first.run_id != second.run_id
    np.testing.assert_array_equal(first.embedding, second.embedding)
    np.testing.assert_array_equal(first.run.outputs(), second.run.outputs())


@pytest.mark.parametrize("method", CARDS)
def test_a_collapsed_embedding_is_reported(method):
    ring = [np.arange(120), (np.arange(120) + 1) % 120]
    result = train(
        method, CARDS[method].tasks[0], variant(features=np.zeros((120, 3)), edges=np.hstack([ring, ring[::-1]]))
    )
    collapsed = np.ptp(result.embedding, axis=0).max() <= 1e-5 * abs(result.embedding).max()
    assert collapsed or method == "sigma"  # it alone sees which nodes are neighbours
    assert any("collapsed" in warning for warning in result.run.warnings) == collapsed


@every_task
@pytest.mark.parametrize("density", [0.05, 0.9])
def test_a_step_leaves_its_input_alone_and_makes_no_tensor_on_the_default_device(method, task, density):
    """With `meta` as the default, a tensor made without `device=` breaks the arithmetic, as it would on a GPU."""
    graph = variant(features=random_graph(0, 120, features=100, density=density).features)
    graph = as_collection(graph, np.arange(30) % 2) if task == "graphs" else graph
    made = TaskSpec(name=task, split="own" if CARDS[method].uses_labels else None, known=(0, 1)).make(graph)
    given = replace(made.trials[0], simrank_diagonal=lambda decay: np.ones(120))
    before = given.graph.digest, given.graph.adjacency.copy()
    kind, settings = registry.load(method)[0], short(method)
    model = kind(kind.Settings(**settings), given, torch.device("cpu"))
    with torch.device("meta"):
        scalars = [scalar for epoch in range(settings.get("epochs", 0)) for scalar in model.step(epoch).values()]
        with torch.no_grad():
            embedding = model.eval().embed()
            model.diagnostics(made.truth)
    assert all(tensor.is_cpu for tensor in [*scalars, embedding] if torch.is_tensor(tensor))
    assert replace(given.graph).digest == before[0] and (given.graph.adjacency != before[1]).nnz == 0


@pytest.mark.gpu
@every_task
def test_on_a_gpu(method, task):
    result = train(method, task, variant(), device="cuda")
    assert result.device == "cuda" and np.isfinite(result.embedding).all()


def switches():
    for name, card in CARDS.items():
        for setting in card.settings:
            options = setting.choices or ([not setting.default] if setting.kind == "boolean" else [])
            if setting.name != "scaling" and name not in ("graphmae", "grace"):
                yield from ((name, setting.name, option) for option in options if option != setting.default)


@pytest.mark.parametrize(("method", "setting", "value"), list(switches()))
def test_every_switch_runs_and_changes_the_result(method, setting, value):
    graph = as_collection(variant(), np.arange(30) % 2) if setting == "pooling" else variant()
    default = next(other.default for other in CARDS[method].settings if other.name == setting)
    known = "0,1" if "discovery" in CARDS[method].tasks else None
    first, second = (
        gssl.train(method, graph, known=known, settings=short(method) | {setting: option})
        for option in (default, value)
    )
    assert first.embedding.shape != second.embedding.shape or not np.array_equal(first.embedding, second.embedding)
