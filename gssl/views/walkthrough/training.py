"""These functions train a method beside its control on the small graph, and say how well each separates the classes."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from gssl.training.curves import diverged
from gssl.training.randomness import fork_rng
from gssl.views.walkthrough import recording
from gssl.views.walkthrough.arithmetic import number
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.schema import Frame, Trace, Training
from gssl.views.walkthrough.state import State

MEASURE = "Class separation (silhouette)"
EVERY_STEP_UNTIL = 30  # the embedding moves most at first
LATER_FRAMES_EVERY = 3
CLEAR_DIFFERENCE = 0.1  # in silhouette


def silhouette(points: np.ndarray, classes: Sequence[int]) -> float | None:
    """Returns the mean silhouette of (nodes, size) points, or None if they have only one class.

    It is 1 for tight classes far apart, and 0 or less for mixed ones. Importing scikit-learn's would take a second.
    """
    _, labels, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    members = np.eye(len(sizes), dtype=bool)[labels]  # (nodes, classes)
    totals = np.linalg.norm(points[:, None] - points, axis=2) @ members
    own = totals[members] / np.maximum(sizes[labels] - 1, 1)
    other = np.where(members, np.inf, totals / sizes).min(axis=1)
    scores = (other - own) / np.maximum(np.maximum(own, other), 1e-12)
    return round(float(np.mean(scores * (sizes[labels] > 1))), 3)  # a node alone in its class counts as 0


def train(explainer: Explainer, state: State, steps: int, on_frame: Callable[[], None]) -> Training:
    """Returns the frames of the first `steps` of the training. `on_frame` may raise to cancel it."""
    frames = {model.title: _frames(explainer, state, model, steps, on_frame) for model in explainer.models(state)}
    of_features = silhouette(state.graph.features, state.graph.classes)
    return Training(
        traces=tuple(Trace(title=_heading(title), frames=frames[title]) for title in frames),
        steps=explainer.steps,
        measure=MEASURE,
        feature_separation=of_features,
        text=_outcome(frames, of_features) if steps == explainer.steps else "",
    )


def _frames(
    explainer: Explainer, state: State, model: Control, steps: int, on_frame: Callable[[], None]
) -> tuple[Frame, ...]:
    def frame(step: int, loss: torch.Tensor | None) -> Frame:
        on_frame()
        points = recording.points(explainer, method)
        if not np.isfinite(points).all() or (loss is not None and not loss.isfinite()):
            raise diverged("embedding", step)
        return Frame(
            step=step,
            points=points.round(3).tolist(),
            loss=None if loss is None else round(loss.item(), 4),
            separation=silhouette(points, state.graph.classes),
        )

    with fork_rng(recording.CPU), torch.enable_grad():
        method = recording.build(explainer, state, model)
        frames = [frame(0, None)]
        for done in range(1, steps + 1):
            losses = method.step(done - 1)
            if done <= EVERY_STEP_UNTIL or done % LATER_FRAMES_EVERY == 0 or done == explainer.steps:
                frames.append(frame(done, losses.get("loss", next(iter(losses.values()), None))))
    return tuple(frames)


def _heading(title: str) -> str:
    return "T" + title[1:] if title.startswith("the ") else title


def _outcome(frames: dict[str, tuple[Frame, ...]], of_features: float | None) -> str:
    """Words the final separations, and calls only a clear difference a difference."""
    if of_features is None:
        return "All nodes have one class, so there is nothing to separate."
    method, *controls = frames
    scores = [round(trace[-1].separation or 0, 2) for trace in frames.values()]
    features = f"The raw features have {number(of_features)}."
    if not controls:
        start = number(frames[method][0].separation or 0)
        return f"Training takes the class separation from {start} to {number(scores[0])}. {features}"
    if abs(scores[0] - scores[1]) < CLEAR_DIFFERENCE:
        verdict = "about as well as"
    else:
        verdict = "better than" if scores[0] > scores[1] else "worse than"
    return (
        f"On this graph and from this seed, {method} separates the classes {verdict} {controls[0]}: "
        f"{number(scores[0])} against {number(scores[1])}. {features}"
    )
