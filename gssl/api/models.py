"""These functions open a stored run, embed another graph with its weights, and move runs between stores."""

import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gssl.api.graphs import GraphLike, reference
from gssl.api.progress import watching
from gssl.api.result import Result
from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.jobs.job import Job, Watcher
from gssl.library.imports import Library
from gssl.runs import export, packing, transfer, unpacking
from gssl.runs.devices import choose_device
from gssl.runs.run import Run
from gssl.runs.scores import score_jobs, uses_probe


def stored_run(run_id: str) -> Run:
    """Returns the finished run with this id, or raises a GsslError."""
    run = Run.find(str(run_id))
    if run is None:
        raise GsslError(f"There is no run {run_id!r}. See `gssl runs`.")
    if not run.finished:
        raise GsslError(f"The run {run_id} is still training, or was interrupted or damaged.")
    run.entry.touch()
    return run.named(Library().names())


def open_run(
    run_id: str, *, split: str | None = None, probe: str = "logistic", progress: Watcher | None = None
) -> Result:
    """Returns the `Result` of a stored run, by its id in `gssl runs`. It trains nothing, and needs no plugin."""
    run = stored_run(run_id)
    scoring = score_jobs(run.spec, split, probe)
    with watching(progress) as watch:
        scores = {subject: job.get(watch) for subject, job in scoring.items()}
    return Result(
        run, True, scoring["trained"].split, scoring["trained"].probe if uses_probe(run.spec) else None, scores
    )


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


def pack(runs: str | Result | Iterable[str | Result], out: str | Path) -> None:
    """Writes runs, given by id or as results, with their weights and graphs to one `.zip` file."""
    given = [runs] if isinstance(runs, str | Result) else runs
    found = [stored_run(run.run_id if isinstance(run, Result) else run) for run in given]
    export.check_destination(Path(out), [".zip"])
    export.write_file(Path(out), lambda file: packing.write_pack(found, file))


def unpack(file: str | Path) -> list[str]:
    """Adds the runs in a pack to the store, and returns their ids. A run that is there already stays as it is."""
    return list(unpacking.unpack(Path(file)))
