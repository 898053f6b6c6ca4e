"""A tracking job measures a run's embedding epoch by epoch, both while the run trains and from its stored snapshots."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Watcher
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.run import Run
from gssl.runs.spec import RunSpec
from gssl.store.entry import Entry
from gssl.store.files import Matrix, fingerprint
from gssl.training.snapshot import GraphSample

Measurement = dict[str, np.ndarray]
Measure = Callable[[Matrix], Measurement]  # of the embedding's rows for `sample.nodes`
MOST_LIVE_EPOCHS = 200
MISSED_SNAPSHOT_STRIDE = 3  # a live job catches up on every third of the stored snapshots that it has missed


@dataclass(frozen=True)
class Trajectory:
    """Measurements of one run, in the order of its snapshots."""

    epochs: np.ndarray  # (snapshots,) of the weights, so a last snapshot that shows a checkpoint is out of order
    values: dict[str, np.ndarray]  # each (snapshots, ...)
    seconds: float  # the processor time that measuring the last snapshot took

    def at(self, embedding: EmbeddingRef) -> tuple[int, Measurement]:
        """Returns the epoch and the measurement that go with an embedding. For a live one, those are the newest."""
        index = -1 if embedding.live else abs(self.epochs - embedding.weights_epoch).argmin()
        return int(self.epochs[index]), self.measurement(index)

    def measurement(self, index: int | np.integer) -> Measurement:
        return {name: values[index] for name, values in self.values.items()}

    def curve(self, name: str, column: int) -> np.ndarray:
        """Returns (points, 2) of epoch and one column of a measured value, by ascending epoch."""
        epochs, indices = np.unique(self.epochs, return_index=True)
        return np.column_stack([epochs, self.values[name][indices, column]])


class TrackingJob(Job[Trajectory]):
    """Measures every snapshot of a finished run. A subclass implements `prepare`.

    While the run trains, `gssl.ui.tracking.track` sends a series of these jobs, numbered by `step`. Each adds to its
    predecessor's result whichever snapshot is the newest when it starts, so none is ever stale.
    """

    lane: ClassVar[str] = "tracking"
    keeps_history: ClassVar[bool] = True  # or only the newest measurement
    graph: GraphRef
    run: RunSpec
    series: str = ""  # a random name for a series of live jobs
    step: int = 0

    @classmethod
    def of(cls, embedding: EmbeddingRef, **fields: Any) -> Self:
        """Makes the job for an embedding's run. `fields` are the subclass's own."""
        assert embedding.run, "Raw features have no epochs."
        return cls(graph=embedding.graph, run=embedding.run.spec, **fields)

    def prepare(self, sample: GraphSample, previous: Measurement | None, report: Watcher) -> Measure:
        """Returns the function that measures one snapshot. `previous` is the last measurement of a live series."""
        raise NotImplementedError

    @property
    def entry(self) -> Entry:
        if self.series:  # until it is complete, a run's folder is the trainer's alone
            return Entry.at("derived", self.graph.digest, fingerprint([self.series, self.step]))
        return super().entry

    def compute(self, report: Watcher) -> Trajectory:
        from threadpoolctl import threadpool_limits

        run = Run(self.run)
        if not self.series:
            return self._measured(run, self._stored_snapshots(run, report), None, report)
        previous = self._take_previous()
        with suppress(FileNotFoundError), threadpool_limits(1):
            return self._measured(run, self._new_snapshots(run, previous), previous, report)
        raise GsslError(f"{run.label} has stopped training.")

    def _stored_snapshots(self, run: Run, report: Watcher) -> Iterator[tuple[int, Matrix]]:
        for index, epoch in enumerate(run.snapshot_epochs):
            report(Progress(message=self.activity, fraction=index / len(run.snapshot_epochs)))
            yield EmbeddingRef(self.graph, run, epoch).weights_epoch, run.sample_rows(epoch)

    def _new_snapshots(self, run: Run, previous: Trajectory | None) -> Iterator[tuple[int, Matrix]]:
        newest, rows = run.latest_rows()
        if self.keeps_history:
            measured_until = previous.epochs.max() if previous else -1
            missed = [epoch for epoch in run.epochs_so_far() if measured_until < epoch < newest]
            for epoch in missed[::MISSED_SNAPSHOT_STRIDE]:
                yield epoch, run.sample_rows(epoch)
        yield newest, rows

    def _take_previous(self) -> Trajectory | None:
        """Returns the result of the step before and deletes it, so that a series takes one entry of the store."""
        job = self.model_copy(update={"step": self.step - 1})
        if not job.done:
            return None
        previous = job.result()
        job.entry.remove()
        return previous

    def _measured(
        self, run: Run, snapshots: Iterator[tuple[int, Matrix]], previous: Trajectory | None, report: Watcher
    ) -> Trajectory:
        measure = self.prepare(run.sample(), previous.measurement(-1) if previous else None, report)
        epochs, measurements = [], []
        if previous and self.keeps_history:
            for index in range(0, len(previous.epochs), 1 + len(previous.epochs) // MOST_LIVE_EPOCHS):
                epochs.append(previous.epochs[index])
                measurements.append(previous.measurement(index))
        for epoch, rows in snapshots:
            started = time.process_time()
            epochs.append(epoch)
            measurements.append(measure(rows))
        values = {name: np.array([measurement[name] for measurement in measurements]) for name in measurements[0]}
        return Trajectory(np.array(epochs), values, time.process_time() - started)
