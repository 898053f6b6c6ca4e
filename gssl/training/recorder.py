"""Writes a run's frames and curves as it trains."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from threadpoolctl import ThreadpoolController

from gssl.analysis.pairs import Sample
from gssl.analysis.panels import Panel, extended
from gssl.store.entry import SCRATCH, Entry
from gssl.store.files import Matrix
from gssl.training.pictures import Picture
from gssl.training.schedule import frame_epochs

LIVE_SECONDS = 0.8
LIVE_COST_SHARE = 0.1


@dataclass(frozen=True)
class Snapshot:
    embedding: Matrix
    validation: float
    panels: list[Panel]
    checkpoint: int | None = None  # the epoch that the method has gone back to


class Recorder:
    """Keeps a frame at each of `frame_epochs`. Where those are far apart, passing live frames fill the gaps."""

    def __init__(self, entry: Entry, epochs: int, sample: Sample, labels: np.ndarray) -> None:
        self.entry, self.sample, self.labels = entry, sample, labels[sample.nodes]
        self.planned = frame_epochs(epochs, len(labels))
        self.kept: list[int] = []
        self.last_kept: Picture | None = None
        self.checks: dict[int, float] = {}
        self.next_live = 0.0
        self.threads = ThreadpoolController()

    def due(self, epoch: int) -> bool:
        return epoch in self.planned or time.monotonic() >= self.next_live

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Around taking and recording a snapshot. The dearer that is, the longer until the next live one."""
        started = time.monotonic()
        with self.threads.limit(limits=1, user_api="blas"):  # idle BLAS threads would spin against torch's
            yield
        self.next_live = started + max(LIVE_SECONDS, (time.monotonic() - started) / LIVE_COST_SHARE)

    def record(self, epoch: int, snapshot: Snapshot, curves: Mapping[str, np.ndarray], last: bool) -> None:
        """The last epoch is recorded again after going back to a checkpoint. Its frame is then the checkpoint's."""
        shown = epoch if snapshot.checkpoint is None else snapshot.checkpoint
        rows, earlier = snapshot.embedding[self.sample.nodes], self.last_kept.panels if self.last_kept else ()
        panels = [extended(panel, earlier, shown) for panel in snapshot.panels]
        picture = Picture.take(rows, self.sample, self.labels, epoch, self.last_kept, panels)
        checks = {shown: snapshot.validation} | self.checks
        history = {f"curve:{name}": values for name, values in curves.items()}
        history["checks"] = np.array(sorted(checks.items()))
        arrays = picture.arrays()
        self.entry.write_arrays(f"{SCRATCH}/live", arrays | history)
        if last or epoch in self.planned:
            self.last_kept, self.checks, self.kept = picture, checks, sorted({*self.kept, epoch})
            self.entry.write_arrays(f"frames/{epoch}", arrays | _half_precision(rows))
        if last:
            self.entry.write_arrays("history", history)


def _half_precision(rows: Matrix) -> dict[str, Matrix]:
    """The embedding is `rows * scale`; the scale keeps large values within half precision's range."""
    scale = float(abs(rows).max()) or 1.0
    return {
        "rows": (rows / scale).astype(np.float16 if isinstance(rows, np.ndarray) else np.float32),
        "scale": np.array(scale),
    }
