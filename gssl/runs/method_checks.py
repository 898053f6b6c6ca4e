"""Every method must pass these checks in every task that it offers. `gssl check` and the tests run them."""

import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from gssl.data import stored
from gssl.data.graph import TEST, Collection, Graph
from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.jobs.job import Job
from gssl.methods import plugins, registry
from gssl.methods.card import Card
from gssl.methods.contract import is_network
from gssl.methods.own.adapter import ModuleMethod
from gssl.runs.pretend_gpu import DEVICE, PretendGpu, on_device
from gssl.runs.run import Run
from gssl.runs.scores import score_jobs
from gssl.runs.spec import plan
from gssl.runs.train import Train
from gssl.runs.transfer import check_weights
from gssl.settings import Value
from gssl.tasks.spec import TaskSpec, all_tasks

NODES = 120
LABELS, ROLES = np.arange(NODES) // 3 % 4, np.array([1, 2, 3] * 40)
EDGES = np.random.default_rng(0).integers(NODES, size=(2, 300))  # directed, with loops and repeats


def _features(width: int, density: float) -> np.ndarray:
    rng = np.random.default_rng(1)
    return rng.uniform(0.5, 2, (NODES, width)) * (rng.random((NODES, width)) < density)


def variant(**changes: Any) -> Graph:
    """Builds the checks' small graph, with some of its parts replaced."""
    parts: dict[str, Any] = {"edges": EDGES, "features": _features(50, 0.1), "labels": LABELS, "splits": {"own": ROLES}}
    return Graph.build("g", NODES, **parts | changes)


@cache
def awkward() -> dict[str, tuple[Graph, str]]:
    """Returns the edge-case graphs by name, each with a pattern for the only refusal that it may get."""
    return {
        "no edges": (variant(edges=[]), "edges"),
        "isolated nodes and zero rows": (variant(edges=EDGES[:, :30], features=_features(40, 0.02)), "^$"),
        "no features": (variant(features=None), "^$"),
        "zero features": (variant(features=np.zeros((NODES, 3))), "^$"),
        "no labels": (variant(labels=None), "needs . classes"),
        "a one-node class": (variant(labels=[4, *LABELS[1:]]), "^$"),
        "five nodes": (
            Graph.build("g", 5, [[0, 1, 3], [1, 2, 4]], np.eye(5), [0, 0, 1, 1, 0]),
            "needs (20 edges|4 classes)",
        ),
        "a complete graph": (variant(edges=np.triu_indices(NODES, 1)), "non-edge"),
    }


def as_collection(graph: Graph, labels: np.ndarray | None = None) -> Graph:
    """Cuts a graph into a collection of thirty graphs with four nodes each."""
    inside = graph.edges[0] // 4 == graph.edges[1] // 4
    parts = Collection(np.arange(NODES) // 4, np.arange(30) % 2 if labels is None else labels)
    return replace(graph.without_labels().edge_subgraph(inside), collection=parts)


def short(card: Card) -> dict[str, Value]:
    """Returns settings for a tiny run that is still long enough to pass a discovery method's warm-up."""
    wanted = {"epochs": 26 if "discovery" in card.tasks else 4, "width": 16}
    return {setting.name: wanted[setting.name] for setting in card.settings if setting.name in wanted}


def train(card: Card, task: str, graph: Graph, device: str = "cpu", **settings: Value) -> Run:
    graph = as_collection(graph) if all_tasks()[task].on_collections and not graph.collection else graph
    known = "0,1" if task == "discovery" else None
    spec = plan(
        card.name, stored.store(graph), Job.get, settings=short(card) | settings, task=task, known=known, device=device
    )
    return Train(spec=spec).get()


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise GsslError(fault)


def _handles_edge_case(case: str, card: Card, task: str) -> None:
    graph, cause = awkward()[case]
    graph = variant(edges=[[0], [1]]) if all_tasks()[task].on_collections and case == "five nodes" else graph
    try:
        run = train(card, task, graph)
    except GsslError as error:
        return _require(re.search(cause, str(error)) and ".py, line" not in str(error), str(error))
    rows, scores = dense(run.embedding()), [job.get() for job in score_jobs(run.spec).values()]
    _require(
        len(rows) == (30 if all_tasks()[task].on_collections else graph.node_count),
        "The embedding has the wrong number of rows.",
    )
    _require(
        np.isfinite([*rows.ravel(), *(score.mean for found in scores for score in found.values())]).all(),
        "A result is not finite.",
    )


def _ignores_unseen_labels(card: Card, task: str) -> None:
    unseen = ROLES == TEST if card.uses_labels else np.ones(NODES, bool)
    changed = np.where(unseen, (LABELS + 1) % 4, LABELS)
    if task == "discovery":  # the novel classes trade places too
        changed = np.where(unseen | (LABELS < 2), changed, 5 - LABELS)
    graphs = [
        variant(),
        as_collection(variant(), np.arange(30) // 15) if all_tasks()[task].on_collections else variant(labels=changed),
    ]
    first, second = (train(card, task, graph) for graph in graphs)
    same = np.array_equal(dense(first.embedding()), dense(second.embedding())) and np.array_equal(
        first.outputs(), second.outputs()
    )
    _require(
        first.id != second.id and same,
        "The same seed gave other numbers. Seed any generator of your own, and read only the labels given.",
    )


def _stays_on_its_device(density: float, card: Card, task: str) -> None:
    """Trains on a pretended GPU, where data that was left on the CPU breaks the arithmetic."""
    graph = variant(features=_features(100, density))
    spec = TaskSpec(name=task, split="own" if card.uses_labels else None, known=(0, 1))
    made = spec.make(as_collection(graph) if spec.kind.on_collections else graph)
    kind, _ = registry.load(card.name)
    settings = short(card)
    given = replace(made.trials[0], simrank_diagonal=lambda decay: np.ones(NODES))
    digest, adjacency = given.graph.digest, given.graph.adjacency.copy()

    def unchanged() -> None:
        same = replace(given.graph).digest == digest and not (given.graph.adjacency != adjacency).nnz
        _require(same, "The graph was changed in place.")

    # With `meta` as the default, so does any tensor made without `device=`. PyG's own functions make some as indices.
    default_device = nullcontext() if issubclass(kind, ModuleMethod) else torch.device("meta")
    with PretendGpu():
        model = kind(kind.Settings(**settings), given, DEVICE)
        if not is_network(model):
            model.diagnostics(made.truth)
            return unchanged()
        _require(all(map(on_device, model.parameters())), "The weights are left on the CPU. Call self.to(device).")
        with default_device:
            steps = [model.step(epoch) for epoch in range(int(settings.get("epochs", 0)))]
            with torch.no_grad():
                embedding = model.eval().embed()
                model.diagnostics(made.truth)
    scalars = [scalar for step in steps for scalar in step.values()]
    _require(
        all(tensor.is_cpu for tensor in [*scalars, embedding] if isinstance(tensor, torch.Tensor)),
        "A tensor was made without device=.",
    )
    unchanged()


def _embeds_another_graph(card: Card, task: str) -> None:
    if not registry.load(card.name)[0].transductive:
        check_weights(train(card, task, variant()))


def checks(card: Card) -> Iterator[tuple[str, Callable[[], None]]]:
    """Yields each check's title and a function that raises if the method fails it."""
    for task in card.tasks:
        every: dict[str, Callable[[Card, str], None]] = {case: partial(_handles_edge_case, case) for case in awkward()}
        every["same seed, unseen labels changed"] = _ignores_unseen_labels
        every |= {
            f"ready for a GPU, {kind} features": partial(_stays_on_its_device, density)
            for kind, density in (("sparse", 0.05), ("dense", 0.9))
        }
        if task == card.tasks[0]:
            every["stored weights embed a renumbered copy"] = _embeds_another_graph
        yield from ((f"{task}: {name}", partial(check, card, task)) for name, check in every.items())


def fault_of(check: Callable[[], None]) -> str | None:
    """Runs a check, and returns what went wrong or None."""
    try:
        check()
    except GsslError as error:
        return str(error)
    except Exception as error:  # whatever the method's own code raises
        return str(plugins.blame(error) or f"{type(error).__name__}: {error}")
    return None
