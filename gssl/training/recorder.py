"""The recorder writes a run's snapshots and curves to its folder while it trains."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from gssl.analysis.pairs import Sample
from gssl.analysis.panels import Panel, extended
from gssl.data.threads import one_blas_thread
from gssl.store.entry import SCRATCH, Entry
from gssl.store.files import Matrix
from gssl.training.schedule import snapshot_epochs
from gssl.training.snapshot import Snapshot

LIVE_SECONDS = 0.8  # the least time between two live snapshots
LIVE_COST_SHARE = 0.1  # the most that live snapshots may take of a run's time


class Recorder:
    """Keeps a snapshot at each planned epoch. In between, live snapshots overwrite each other for pages to show."""

    def __init__(self, entry: Entry, epochs: int, sample: Sample, labels: np.ndarray) -> None:
        self.entry = entry
        self.sample = sample
        self.labels = labels[sample.nodes]
        self.planned_epochs = snapshot_epochs(epochs, len(labels))
        self.kept_epochs: set[int] = set()
        self.last_kept: Snapshot | None = None
        self.validation: dict[int, float] = {}  # by epoch
        self.next_live_time = 0.0

    def due(self, epoch: int) -> bool:
        """Tells whether a kept or a live snapshot should be taken at this epoch."""
        return epoch in self.planned_epochs or time.monotonic() >= self.next_live_time

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Surrounds the work for one snapshot. The longer that takes, the later the next live one is due."""
        started = time.monotonic()
        with one_blas_thread():  # idle BLAS threads would spin against torch's
            yield
        self.next_live_time = started + max(LIVE_SECONDS, (time.monotonic() - started) / LIVE_COST_SHARE)

    def record(
        self,
        epoch: int,
        embedding: Matrix,
        validation_score: float,
        panels: Sequence[Panel],
        curves: Mapping[str, np.ndarray],
        last: bool,
        checkpoint_epoch: int | None = None,
    ) -> None:
        """Writes a snapshot of the (nodes, hidden size) embedding, and the curves so far.

        After a method has gone back to a checkpoint, the last epoch is recorded again with `checkpoint_epoch`.
        The run's last snapshot then shows the checkpoint.
        """
        weights_epoch = epoch if checkpoint_epoch is None else checkpoint_epoch
        earlier_panels = self.last_kept.panels if self.last_kept else ()
        panels = [extended(panel, earlier_panels, weights_epoch) for panel in panels]
        rows = embedding[self.sample.nodes]
        snapshot = Snapshot.take(rows, self.sample, self.labels, epoch, self.last_kept, panels)

        validation = {weights_epoch: validation_score} | self.validation
        history = {f"curve:{name}": points for name, points in curves.items()}
        history["checks"] = np.array(sorted(validation.items()))

        stored_rows = half_precision(rows)
        self.entry.write_arrays(f"{SCRATCH}/rows", stored_rows | {"epoch": np.array(weights_epoch)})
        self.entry.write_arrays(f"{SCRATCH}/live", snapshot.to_arrays() | history)
        if last or epoch in self.planned_epochs:
            self.entry.write_arrays(f"frames/{epoch}", snapshot.to_arrays() | stored_rows)
            self.kept_epochs.add(epoch)
            self.last_kept = snapshot
            self.validation = validation
        if last:
            self.entry.write_arrays("history", history)


def half_precision(rows: Matrix) -> dict[str, Matrix]:
    """Stores an embedding as `rows * scale`. The scale keeps large values within half precision's range."""
    scale = float(abs(rows).max()) or 1.0
    dtype = np.float16 if isinstance(rows, np.ndarray) else np.float32  # SciPy has no sparse float16
    return {"rows": (rows / scale).astype(dtype), "scale": np.array(scale)}
