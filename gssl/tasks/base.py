"""What all tasks have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gssl.analysis.panels import Panel
from gssl.analysis.probe import logistic_probe
from gssl.analysis.score import Score
from gssl.data.graph import Graph
from gssl.data.splits import Split, folds
from gssl.methods.given import Given, Truth
from gssl.store.files import Matrix

if TYPE_CHECKING:
    from gssl.methods.base import Method


@dataclass(frozen=True)
class Protocol:
    """How a finished run is scored. Changing it never retrains."""

    split: str | None
    probe: str
    probe_decay: float
    tick: Callable[[], None]  # called between steps; may raise to stop


class Task:
    """A method is trained once for each of `trials`. The views follow the first."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.trials = [Given(graph.without_labels())]
        self.truth = Truth(graph.labels, graph.class_names)
        self.novel_classes: list[int] = []

    def output(self, method: "Method", embedding: Matrix) -> np.ndarray:
        """What is scored besides the embedding."""
        return np.zeros(0)

    def validates_at(self, epoch: int, epochs: int) -> bool:
        return epochs > 0

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        """The first trial's validation score, or a quick estimate of it, for display. NaN if there is none."""
        raise NotImplementedError

    def diagnostics(self, output: np.ndarray) -> list[Panel]:
        return []

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        """`outputs` has a row for each trial."""
        raise NotImplementedError

    def predictions(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> list[tuple[Split, np.ndarray]]:
        """Each fold with its class for every node: from a linear probe, unless the method gives classes itself."""
        items = self.graph.items
        usable = folds(items, protocol.split)
        fitted = logistic_probe(embedding, items.labels, usable, protocol.tick, everywhere=True)
        return [(fold, fit.test_logits.argmax(axis=1)) for fold, fit in zip(usable, fitted, strict=True)]

    def score_raw(self, protocol: Protocol) -> dict[str, Score]:
        """What the features give with no method at all."""
        return self.score(self.graph.items.inputs, np.zeros((1, 0)), protocol)
