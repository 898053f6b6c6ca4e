"""Pages and jobs refer to an embedding by its graph, its run and an epoch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self

from gssl.analysis.pairs import WHOLE_UP_TO
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Result, Watcher
from gssl.runs.graph_jobs import SampleGraph
from gssl.runs.run import History, Run
from gssl.runs.spec import RunSpec
from gssl.store.files import Matrix
from gssl.training.snapshot import GraphSample, Snapshot


@dataclass(frozen=True)
class EmbeddingRef:
    """Refers to a run's embedding at the epoch of one of its snapshots or, without a run, to the raw features."""

    graph: GraphRef
    run: Run | None = None
    epoch: int = 0
    latest: tuple[Snapshot, History] | None = None  # of a run in training, read at once since it overwrites them

    @classmethod
    def during_training(cls, run: Run) -> Self | None:
        """Returns the newest embedding of a run in training, or None before its first snapshot."""
        latest = run.latest()
        return cls(run.spec.graph, run, latest[0].epoch, latest) if latest else None

    @property
    def live(self) -> bool:
        """Whether the run is still training. Of all jobs, only a `TrackingJob` can work on a live embedding."""
        return self.latest is not None

    @property
    def final(self) -> bool:
        """Whether this is the embedding that gets scored: that of a finished run, or the raw features."""
        return not self.live and (self.run is None or self.epoch == self.run.last_epoch)

    @property
    def weights_epoch(self) -> int:
        """The epoch of the weights behind it. The last snapshot of a method that keeps a checkpoint shows that."""
        if self.run and self.final and self.run.outcome.chosen_epoch is not None:
            return self.run.outcome.chosen_epoch
        return self.epoch

    @property
    def epochs(self) -> int:
        """How many epochs its run has trained for or, while it is live, is to train for."""
        if self.run is None:
            return 0
        return self.run.spec.epochs if self.live else self.run.last_epoch

    @property
    def is_checkpoint(self) -> bool:
        return self.weights_epoch != self.epoch

    @cached_property
    def snapshot(self) -> Snapshot:
        """Its snapshot. That of the raw features exists once the graph has been sampled."""
        if self.latest:
            return self.latest[0]
        return self.run.snapshot(self.epoch) if self.run else SampleGraph(graph=self.graph).result().raw

    @cached_property
    def history(self) -> History:
        """The run's curves. Those of a finished run go past this epoch to the end of training."""
        assert self.run, "Raw features have no history."
        return self.latest[1] if self.latest else self.run.history()

    @property
    def first_or_last(self) -> bool:
        """Whether it is from before or after training, of which a run stores every node's embedding and output."""
        return self.final or self.epoch == 0

    @property
    def has_all_rows(self) -> bool:
        """Whether `all_rows` is available. In between first and last, a large graph's run stores only the sample."""
        return not self.live and (self.first_or_last or (self.graph.graphs or self.graph.nodes) <= WHOLE_UP_TO)

    def all_rows(self) -> Matrix:
        """Returns the (nodes, hidden size) matrix. It needs `has_all_rows`."""
        if not self.run:
            return self.graph.open().items.inputs
        return self.run.embedding(trained=self.final) if self.first_or_last else self.run.sample_rows(self.epoch)

    def sample_rows(self, report: Watcher) -> tuple[GraphSample, Matrix]:
        """Returns the graph's sample, and the embedding's rows for `sample.nodes`."""
        if self.run:
            return self.run.sample(), self.run.sample_rows(self.epoch)
        sample = SampleGraph(graph=self.graph).get(report)
        return sample, self.all_rows()[sample.nodes]

    def shown_rows(self, report: Watcher) -> tuple[GraphSample, Matrix]:
        """Returns the graph's sample, and the embedding's rows for the nodes that projections show."""
        sample, rows = self.sample_rows(report)
        return sample, rows[sample.shown]


class EmbeddingJob(Job[Result], Generic[Result]):
    """A job that computes something from `self.embedding`. Its fields are an `EmbeddingRef` as plain data."""

    graph: GraphRef
    run: RunSpec | None = None
    epoch: int = 0

    @classmethod
    def of(cls, embedding: EmbeddingRef, **fields: Any) -> Self:
        """Makes the job for an embedding. `fields` are the subclass's own."""
        spec = embedding.run.spec if embedding.run else None
        return cls(graph=embedding.graph, run=spec, epoch=embedding.epoch, **fields)

    @property
    def embedding(self) -> EmbeddingRef:
        return EmbeddingRef(self.graph, Run(self.run) if self.run else None, self.epoch)
