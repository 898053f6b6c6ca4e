"""These parts of stages are the same for many methods."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from gssl.views.walkthrough.arithmetic import line, node_values, number
from gssl.views.walkthrough.schema import Line, Stage
from gssl.views.walkthrough.state import NAMES, NODES

if TYPE_CHECKING:
    from gssl.views.walkthrough.recording import Step


def for_each_node(lines: Callable[[int], Iterable[Line]]) -> tuple[tuple[Line, ...], ...]:
    """Returns a stage's arithmetic, from a function that gives one node's lines."""
    return tuple(tuple(lines(node)) for node in range(NODES))


def update_stage(step: "Step", loss: str, loss_lines: Iterable[Line], terms: Iterable[str], *sources: str) -> Stage:
    """Returns the last stage, in which the optimiser's step moves the embeddings.

    `loss` is a sentence on the loss and `loss_lines` its arithmetic. `sources` names the recorded stages to show.
    """
    before, after = step.points_before, step.points_after
    distances = np.linalg.norm(after - before, axis=1)
    farthest = int(distances.argmax())
    shared = tuple(loss_lines)

    def lines(node: int) -> list[Line]:
        difference = f"{number(after[node])} − {number(before[node])}"
        return [
            *shared,
            line("Embedding after minus before", f"Δh_{NAMES[node]}", difference, after[node] - before[node]),
        ]

    if distances[farthest] < 0.005:
        moved = "It barely moves the embeddings."
    else:
        moved = f"Node {NAMES[farthest]}'s embedding moves most, by {number(distances[farthest])}."
    return Stage(
        name="update",
        title="Update",
        text=f"{loss} Adam takes one step against its gradient, in the weights that all nodes share. {moved}",
        terms=tuple(terms),
        source=step.source(*sources),
        values=(node_values("Δh", "change of the embedding", after - before),),
        arithmetic=for_each_node(lines),
        focus=farthest,
    )
