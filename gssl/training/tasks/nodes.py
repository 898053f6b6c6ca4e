"""Classifying nodes, or a collection's graphs."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from gssl.analysis import probe, scoring
from gssl.analysis.score import Score
from gssl.data.graph import Graph
from gssl.data.matrices import dense
from gssl.data.splits import Fold, folds
from gssl.errors import GsslError
from gssl.methods.given import Given, Labelled, Supervision
from gssl.store.files import Matrix
from gssl.training.tasks.base import Protocol, Task

if TYPE_CHECKING:
    from gssl.methods.base import Method

LIVE_FOLDS = 3
LIVE_NODES = 1500  # per fold, for training and for validation


class NodeTask(Task):
    """Learn one embedding without labels; probes and k-means judge it afterwards, on any split."""

    @cached_property
    def _live(self) -> tuple[np.ndarray, list[Fold]]:
        """The nodes that the live probe needs, and its folds as positions among them."""
        rng, chosen = np.random.default_rng(0), folds(self.graph.items)[:LIVE_FOLDS]
        parts = [[rng.permutation(nodes)[:LIVE_NODES] for nodes in fold] for fold in chosen]
        needed = np.unique(np.concatenate([np.zeros(0, np.int64), *(nodes for part in parts for nodes in part[:2])]))
        return needed, [
            Fold(*(np.searchsorted(needed, nodes) for nodes in (train, held_out, train[:0])))
            for train, held_out, _ in parts
        ]

    def validate(self, embedding: Matrix, output: np.ndarray) -> float:
        (nodes, live_folds), items = self._live, self.graph.items
        return (
            probe.ridge_validation(embedding[nodes], items.labels[nodes], items.class_count, live_folds)
            if live_folds
            else np.nan
        )

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        labels, scores = self.graph.labels, {}
        if usable := folds(self.graph, protocol.split):
            adam = partial(probe.adam_probe, weight_decay=protocol.probe_decay)
            fitted = (probe.logistic_probe if protocol.probe == "logistic" else adam)(
                embedding, labels, usable, protocol.tick
            )
            scores = scoring.classification(fitted, labels, usable)
        return scores | scoring.clustering(embedding, labels, protocol.tick) if self.graph.class_count > 1 else scores


class GraphTask(NodeTask):
    """Learn without labels, pool each graph's nodes, and classify the graphs with an SVM."""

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

    def _validation(self, logits: np.ndarray, fold: Fold) -> float:
        return probe.main_score(self.graph.labels[fold.validation], logits[fold.validation])

    def score(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> dict[str, Score]:
        pairs = zip(outputs, self.folds, strict=True)
        fitted = [probe.Fitted(self._validation(logits, fold), logits[fold.test]) for logits, fold in pairs]
        return scoring.classification(fitted, self.graph.labels, self.folds)

    def predictions(self, embedding: Matrix, outputs: np.ndarray, protocol: Protocol) -> list[tuple[Fold, np.ndarray]]:
        return list(zip(self.folds, outputs.argmax(axis=2), strict=True))


def supervision(labels: np.ndarray, fold: Fold, classes: int, known: int) -> Supervision:
    """The fold's training and validation nodes of the classes below `known`."""
    train, validation = (nodes[labels[nodes] < known] for nodes in fold[:2])
    return Supervision(Labelled(train, labels[train]), Labelled(validation, labels[validation]), classes, known)
