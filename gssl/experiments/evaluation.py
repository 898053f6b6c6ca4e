"""A sweep consists of jobs that each train and score one run."""

import math

from gssl.analysis.score import Score
from gssl.jobs.job import Job, Watcher
from gssl.runs.scores import Subject, score_jobs
from gssl.runs.spec import RunSpec
from gssl.runs.train import Train
from gssl.settings import Record
from gssl.store.entry import Entry
from gssl.store.files import fingerprint
from gssl.store.values import read_value


class Evaluation(Record):
    scores: dict[Subject, dict[str, Score]]
    seconds: float
    peak_bytes: int
    cross_class_cosine: float | None  # of linked nodes


class Evaluate(Job[Evaluation]):
    """Trains and scores a run. The small result outlives the run's eviction, so a sweep of any size resumes."""

    spec: RunSpec
    split: str | None
    probe: str
    baselines: bool

    @property
    def training(self) -> Train:
        return Train(spec=self.spec)

    @property
    def lane(self) -> str:  # type: ignore[override]
        return self.spec.lane

    @property
    def activity(self) -> str:
        return f"{self.spec.title} on {self.spec.graph.name}"

    @property
    def entry(self) -> Entry:
        graph = self.spec.graph
        protocol = fingerprint([self.split, self.probe, self.baselines, self.code])
        return Entry.at("results", graph.origin or graph.digest, self.spec.run_id, protocol)

    @property
    def _stored(self) -> Entry | None:
        """The entry that holds the result, if any. One with the baselines also serves a request without them."""
        entries = (self.entry, self.model_copy(update={"baselines": True}).entry)
        return next((entry for entry in entries if entry.complete), None)

    @property
    def done(self) -> bool:
        return self._stored is not None

    def compute(self, report: Watcher) -> Evaluation:
        run = self.training.get(report)
        scoring = score_jobs(self.spec, self.split, self.probe)
        subjects: list[Subject] = list(scoring) if self.baselines else ["trained"]
        cosine = float(run.snapshot(run.outcome.frames[-1]).similarities.of(centred=False).means[0, 1])
        return Evaluation(
            scores={subject: scoring[subject].get(report) for subject in subjects},
            seconds=run.outcome.seconds,
            peak_bytes=run.outcome.peak_bytes,
            cross_class_cosine=None if math.isnan(cosine) else cosine,
        )

    def result(self) -> Evaluation:
        return read_value(self._stored or self.entry, "result", Evaluation)
