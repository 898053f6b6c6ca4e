"""A run trained and scored in one job, which is what sweeps are made of."""

from gssl.analysis.score import Score
from gssl.jobs.job import Job, Watcher
from gssl.runs.scores import Subject, score_jobs
from gssl.runs.spec import RunSpec
from gssl.runs.train import Train
from gssl.settings import Record
from gssl.store.entry import Entry
from gssl.store.files import fingerprint


class Evaluation(Record):
    scores: dict[Subject, dict[str, Score]]
    seconds: float
    peak_bytes: int
    cross_class_cosine: float | None  # of linked nodes


class Evaluate(Job[Evaluation]):
    """Its small result outlives the eviction of the run, so that a sweep larger than the store still resumes."""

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
        graph, protocol = self.spec.graph, fingerprint([self.split, self.probe, self.baselines, self.code])
        return Entry.at("results", graph.origin or graph.digest, self.spec.run_id, protocol)

    @property
    def _stored(self) -> Entry | None:
        """A result with the baselines serves a request without them."""
        entries = (self.entry, self.model_copy(update={"baselines": True}).entry)
        return next((entry for entry in entries if entry.complete), None)

    @property
    def done(self) -> bool:
        return self._stored is not None

    def make(self, entry: Entry, report: Watcher) -> None:
        run, scoring = self.training.get(report), score_jobs(self.spec, self.split, self.probe)
        cosine = float(run.snapshot(run.outcome.frames[-1]).similarities.of(centred=False).means[0, 1])
        evaluation = Evaluation(
            scores={
                subject: job.get(report) for subject, job in scoring.items() if self.baselines or subject == "trained"
            },
            seconds=run.outcome.seconds,
            peak_bytes=run.outcome.peak_bytes,
            cross_class_cosine=cosine if cosine == cosine else None,
        )
        entry.write_json("evaluation", evaluation.model_dump())

    def result(self) -> Evaluation:
        return Evaluation.model_validate((self._stored or self.entry).read_json("evaluation"))
