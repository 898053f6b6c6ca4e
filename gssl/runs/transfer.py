"""Embeds another graph with a run's stored weights, once they have been shown to give the run's own embedding."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from gssl.data import stored
from gssl.data.graph import Collection, Graph
from gssl.data.matrices import dense, row_blocks
from gssl.errors import GsslError
from gssl.jobs.job import Job, Watcher
from gssl.methods import plugins, registry
from gssl.methods.contract import BaseMethod
from gssl.methods.given import Given, Labelled
from gssl.methods.own import classes
from gssl.runs.matching import as_in_training
from gssl.runs.run import Run
from gssl.runs.simrank_jobs import SimRankDiagonal
from gssl.runs.spec import RunSpec
from gssl.store.files import Matrix

TOLERANCE = 1e-3  # of the embedding's norm; sums round differently in another order and on another device


def embed(run: Run, graph: Graph, device: str = "cpu") -> tuple[np.ndarray, np.ndarray]:
    """Returns the ids and the embedding of a graph's nodes or, if the run is on a collection, of its graphs."""
    try:
        _method(run)
        given = _training_input(run)
        graph = as_in_training(graph.without_labels(), given.graph)
        check_weights(run, device)
        embedding = dense(_embed(run, given, graph, device))
        if not np.isfinite(embedding).all():
            raise GsslError("The embedding is not finite. Are the features on the scale of the training graph's?")
    except GsslError as error:
        raise GsslError(f"Run {run.id} cannot embed {graph.name}. {error}") from None
    return graph.items.node_ids, embedding


def check_weights(run: Run, device: str = "cpu") -> None:
    """Raises unless the stored weights, in today's code, give the run's embedding on a renumbered training graph."""
    CheckWeights(run=run.spec, sources=_method(run)[1], device=device).get()


class CheckWeights(Job[bool]):
    """Finds weights that belong to single nodes, state that was not stored, and code that computes something else."""

    activity: ClassVar[str] = "Checking the weights"
    run: RunSpec
    sources: dict[str, str]  # the method's files today
    device: str

    def compute(self, report: Watcher) -> bool:
        run = Run(self.run)
        given, expected = _training_input(run), run.embedding()
        if _close(_embed(run, given, _reversed(given.graph), self.device)[::-1], expected):
            return True
        if _close(_embed(run, given, given.graph, self.device), expected):
            raise GsslError("Its embedding depends on the order of the nodes, as with a parameter for each node.")
        if run.outdated:
            raise GsslError("The code has changed, and its weights give another embedding than they did. Train again.")
        raise GsslError(
            "Its weights do not give its own embedding again. "
            "The method embeds at random, or keeps what it learns outside its parameters and buffers."
        )


def _method(run: Run) -> tuple[type[BaseMethod], dict[str, str]]:
    """Returns the run's method and the hashes of its files, or raises if it has no weights for other graphs."""
    spec = run.spec
    method, card = registry.load(spec.method, wanted=spec.code)
    if method.transductive:
        raise GsslError(f"{spec.title} is tied to its training graph, because {method.transductive}.")
    if not run.weights_file.exists():
        raise GsslError("It was stored by an earlier gssl, which kept no weights. Train again.")
    return method, card.sources


def _training_input(run: Run) -> Given:
    """Returns what the first trial saw. In link prediction, its graph lacks the held-out edges."""
    return run.spec.task.make(run.spec.graph.open()).trials[0]


def _embed(run: Run, training: Given, graph: Graph, device: str) -> Matrix:
    from gssl.training.device import using
    from gssl.training.memory import out_of_memory
    from gssl.training.weights import embed_with

    def simrank_diagonal(decay: float) -> np.ndarray:
        return SimRankDiagonal(graph=stored.store(graph), decay=decay).get()

    nobody = Labelled(np.zeros(0, np.int64), np.zeros(0, np.int64))
    supervision = training.supervision and replace(training.supervision, train=nobody, validation=nobody)
    given = Given(graph, supervision, simrank_diagonal=simrank_diagonal, trains=False)
    try:
        with using(device), classes.running(run.spec.code):
            return embed_with(run.weights(), _method(run)[0], run.spec.settings, given, run.spec.seed, device)
    except GsslError:
        raise
    except Exception as error:
        if isinstance(error, MemoryError) or out_of_memory(error):
            raise GsslError(f"Out of memory on {device}.") from None
        if blamed := plugins.blame(error):
            raise blamed from error
        if run.outdated or run.unpacked:
            raise GsslError("Its settings or weights do not fit today's code. Train again.") from error
        raise


def _reversed(graph: Graph) -> Graph:
    """Returns an unlabelled graph with its nodes in reverse order, which keeps a collection's graphs consecutive."""
    parts = graph.collection
    return replace(
        graph,
        node_ids=graph.node_ids[::-1].copy(),
        edges=graph.node_count - 1 - graph.edges,
        features=graph.inputs[::-1].copy(),
        collection=parts and Collection(parts.membership[-1] - parts.membership[::-1], parts.labels),
    )


def _close(found: Matrix, expected: Matrix) -> bool:
    if found.shape != expected.shape:
        return False
    error = norm = 0.0
    for block in row_blocks(expected.shape[0]):
        rows = dense(expected[block]).astype(np.float64)
        error += np.square(dense(found[block]) - rows).sum()
        norm += np.square(rows).sum()
    return bool(error <= TOLERANCE**2 * norm)
