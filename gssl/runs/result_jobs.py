"""What is derived from a finished run: its scores and its UMAP. Asking again in another way never retrains."""

from functools import partial
from typing import ClassVar, Literal

import numpy as np

from gssl.analysis.score import Score
from gssl.data.splits import folds
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose
from gssl.runs.graph_jobs import GraphBackdrop
from gssl.runs.job import Job, Progress, Watcher, analysis_code
from gssl.runs.run import Run
from gssl.runs.spec import RunSpec
from gssl.store.entry import Entry
from gssl.store.files import fingerprint

PROBES = ("logistic", "adam")
Subject = Literal["trained", "untrained", "raw"]


class Scores(Job[dict[str, Score]]):
    """Of a run's embedding, of its encoder before training, or (without a run) of the raw features."""

    lane: ClassVar[str] = "scoring"
    graph: GraphRef
    run: RunSpec | None
    trained: bool = True
    split: str
    probe: str

    @property
    def activity(self) -> str:
        return "Scoring " + (
            "raw features" if not self.run else "the embedding" if self.trained else "the untrained encoder"
        )

    @property
    def entry(self) -> Entry:
        if not self.run:
            return super().entry
        protocol = fingerprint([self.trained, self.split, self.probe, self._probe_decay, analysis_code()])
        return Entry(Run(self.run).entry.folder / "scores" / protocol)

    @property
    def _probe_decay(self) -> float:
        return 1e-2 if self.graph.name == "citeseer" else 1e-4  # as DGMAE's authors set their probe

    def make(self, entry: Entry, report: Watcher) -> None:
        from threadpoolctl import threadpool_limits

        from gssl.analysis import probe, scoring

        graph = self.graph.open()
        scores: dict[str, Score] = {}
        embedding = Run(self.run).embedding(self.trained) if self.run else graph.inputs
        tick = partial(report, Progress(message=self.activity))
        fit = (
            probe.logistic_probe
            if self.probe == "logistic"
            else partial(probe.adam_probe, weight_decay=self._probe_decay)
        )
        with threadpool_limits(1, "blas"):  # the products are small, and threads only slow them
            if usable := folds(graph, self.split):
                scores |= scoring.classification(fit(embedding, graph.labels, usable, tick), graph.labels, usable)
            if graph.class_count > 1:
                scores |= scoring.clustering(embedding, graph.labels, tick)
        entry.write_json("scores", {name: score.model_dump() for name, score in scores.items()})

    def result(self) -> dict[str, Score]:
        return {name: Score(**score) for name, score in self.entry.read_json("scores").items()}


def score_jobs(spec: RunSpec, split: str | None = None, probe: str = "logistic") -> dict[Subject, Scores]:
    """A run's scores and those that they stand beside."""
    graph = spec.graph
    job = partial(
        Scores,
        graph=graph,
        split=choose("split", split or graph.splits[0], graph.splits),
        probe=choose("probe", probe, PROBES),
    )
    jobs: dict[Subject, Scores] = {"trained": job(run=spec), "raw": job(run=None)}
    return jobs | {"untrained": job(run=spec, trained=False)} if spec.epochs else jobs


def main_metric(spec: RunSpec) -> tuple[str, str]:
    """The score that a run is judged by: its key, and its name within a sentence."""
    return ("auc", "ROC AUC") if spec.graph.classes == 2 else ("accuracy", "accuracy")


def subject_titles(spec: RunSpec) -> dict[Subject, str]:
    return {"trained": spec.title, "raw": "Raw features", "untrained": "Untrained encoder"}


class Umap(Job[np.ndarray]):
    """Of the shown nodes, at a recorded epoch of a run or (without a run) of the raw features."""

    lane: ClassVar[str] = "projection"
    graph: GraphRef
    run: RunSpec | None = None
    epoch: int = 0

    @property
    def activity(self) -> str:
        return "Computing UMAP"

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.projection import aligned, umap_points

        if self.run:
            run = Run(self.run)
            rows, reference = run.sample_rows(self.epoch)[run.backdrop().sample.shown], run.picture(self.epoch)
        else:
            backdrop = GraphBackdrop(graph=self.graph).get(report)
            rows, reference = self.graph.open().inputs[backdrop.sample.nodes[backdrop.sample.shown]], backdrop.raw
        if rows.shape[0] < 4:
            raise GsslError("UMAP needs at least four nodes.")
        entry.write_arrays("umap", {"points": aligned(umap_points(rows), reference.points)})

    def result(self) -> np.ndarray:
        return self.entry.read_arrays("umap")["points"]
