"""What a task hands a method to train on, and what it shows only to the method's diagnostics."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gssl.data.graph import Graph
from gssl.data.links import Pairs


@dataclass(frozen=True)
class Labelled:
    nodes: np.ndarray
    labels: np.ndarray

    def spread(self, count: int) -> np.ndarray:
        """A label for each of `count` nodes, negative for those not here."""
        labels = np.full(count, -1)
        labels[self.nodes] = self.labels
        return labels


@dataclass(frozen=True)
class Supervision:
    """In category discovery, only the classes numbered below `known` occur here."""

    train: Labelled
    validation: Labelled
    classes: int
    known: int


@dataclass(frozen=True)
class Given:
    graph: Graph  # never has labels
    supervision: Supervision | None = None  # only for methods that declare `uses_labels`
    validation_links: Pairs | None = None  # in link prediction, for choosing a checkpoint
    simrank_diagonal: Callable[[float], np.ndarray] | None = None  # by decay, from the store
    shared: dict[str, Any] = field(default_factory=dict)  # label-free work that a run's folds can reuse


@dataclass(frozen=True)
class Truth:
    """Every node's class, numbered as the method numbers them. For display only."""

    labels: np.ndarray
    class_names: tuple[str, ...]
