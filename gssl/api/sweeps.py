"""`gssl.sweep` runs many runs and compares them, and `gssl.verdict` asks whether a graph and training help."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from gssl.api.graphs import GraphLike
from gssl.api.progress import watching
from gssl.api.sweep_request import sweep_of
from gssl.api.sweep_results import SweepResult, VerdictResult
from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.experiments import VERDICT_SEEDS
from gssl.experiments.file import Sweep
from gssl.experiments.running import SweepOutcome, plan_sweep, run_sweep
from gssl.experiments.verdict import verdict_sweep
from gssl.jobs.job import Job, Watcher
from gssl.runs.own_class import MethodLike

MOST_VERDICT_SEEDS = 100


def sweep(
    file: str | Path | Mapping[str, Any], scheduler: str | None = None, *, progress: Watcher | None = None
) -> SweepResult:
    """Runs a sweep, here or on a Dask cluster, and returns a list with a dictionary for each run.

    The sweep is a TOML file, or a dictionary with the same keys. In that, a method may be a module class, a graph may
    be a `Graph` or a PyG `Data`, and `graphs` may be a dictionary that names them.
    A run that fails has the status `failed`, and stops no other.
    """
    with watching(progress) as watch:
        wanted = sweep_of(file, watch)
        return SweepResult(wanted, _run(wanted, watch, scheduler))


def verdict(
    graph: GraphLike,
    methods: MethodLike | Sequence[MethodLike] | None = None,
    seeds: int = VERDICT_SEEDS,
    *,
    progress: Watcher | None = None,
) -> VerdictResult:
    """Says whether a graph's edges help to classify its nodes, whether training `methods` helps, and what to use."""
    if seeds not in range(1, MOST_VERDICT_SEEDS + 1):
        raise GsslError(f"seeds must be a whole number from 1 to {MOST_VERDICT_SEEDS}, not {seeds!r}.")
    with watching(progress) as watch:
        # Shuffling adds an option to the name, so a Graph's own name must not read as one with options.
        graphs = {graph.name.replace(":", " "): graph} if isinstance(graph, Graph) else [graph]
        given = sweep_of({"methods": methods or "dgmae", "graphs": graphs}, watch)
        wanted = verdict_sweep(given.graphs[0], given.methods, list(range(int(seeds))))
        return VerdictResult(_run(wanted.model_copy(update={"objects": given.objects}), watch), watch)


def _run(wanted: Sweep, watch: Watcher, scheduler: str | None = None) -> SweepOutcome:
    get = partial(Job.get, watch=watch)
    return run_sweep(plan_sweep(wanted, get, scheduler), get, watch, scheduler)
