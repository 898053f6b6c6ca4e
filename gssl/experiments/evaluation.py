"""A sweep consists of jobs that each train and score one run."""

import math
from collections.abc import Mapping

from gssl.analysis.score import Score
from gssl.data.stored import GraphRef
from gssl.jobs.job import Getter, Job, Watcher
from gssl.runs.edges import DIRECTIONS
from gssl.runs.estimate import estimate
from gssl.runs.scores import Subject, score_jobs
from gssl.runs.spec import RunSpec
from gssl.runs.train import Train
from gssl.settings import Record, Value
from gssl.store.entry import Entry
from gssl.store.files import fingerprint
from gssl.store.values import read_value

SCORING_SECONDS = 0.3  # for each thousand nodes, and as much again for none


def scoring_seconds(graph: GraphRef) -> float:
    """Estimates the time that scoring one embedding takes."""
    return SCORING_SECONDS * (1 + graph.nodes / 1000)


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

    @classmethod
    def of(cls, spec: RunSpec, split: str | None, probe: str, baselines: bool) -> "Evaluate":
        """Returns the job for a run, once the split and the probe have been checked against it."""
        scoring = score_jobs(spec, split, probe)["trained"]
        return cls(spec=spec, split=scoring.split, probe=scoring.probe, baselines=baselines)

    def with_spec(self, **changes: object) -> "Evaluate":
        return self.model_copy(update={"spec": self.spec.model_copy(update=changes)})

    def with_settings(self, settings: Mapping[str, Value]) -> "Evaluate":
        """Returns this job with other values for settings that its run had from the preset."""
        differing = {name: value for name, value in settings.items() if value != self.spec.settings[name]}
        way = differing.get("edge_direction", differing.get("direction")) if self.spec.direction else None
        return self.with_spec(
            settings=self.spec.settings | differing,
            changed=self.spec.changed | differing,
            direction=way if way in DIRECTIONS else self.spec.direction,
        )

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
    def entries(self) -> list[Entry]:
        """The entries that this job may write."""
        return [self.training.entry, self.entry]

    def seconds_to_do(self, get: Getter) -> float:
        scoring = scoring_seconds(self.spec.graph) * (2 if self.baselines else 1)
        return scoring + (0 if self.training.done else estimate(self.spec, get).seconds)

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
        subjects = [subject for subject in scoring if self.baselines or subject in ("trained", "majority")]
        cosine = float(run.snapshot(run.outcome.frames[-1]).similarities.of(centred=False).means[0, 1])
        return Evaluation(
            scores={subject: scoring[subject].get(report) for subject in subjects},
            seconds=run.outcome.seconds,
            peak_bytes=run.outcome.peak_bytes,
            cross_class_cosine=None if math.isnan(cosine) else cosine,
        )

    def result(self) -> Evaluation:
        return read_value(self._stored or self.entry, "result", Evaluation)
