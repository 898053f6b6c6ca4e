"""Decides at which epochs a run keeps a snapshot, and at which it measures its validation score."""

import numpy as np

from gssl.tasks.base import Task

SNAPSHOTS = 12
SNAPSHOTS_OF_LARGE_GRAPHS = 4  # a snapshot embeds all nodes, while a step may see only a sample
LARGE = 50_000  # nodes


def snapshot_epochs(epochs: int, nodes: int) -> set[int]:
    """Returns the epochs to keep. They lie closer together early in training, when most changes."""
    count = SNAPSHOTS if nodes < LARGE else SNAPSHOTS_OF_LARGE_GRAPHS
    return set(np.round(epochs * np.linspace(0, 1, count + 1) ** 1.5).astype(int).tolist())


def validates_at(task: Task, epoch: int, epochs: int) -> bool:
    """Tells whether a snapshot gets a validation score. A slow one skips some, and scoring supplies the last."""
    if not task.slow_validation:
        return epochs > 0
    kept = sorted(snapshot_epochs(epochs, len(task.graph.items.labels)))[:-1]
    return epoch in (kept[::2] if len(kept) > SNAPSHOTS // 2 else kept)
