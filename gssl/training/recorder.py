"""Writes a run's frames and curves as it trains."""

import time
from collections.abc import Callable, Mapping

import numpy as np
from threadpoolctl import ThreadpoolController

from gssl.analysis.pairs import Sample
from gssl.store.entry import SCRATCH, Entry
from gssl.store.files import Matrix
from gssl.training.pictures import Picture

FRAMES = 24
LIVE_SECONDS = 0.8
LIVE_COST_SHARE = 0.1


def frame_epochs(epochs: int) -> set[int]:
    """Fixed fractions of training, closer together early on, when most changes."""
    return set(np.round(epochs * np.linspace(0, 1, FRAMES + 1) ** 1.5).astype(int).tolist())


class Recorder:
    """Keeps a frame at each of `frame_epochs`. Where those are far apart, passing live frames fill the gaps."""

    def __init__(
        self, entry: Entry, epochs: int, sample: Sample, labels: np.ndarray, validate: Callable[[Matrix], float]
    ) -> None:
        self.entry, self.sample, self.labels, self.validate = entry, sample, labels[sample.nodes], validate
        self.kept_epochs = frame_epochs(epochs)
        self.last_kept: Picture | None = None
        self.checks: list[tuple[int, float]] = []
        self.next_live = 0.0
        self.threads = ThreadpoolController()

    def due(self, epoch: int) -> bool:
        return epoch in self.kept_epochs or time.monotonic() >= self.next_live

    def record(self, epoch: int, embed: Callable[[], Matrix], curves: Mapping[str, np.ndarray]) -> Matrix:
        started = time.monotonic()
        embedding = embed()
        rows = embedding if len(self.sample.nodes) == embedding.shape[0] else embedding[self.sample.nodes]
        with self.threads.limit(limits=1, user_api="blas"):  # idle BLAS threads would spin against torch's
            picture = Picture.take(rows, self.sample, self.labels, epoch, self.last_kept)
            checks = [*self.checks, (epoch, self.validate(embedding))] if len(self.kept_epochs) > 1 else []
        history = {"checks": np.reshape(checks, (-1, 2))} | {f"curve:{name}": values for name, values in curves.items()}
        self.entry.write_arrays(f"{SCRATCH}/live", picture.arrays() | history)
        if epoch in self.kept_epochs:
            self.last_kept, self.checks = picture, checks
            self.entry.write_arrays(f"frames/{epoch}", picture.arrays() | _half_precision(rows))
        if epoch == max(self.kept_epochs):
            self.entry.write_arrays("history", history)
        cost = time.monotonic() - started
        self.next_live = started + max(LIVE_SECONDS, cost / LIVE_COST_SHARE)
        return embedding


def _half_precision(rows: Matrix) -> dict[str, Matrix]:
    """The embedding is `rows * scale`; the scale keeps large values within half precision's range."""
    scale = np.array(float(abs(rows).max()) or 1.0)
    return {
        "rows": (rows / float(scale)).astype(np.float16 if isinstance(rows, np.ndarray) else np.float32),
        "scale": scale,
    }
