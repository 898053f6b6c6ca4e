"""The Python interface. It works in the calling process and shares its store with the dashboard."""

import dataclasses
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gssl.analysis.score import Score
from gssl.data import stored
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.importing.option_values import RowOrder
from gssl.importing.request import ImportRequest, Note
from gssl.jobs.job import Job, Progress, Watcher, unwatched
from gssl.library.imports import Library
from gssl.methods.plugins import add_plugin
from gssl.runs import export, reproduce
from gssl.runs.estimate import cost_in_words, estimate
from gssl.runs.graph_jobs import GraphStatistics
from gssl.runs.loading import find_graph
from gssl.runs.run import Run
from gssl.runs.scores import Subject, score_jobs, uses_probe
from gssl.runs.simrank_jobs import DECAY, TOP, SimilarNodes
from gssl.runs.spec import plan
from gssl.runs.train import Train
from gssl.store.ownership import HOST, Ownership
from gssl.tasks.base import Known

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = [
    "Graph",
    "GsslError",
    "Result",
    "add_embedding",
    "add_plugin",
    "import_graph",
    "load",
    "simrank",
    "stats",
    "sweep",
    "train",
]


@dataclass(frozen=True, repr=False)
class Result:
    """A finished run, with its scores and its embedding."""

    run: Run
    cached: bool
    split: str | None
    probe: str | None
    all_scores: dict[Subject, dict[str, Score]]
    notes: tuple[Note, ...] = ()  # on how an added embedding was read

    @property
    def run_id(self) -> str:
        return self.run.id

    @property
    def device(self) -> str:
        return self.run.spec.device.partition(":")[0]

    @property
    def seconds(self) -> float:
        """The time that training took, also when the run comes from the store."""
        return self.run.outcome.seconds

    @property
    def scores(self) -> dict[str, float]:
        return {name: score.mean for name, score in self.all_scores["trained"].items()}

    @property
    def baselines(self) -> dict[str, dict[str, float]]:
        """The same scores for the `raw` features and, if the method trains, its `untrained` encoder."""
        others = {subject: scores for subject, scores in self.all_scores.items() if subject != "trained"}
        return {subject: {name: score.mean for name, score in scores.items()} for subject, scores in others.items()}

    @cached_property
    def embedding(self) -> np.ndarray:
        """The (nodes, dimensions) embedding, with a row for each of `node_ids`."""
        return dense(self.run.embedding())

    @cached_property
    def node_ids(self) -> list[str]:
        return self.run.node_ids().tolist()

    def save(self, path: str | Path) -> None:
        """Writes the embedding by node id to a `.csv`, `.parquet`, or `.zip` for TensorBoard's Projector."""
        export.write_embedding(self.run, Path(path))

    def as_dict(self) -> dict[str, Any]:
        """Returns the result in the form that `gssl train --json` prints."""
        spreads = {
            name: {"std": score.spread, "over": score.over} for name, score in self.all_scores["trained"].items()
        }
        scoring = {"split": self.split, "probe": self.probe, "scores": self.scores, "spreads": spreads}
        return (
            export.summary(self.run)
            | {"cached": self.cached, "command": reproduce.command(self.run.spec, self.split)}
            | scoring
            | {"baselines": self.baselines}
            | ({"notes": [note.model_dump(mode="json") for note in self.notes]} if self.notes else {})
        )

    def __repr__(self) -> str:
        scores = ", ".join(f"{name}={value:.3f}" for name, value in self.scores.items())
        return f"Result({self.run.label} on {self.run.spec.graph.name}, run_id={self.run_id!r}, {scores})"


def _reference(graph: Graph | str, progress: Watcher) -> GraphRef:
    if isinstance(graph, str):
        return find_graph(graph, partial(Job.get, watch=progress))
    if not isinstance(graph, Graph):
        raise GsslError(
            f"Expected a name or a gssl.Graph, not {type(graph).__name__}. See Graph.from_pyg and from_networkx."
        )
    return stored.store(graph)


def load(name: str, *, progress: Watcher = unwatched) -> Graph:
    """Returns the graph with a name such as `"cora"` or `"words:homophily=0.1"`, and downloads it if need be."""
    return _reference(name, progress).open()


def stats(graph: Graph | str, *, progress: Watcher = unwatched) -> dict[str, Any]:
    """Returns a graph's counts, every homophily measure with its chance value, and the compatibility matrix."""
    ref = _reference(graph, progress)
    return (
        {"name": ref.name}
        | GraphStatistics(graph=ref).get(progress).as_dict()
        | {"graphs": ref.graphs or 1, "altered_files": list(ref.altered)}
    )


def simrank(
    graph: Graph | str, node: object, top: int = 10, decay: float = 0.6, *, progress: Watcher = unwatched
) -> list[dict[str, Any]]:
    """Returns the `top` nodes with the highest SimRank to the node with this id, best first.

    Each is a dictionary of `node`, `score`, `hops` and `class`. Nodes that score 0 are left out.
    """
    top, decay = int(TOP.parse(top)), float(DECAY.parse(decay))
    ref = _reference(graph, progress)
    opened = ref.open()
    similar = SimilarNodes(graph=ref, node=opened.position(node), decay=decay, top=top).get(progress)
    return [
        {
            "node": str(opened.node_ids[other]),
            "score": round(float(score), 6),
            "hops": int(hops),
            "class": opened.class_of(other),
        }
        for other, score, hops in zip(similar.nodes, similar.scores, similar.hops, strict=True)
    ]


def train(
    method: str,
    graph: Graph | str,
    *,
    preset: str = "quick",
    settings: Mapping[str, object] | None = None,
    task: str | None = None,
    split: str | None = None,
    known: Known = None,
    probe: str = "logistic",
    seed: int = 0,
    device: str = "auto",
    progress: Watcher = unwatched,
    **more_settings: object,
) -> Result:
    """Trains and scores a method on a graph, or fetches the stored run, and returns a `Result`.

    The options are those of `gssl train`. A setting goes into `settings`, or is a keyword such as `epochs=50`.
    """
    spec = plan(
        method,
        _reference(graph, progress),
        partial(Job.get, watch=progress),
        preset=preset,
        settings={**(settings or {}), **more_settings},
        task=task,
        split=split,
        known=known,
        seed=seed,
        device=device,
    )
    scoring = score_jobs(spec, split, probe)  # before training, so that a wrong split is refused at once
    if not Train(spec=spec).done:
        cost = estimate(spec, Job.get)
        progress(
            Progress(message=f"{spec.title} needs {cost_in_words(cost)}.", seconds_left=cost.seconds, forecast=True)
        )
    trained_now = Train(spec=spec).execute(progress)
    Ownership(spec.run_id).add(HOST)  # so that no visitor of a shared server can delete it
    scores = {subject: job.get(progress) for subject, job in scoring.items()}
    return Result(
        Run(spec),
        not trained_now,
        scoring["trained"].split,
        scoring["trained"].probe if uses_probe(spec) else None,
        scores,
    )


def sweep(file: str | Path, scheduler: str | None = None, *, progress: Watcher = unwatched) -> list[dict[str, Any]]:
    """Runs a sweep file, here or on a Dask cluster, and returns a dictionary for each run.

    A run that fails has the status `failed`, and stops no other.
    """
    from gssl.experiments.file import read_sweep
    from gssl.experiments.running import plan_sweep, run_sweep

    get = partial(Job.get, watch=progress)
    return run_sweep(plan_sweep(read_sweep(file), get, scheduler), get, progress, scheduler).rows()


def import_graph(
    file: str | Path, name: str, *, replace: bool = False, share: bool = False, **options: Any
) -> dict[str, Any]:
    """Stores a graph from files under a name, and returns the report. `options` are those of `gssl import`."""
    from gssl.importing.reading import read_graph

    request = ImportRequest.of(file=str(file), **options)
    graph, report = read_graph(request, Library().check_name(name, replace))
    Library().add_graph(graph, report, replace, share)
    return {"name": graph.name} | report.model_dump(mode="json")


def add_embedding(
    source: "str | Path | np.ndarray | DataFrame",
    graph: Graph | str,
    name: str,
    *,
    id: str | None = None,
    row_order: RowOrder | None = None,
    replace: bool = False,
    share: bool = False,
    progress: Watcher = unwatched,
) -> Result:
    """Stores and scores an embedding that was trained elsewhere: a file, a data frame or an array.

    Rows are joined by id. Without ids they are in the graph's order, or with `row_order="number"` row i is node i.
    """
    from gssl.importing.embeddings import read_embedding
    from gssl.importing.log import ImportLog, options_as_arguments

    ref, findings = _reference(graph, progress), ImportLog()
    name = Library().check_name(name, replace, ref)
    with nullcontext() if isinstance(source, str | Path) else options_as_arguments():
        rows = read_embedding(source, ref.open(), id if id is None else str(id), row_order, findings)
    Library().add_embedding(name, ref, rows, replace, share)
    return dataclasses.replace(train(name, graph, progress=progress), notes=tuple(findings.notes))
