"""A task hands a method these inputs to train on. `Truth` goes only to the method's diagnostics."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from gssl.data.graph import Graph
from gssl.data.links import Pairs
from gssl.data.splits import Split
from gssl.store.files import Matrix

FittedScaling = Literal["standard", "length-10"]  # the others scale each row by itself
COLUMN_MOMENTS = "column moments"


@dataclass(frozen=True)
class Labelled:
    """Some nodes with their classes."""

    nodes: np.ndarray
    labels: np.ndarray

    def spread(self, count: int) -> np.ndarray:
        """Returns a label for each of `count` nodes, with -1 for those that are not among these."""
        labels = np.full(count, -1)
        labels[self.nodes] = self.labels
        return labels


@dataclass(frozen=True)
class Supervision:
    """The labels that a method may use. In category discovery, only the classes numbered below `known` occur."""

    train: Labelled
    validation: Labelled
    classes: int
    known: int
    rare: int | None = None  # the rarest class, if the classes are imbalanced

    @classmethod
    def of(cls, labels: np.ndarray, split: Split, classes: int, known: int, rare: int | None = None) -> "Supervision":
        """Takes a split's training and validation nodes of the classes below `known`."""
        train, validation = (nodes[labels[nodes] < known] for nodes in (split.train, split.validation))
        return cls(Labelled(train, labels[train]), Labelled(validation, labels[validation]), classes, known, rare)


@dataclass(frozen=True)
class Given:
    """All that a method may see in one training."""

    graph: Graph  # never has labels
    supervision: Supervision | None = None  # only for methods that declare `uses_labels`
    validation_links: Pairs | None = None  # in link prediction, for choosing a checkpoint
    simrank_diagonal: Callable[[float], np.ndarray] | None = None  # by decay, from the store
    joined: Matrix | None = None  # the embedding of the run that joins a mix
    shared: dict[str, Any] = field(default_factory=dict)  # label-free work that a run's splits can reuse
    fitted: dict[str, np.ndarray] = field(default_factory=dict)  # see `fit`
    trains: bool = True  # false if the method is built only to embed this graph with stored weights

    def fit(self, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """Returns preprocessing that is fitted to the training graph, such as column means or principal axes.

        It is stored with the weights. When they embed another graph, the stored array is returned instead.
        """
        if name not in self.fitted:
            self.fitted[name] = compute()
        return self.fitted[name]


@dataclass(frozen=True)
class Truth:
    """This holds every node's class, numbered as the method numbers them. It is for display only."""

    labels: np.ndarray
    class_names: tuple[str, ...]
