"""When a run keeps a frame."""

import numpy as np

FRAMES = 12
FRAMES_OF_LARGE_GRAPHS, LARGE = 4, 50_000  # nodes; a frame embeds all of them, while a step may see only a sample


def frame_epochs(epochs: int, nodes: int) -> set[int]:
    """Fixed fractions of training, closer together early on, when most changes."""
    count = FRAMES if nodes < LARGE else FRAMES_OF_LARGE_GRAPHS
    return set(np.round(epochs * np.linspace(0, 1, count + 1) ** 1.5).astype(int).tolist())


def probe_epochs(epochs: int, nodes: int) -> list[int]:
    """The frames at which a classifier is fitted for the validation curve. Scoring supplies the last point."""
    frames = sorted(frame_epochs(epochs, nodes))[:-1]
    return frames[::2] if len(frames) > FRAMES // 2 else frames
