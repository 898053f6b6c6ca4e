"""Finds a stored run, and embeds another graph with its weights."""

import copy
from typing import Any

import numpy as np

from gssl.api.graphs import GraphLike, reference
from gssl.api.progress import watching
from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.jobs.job import Job
from gssl.library.imports import Library
from gssl.runs import transfer
from gssl.runs.devices import choose_device
from gssl.runs.run import Run


def stored_run(run_id: str) -> Run:
    """Returns the finished run with this id, or raises a GsslError."""
    run = Run.find(str(run_id))
    if run is None:
        raise GsslError(f"There is no run {run_id!r}. See `gssl runs`.")
    if not run.finished:
        raise GsslError(f"The run {run_id} is still training, or was interrupted or damaged.")
    run.entry.touch()
    return run.named(Library().names())


def embed(run: Run, graph: GraphLike, device: str = "auto") -> tuple[np.ndarray, np.ndarray]:
    """Returns the ids and the embedding that a run's weights give for a name, a `Graph` or a PyG `Data`."""
    if hasattr(type(graph), "edge_index"):
        graph = _from_pyg_without_labels(graph)
    elif not isinstance(graph, Graph):
        with watching() as watch:
            graph = reference(graph, watch).open()
    return transfer.embed(stored_run(run.id), graph, choose_device(device, Job.get))


def _from_pyg_without_labels(data: Any) -> Graph:
    """Converts a PyG `Data` whatever its targets and masks hold, since embedding reads neither."""
    data = copy.copy(data)
    data.y = data.train_mask = data.val_mask = data.test_mask = None
    if data.batch is not None:
        data.y = data.batch.new_zeros(int(data.batch.max()) + 1)  # a label for each graph marks a collection
    return Graph.from_pyg(data, "the PyG graph")
