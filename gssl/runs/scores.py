"""A finished run's scores. Asking again in another way never retrains."""

from functools import partial
from typing import ClassVar, Literal

from gssl.analysis.score import Score
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose
from gssl.jobs.job import Job, Progress, Watcher
from gssl.runs.run import Run
from gssl.runs.spec import RunSpec
from gssl.store.entry import Entry
from gssl.tasks.choice import TaskSpec

PROBES = ("logistic", "adam")
Subject = Literal["trained", "untrained", "raw"]


class Scores(Job[dict[str, Score]]):
    """Of a run's embedding, of its encoder before training, or (without a run) of the raw features."""

    lane: ClassVar[str] = "scoring"
    graph: GraphRef
    task: TaskSpec
    run: RunSpec | None
    trained: bool = True
    split: str | None
    probe: str

    @property
    def activity(self) -> str:
        return "Scoring " + (
            "raw features" if not self.run else "the embedding" if self.trained else "the untrained encoder"
        )

    @property
    def _probe_decay(self) -> float:
        return 1e-2 if self.graph.name == "citeseer" else 1e-4  # as DGMAE's authors set their probe

    def make(self, entry: Entry, report: Watcher) -> None:
        from threadpoolctl import threadpool_limits

        from gssl.tasks.base import Protocol

        task = self.task.make(self.graph.open())
        protocol = Protocol(self.split, self.probe, self._probe_decay, partial(report, Progress(message=self.activity)))
        with threadpool_limits(1, "blas"):  # the products are small, and threads only slow them
            run = self.run and Run(self.run)
            scores = (
                task.score(run.embedding(self.trained), run.outputs(self.trained), protocol)
                if run
                else task.score_raw(protocol)
            )
        entry.write_json("scores", {name: score.model_dump() for name, score in scores.items()})

    def result(self) -> dict[str, Score]:
        return {name: Score(**score) for name, score in self.entry.read_json("scores").items()}


def scoring_splits(spec: RunSpec) -> tuple[str, ...]:
    """Those that the run may be scored on. A method that saw labels has only the split it was trained for."""
    if spec.task.split:
        return (spec.task.split,)
    return spec.graph.splits if spec.task.name == "nodes" else ()


def uses_probe(spec: RunSpec) -> bool:
    return spec.task == TaskSpec()


def score_jobs(spec: RunSpec, split: str | None = None, probe: str = "logistic") -> dict[Subject, Scores]:
    """A run's scores and those that they stand beside."""
    splits, probe = scoring_splits(spec), choose("probe", probe, PROBES)
    if probe != PROBES[0] and not uses_probe(spec):
        raise GsslError(f"The {probe} probe is for node classes from a label-free method; this run has no probe.")
    split = choose("split", split, splits) if split else next(iter(splits), None)
    job = partial(Scores, graph=spec.graph, task=spec.task, split=split, probe=probe)
    raw_task = TaskSpec() if spec.task.name == "nodes" else spec.task  # a probe, whether or not the method saw labels
    jobs: dict[Subject, Scores] = {"trained": job(run=spec)}
    if spec.method != "raw":
        jobs["raw"] = job(run=None, task=raw_task)
    return jobs | {"untrained": job(run=spec, trained=False)} if spec.epochs else jobs
