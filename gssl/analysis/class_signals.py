"""HeteGCD's statistics tell which signal carries a graph's classes. They use every label, so never train on them."""

from collections.abc import Sequence

import numpy as np

from gssl.analysis import panels
from gssl.analysis.discovery import class_means
from gssl.data.graph import Graph
from gssl.data.hops import two_hop_rows
from gssl.data.matrices import dense, one_hot, row_dots, rows_summing_to_one, unit_rows
from gssl.store.files import Matrix

SHUFFLES = 20
NOISE_RATES = (0, 0.2, 0.4, 0.6, 0.8)
MAX_NODES, MAX_CLASSES = 4000, 50
MAX_VALUES = 10_000_000  # in the dense rows of one signal


class Signal:
    """Holds one vector for each node, and measures how well those vectors separate the classes.

    Each of `parts` is (nodes, size), and a node with a zero row in any of them is left out. Vectors are compared by
    cosine distance or else, where the parts are class distributions, by their mean total variation distance.
    """

    def __init__(self, parts: Sequence[np.ndarray], cosine: bool) -> None:
        self.part_count = len(parts)
        self.cosine = cosine
        self.present = np.logical_and.reduce([part.any(axis=1) for part in parts])
        self.rows = np.hstack(parts)[self.present]
        if cosine:
            self.rows = unit_rows(self.rows)

    def accuracy(self, labels: np.ndarray) -> float:
        """Returns the leave-one-out balanced accuracy of the nearest prototype. One-node classes are skipped."""
        labels = labels[self.present]
        counted = np.bincount(labels)[labels] > 1
        classes, labels = np.unique(labels[counted], return_inverse=True)
        if len(classes) < 2:
            return np.nan
        rows = self.rows[counted]
        class_sizes = np.bincount(labels)
        prototypes = class_means(rows, labels, len(classes)).astype(rows.dtype)
        distances = self._pairwise_distances(rows, prototypes)  # (nodes, classes)
        own_size = class_sizes[labels, None].astype(rows.dtype)
        own_prototypes = (prototypes[labels] * own_size - rows) / (own_size - 1)  # each without the node itself
        distances[np.arange(len(labels)), labels] = self._paired_distances(rows, own_prototypes)
        right = distances.argmin(axis=1) == labels
        return float(np.mean(np.bincount(labels, right) / class_sizes))

    def geometry_excess(self, labels: np.ndarray) -> float:
        """Returns the ratio of between-class to within-class distance, minus its mean under shuffled labels."""
        classes, labels = np.unique(labels[self.present], return_inverse=True)
        if len(classes) < 2:
            return np.nan
        rng = np.random.default_rng(0)
        shuffled = [self._distance_ratio(rng.permutation(labels)) for _ in range(SHUFFLES)]
        return self._distance_ratio(labels) - float(np.mean(shuffled))

    def _distance_ratio(self, labels: np.ndarray) -> float:
        """Divides the distance between prototypes by that within classes. `labels` must be numbered without gaps."""
        prototypes = class_means(self.rows, labels, labels.max() + 1).astype(self.rows.dtype)
        between = self._pairwise_distances(prototypes, prototypes)[np.triu_indices(len(prototypes), 1)].mean()
        if self.cosine:  # for unit rows, the mean cosine to their mean is that mean's length
            within = 1 - np.linalg.norm(prototypes, axis=1).mean()
        else:
            to_prototype = self._paired_distances(self.rows, prototypes[labels])
            within = (np.bincount(labels, to_prototype) / np.bincount(labels)).mean()
        return float(between / within) if within > 1e-6 else np.nan

    def _paired_distances(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        if self.cosine:
            return 1 - row_dots(unit_rows(rows), unit_rows(others))
        return np.abs(rows - others).sum(axis=1) / (2 * self.part_count)

    def _pairwise_distances(self, rows: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
        if self.cosine:
            return 1 - unit_rows(rows) @ unit_rows(prototypes).T
        return np.column_stack([self._paired_distances(rows, prototype) for prototype in prototypes])


class ClassSignals:
    """Measures the signals on the labelled nodes of a graph's largest classes, or on a uniform sample of them."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        class_sizes = np.bincount(graph.labels[graph.labels >= 0])
        largest_classes = np.argsort(-class_sizes, kind="stable")[:MAX_CLASSES]
        candidates = np.flatnonzero(np.isin(graph.labels, largest_classes))
        sample_size = min(MAX_NODES, MAX_VALUES // max(graph.inputs.shape[1], 10 * graph.class_count))
        self.nodes = np.sort(np.random.default_rng(0).permutation(candidates)[:sample_size])
        self.labels = graph.labels[self.nodes]
        self.classes = int((np.bincount(self.labels) > 1).sum())  # those that the accuracies are over
        self.one_hop = rows_summing_to_one(graph.adjacency[self.nodes])
        self.two_hop = rows_summing_to_one(two_hop_rows(graph, self.nodes))

    def signals(self) -> dict[str, tuple[float, float]]:
        """Returns each signal's leave-one-out accuracy and geometry excess, by its name."""
        all_features: Matrix = unit_rows(self.graph.inputs)
        features = dense(all_features[self.nodes])
        difference = features - dense(self.one_hop @ all_features)
        one_hop, two_hop = self._class_distributions(self.graph.labels)
        signals = {
            "features": Signal([features], cosine=True),
            "difference from neighbours": Signal([difference], cosine=True),
            "1-hop class distribution": Signal([one_hop], cosine=False),
            "2-hop class distribution": Signal([two_hop], cosine=False),
            "both, fused": Signal([one_hop, two_hop], cosine=False),
        }
        return {
            name: (signal.accuracy(self.labels), signal.geometry_excess(self.labels))
            for name, signal in signals.items()
        }

    def under_noise(
        self, rates: Sequence[float], known: Sequence[int], labelled: np.ndarray, biased: bool
    ) -> list[float]:
        """Returns the fused signal's accuracy at each rate of wrong labels among the nodes outside `labelled`.

        If `biased`, a corrupted node of a novel class always gets one of the `known` classes.
        """
        rng = np.random.default_rng(0)
        truth, classes = self.graph.labels, self.graph.class_count
        wrong = (truth + rng.integers(1, classes, len(truth))) % classes
        if biased:
            wrong = np.where(np.isin(truth, known), wrong, rng.choice(known, len(truth)))
        draws = np.where(truth >= 0, rng.random(len(truth)), 1)  # a node is corrupted at the rates above its draw
        draws[labelled] = 1
        noisy = (np.where(draws < rate, wrong, truth) for rate in rates)
        return [Signal(self._class_distributions(labels), cosine=False).accuracy(self.labels) for labels in noisy]

    def panels(self, known: Sequence[int], labelled: np.ndarray) -> list[panels.Panel]:
        """Returns a table of the signals, and a chart of the fused signal under label noise."""
        note = (
            f"From all true labels, so a forecast only. Chance accuracy is {1 / max(self.classes, 1):.2f}; "
            "excess does not compare across rows."
        )
        columns = ("Accuracy", "Geometry excess")
        table = panels.by_category("table", "Which signal carries the classes?", columns, self.signals(), note)
        accuracies = {
            "any wrong class": self.under_noise(NOISE_RATES, known, labelled, biased=False),
            "novel taken for known": self.under_noise(NOISE_RATES, known, labelled, biased=True),
        }
        noise = panels.by_category(
            "bars",
            "The fused signal under label noise",
            [f"{rate:.0%}" for rate in NOISE_RATES],
            accuracies,
            x_title="Unlabelled nodes given a wrong class",
            y_title="Accuracy",
        )
        return [table, noise]

    def _class_distributions(self, labels: np.ndarray) -> list[np.ndarray]:
        """Returns the class distributions (nodes, classes) of the measured nodes' 1-hop and 2-hop neighbours."""
        members = one_hot(labels, self.graph.class_count)
        return [rows_summing_to_one(dense(hop @ members)) for hop in (self.one_hop, self.two_hop)]
