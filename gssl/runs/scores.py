"""Scores a finished run and its baselines. Another split or probe never retrains it."""

from functools import partial
from typing import ClassVar, Literal

from gssl.analysis.score import Score
from gssl.data.stored import GraphRef
from gssl.data.threads import one_blas_thread
from gssl.errors import GsslError, choose
from gssl.jobs.job import Job, Progress, Watcher
from gssl.runs.run import Run
from gssl.runs.spec import RunSpec
from gssl.tasks.base import Protocol
from gssl.tasks.spec import TaskSpec

PROBES = ("logistic", "adam")
MIX_NOTE = (
    "The method uses labels. On each {} split it is fitted on the training nodes and chooses its mix on the validation "
    "nodes, so its validation score is cross-fitted. Raw features are scored by a linear probe."
)
DEFAULT_MIX_NOTE = "There are no classes to choose a mix on, so this is the default mix."
Subject = Literal["trained", "untrained", "raw", "majority"]


class Scores(Job[dict[str, Score]]):
    """Scores a run's embedding, its encoder before training or, without a run, a baseline."""

    lane: ClassVar[str] = "scoring"
    graph: GraphRef
    task: TaskSpec
    run: RunSpec | None
    trained: bool = True
    majority: bool = False  # always answers the commonest class
    split: str | None
    probe: str
    clusters: bool = True

    @property
    def activity(self) -> str:
        if not self.run:
            return "Scoring the commonest class" if self.majority else "Scoring raw features"
        return "Scoring the embedding" if self.trained else "Scoring the untrained encoder"

    @property
    def probe_decay(self) -> float:
        return 1e-2 if self.graph.name == "citeseer" else 1e-4  # as DGMAE's authors set their probe

    def compute(self, report: Watcher) -> dict[str, Score]:
        task = self.task.make(self.graph.open())
        check_cancelled = partial(report, Progress(message=self.activity))
        protocol = Protocol(self.split, self.probe, self.probe_decay, check_cancelled, self.clusters)
        with one_blas_thread():
            if not self.run:
                return task.score_majority(protocol) if self.majority else task.score_raw(protocol)
            run = Run(self.run)
            return task.score(run.embedding(self.trained), run.outputs(self.trained), protocol)


def scoring_splits(spec: RunSpec) -> tuple[str, ...]:
    """Lists the splits that a run may be scored on. A method that saw labels has only the one it was trained on."""
    if spec.task.split:
        return (spec.task.split,)
    return spec.task.kind.split_names(spec.graph)


def uses_probe(spec: RunSpec) -> bool:
    """Tells whether a run is scored by a linear probe: its method saw no labels, and its task has node splits."""
    return not spec.task.uses_labels and bool(scoring_splits(spec))


def score_jobs(spec: RunSpec, split: str | None = None, probe: str = "logistic") -> dict[Subject, Scores]:
    """Returns the jobs that score a run and its baselines: raw features, the untrained encoder, the commonest class."""
    splits, probe = scoring_splits(spec), choose("probe", probe, PROBES)
    if probe != PROBES[0] and not uses_probe(spec):
        raise GsslError(f"The {probe} probe is for node classification by a label-free method; this run has no probe.")
    split = choose("split", split, splits) if split else next(iter(splits), None)
    job = partial(Scores, graph=spec.graph, task=spec.task, split=split, probe=probe)
    jobs: dict[Subject, Scores] = {"trained": job(run=spec)}
    if spec.method != "raw":
        # A method that uses labels has no cluster scores to compare with.
        jobs["raw"] = job(run=None, task=spec.task.kind.raw_baseline(spec.task), clusters=not spec.task.uses_labels)
    if spec.epochs:
        jobs["untrained"] = job(run=spec, trained=False)
    if spec.task.kind.predicts_classes:
        jobs["majority"] = job(run=None, task=spec.task.kind.raw_baseline(spec.task), majority=True)
    return jobs


def subject_titles(spec: RunSpec) -> dict[Subject, str]:
    """Names the rows of a run's table of scores."""
    return {
        "trained": spec.title,
        "raw": "Raw features",
        "untrained": "Untrained encoder",
        "majority": "Commonest class",
    }


def majority_phrase(key: str, mean: float) -> str:
    """Words what always answering the commonest class scores in the metric of this key, to follow "against"."""
    return f"{mean:.1%} " + ("by chance" if key in ("ap", "auc") else "for always answering the commonest class")


def score_titles(spec: RunSpec) -> dict[str, str]:
    """Names the columns of a run's table of scores."""
    return spec.task.kind.score_titles | {"validation": f"Validation {spec.validation_metric}"}


def protocol_note(spec: RunSpec, split: str | None, probe: str | None = None) -> str:
    """Says how a run's scores are made."""
    if spec.mixes:
        return MIX_NOTE.format(split) if spec.task.uses_labels else DEFAULT_MIX_NOTE
    return spec.task.kind.protocol_note(spec.task, Protocol(split, probe or PROBES[0]))
