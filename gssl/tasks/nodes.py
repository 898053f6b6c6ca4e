"""Classifying nodes, or a collection's graphs."""

from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from gssl.analysis import probe, scoring
from gssl.analysis.score import Score
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.data.splits import MANY_CLASSES, Split, folds
from gssl.errors import GsslError
from gssl.methods.given import Given, Labelled, Supervision
from gssl.store.files import Matrix
from gssl.tasks.base import Protocol, Task
from gssl.training.schedule import probe_epochs

if TYPE_CHECKING:
    from gssl.methods.base import Method

# A live check takes folds until it has this many validation nodes, and at most so many nodes of each part.
LIVE_VALIDATION, LIVE_NODES = 3000, 12_000
LIVE_GRAPHS = 500


class _ProbedTask(Task):
    """Its validation score needs a classifier to be fitted, which is too dear for every frame."""

    def validates_at(self, epoch: int, epochs: int) -> bool:
        return epoch in probe_epochs(epochs, len(self.graph.items.labels))


class NodeTask(_ProbedTask):
    """Learn one embedding without labels; probes and k-means judge it afterwards, on any split."""

    @cached_property
    def _live(self) -> tuple[np.ndarray, list[Split]]:
        """The nodes that the live probe needs, and its folds as positions among them."""
        rng, parts = np.random.default_rng(0), list[tuple[np.ndarray, np.ndarray]]()
        for train, held_out, _ in folds(self.graph) if self.graph.class_count <= MANY_CLASSES else ():
            if sum(len(taken) for _, taken in parts) < LIVE_VALIDATION:
                parts.append((rng.permutation(train)[:LIVE_NODES], rng.permutation(held_out)[:LIVE_NODES]))
        needed = np.unique(np.concatenate([np.zeros(0, np.int64), *chain(*parts)]))
        return needed, [Split(*map(needed.searchsorted, (train, held_out, train[:0]))) for train, held_out in parts]

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        nodes, live_folds = self._live
        return probe.live_validation(embedding[nodes], self.graph.labels[nodes], live_folds) if live_folds else np.nan

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        labels, scores = self.graph.labels, {}
        if usable := folds(self.graph, protocol.split):
            adam = partial(probe.adam_probe, weight_decay=protocol.probe_decay)
            fitted = (probe.logistic_probe if protocol.probe == "logistic" else adam)(
                embedding, labels, usable, protocol.tick
            )
            scores = scoring.classification(fitted, labels, usable)
        return scores | scoring.clustering(embedding, labels, protocol.tick) if self.graph.class_count > 1 else scores


class GraphTask(_ProbedTask):
    """Learn without labels, pool each graph's nodes, and classify the graphs with an SVM."""

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        """The first fold's inner search."""
        labels = self.graph.items.labels
        if not (outer := scoring.svm_folds(labels)):
            return np.nan
        train = outer[0][0]
        train = train[np.argsort(labels[train], kind="stable")][:: 1 + len(train) // LIVE_GRAPHS]
        return scoring.svm_search(scoring.svm_kernel(dense(embedding[train])), labels[train]).best_score_

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        return scoring.svm_cross_validation(dense(embedding), self.graph.items.labels, protocol.tick)


class SupervisedTask(Task):
    """A method that uses labels is trained for each fold, and scored only on that fold's test nodes."""

    def __init__(self, graph: Graph, split: str) -> None:
        super().__init__(graph)
        self.folds, self.classes = folds(graph, split), graph.class_count
        if not self.folds:
            raise GsslError(
                f"The {split} split of {graph.name} has no fold with two classes to "
                "train on and nodes to validate and test."
            )
        self.trials = [
            Given(self.trials[0].graph, supervision(graph.labels, fold, self.classes, self.classes))
            for fold in self.folds
        ]

    def output(self, method: "Method", embedding: Matrix) -> np.ndarray:
        return method.predict().numpy(force=True)

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        return self._validation(output, self.folds[0])

    def _validation(self, logits: np.ndarray, fold: Split) -> float:
        return probe.main_score(self.graph.labels[fold.validation], logits[fold.validation])

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        pairs = zip(outputs, self.folds, strict=True)
        fitted = [probe.Fitted(self._validation(logits, fold), logits[fold.test]) for logits, fold in pairs]
        return scoring.classification(fitted, self.graph.labels, self.folds)

    def predictions(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> list[tuple[Split, np.ndarray]]:
        return list(zip(self.folds, outputs.argmax(axis=2), strict=True))


def supervision(labels: np.ndarray, fold: Split, classes: int, known: int) -> Supervision:
    """The fold's training and validation nodes of the classes below `known`."""
    train, validation = (nodes[labels[nodes] < known] for nodes in fold[:2])
    return Supervision(Labelled(train, labels[train]), Labelled(validation, labels[validation]), classes, known)
