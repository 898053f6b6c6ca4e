"""A task decides what a method may see of a graph, and how its progress is judged."""

import numpy as np

from gssl.analysis.probe import ridge_validation
from gssl.data.graph import Graph
from gssl.data.splits import Fold, folds
from gssl.store.files import Matrix

LIVE_FOLDS = 3
LIVE_NODES = 1500  # per fold, for training and for validation


class NodeTask:
    """Learn one embedding without labels; probes and k-means judge it afterwards, on any split."""

    def __init__(self, graph: Graph) -> None:
        self.visible = graph.without_labels()
        rng = np.random.default_rng(0)
        parts = [[rng.permutation(nodes)[:LIVE_NODES] for nodes in fold[:2]] for fold in folds(graph)[:LIVE_FOLDS]]
        self._nodes = np.unique(np.concatenate([np.zeros(0, np.int64), *(nodes for part in parts for nodes in part)]))
        self._folds = [Fold(*(np.searchsorted(self._nodes, nodes) for nodes in (*part, part[0][:0]))) for part in parts]
        self._labels, self._classes = graph.labels[self._nodes], graph.class_count

    def validate(self, embedding: Matrix) -> float:
        """A quick validation score for display, which training never sees. NaN without labels."""
        if not self._folds:
            return float("nan")
        return ridge_validation(embedding[self._nodes], self._labels, self._classes, self._folds)
