"""HeteGCD's observations: which signal carries a graph's classes. They use every label, so they never feed training."""

from collections.abc import Sequence

import numpy as np

from gssl.analysis import panels
from gssl.analysis.discovery import class_means
from gssl.data.graph import Graph
from gssl.data.hops import two_hop_rows
from gssl.data.matrices import dense, one_hot, row_dots, rows_summing_to_one, unit_rows
from gssl.store.files import Matrix

SHUFFLES = 20
NOISE = (0, 0.2, 0.4, 0.6, 0.8)
MOST_NODES, MOST_CLASSES = 4000, 50
MOST_VALUES = 10_000_000


class Signal:
    """Rows compared by cosine distance or, given several class distributions, by their mean total variation."""

    def __init__(self, parts: Sequence[np.ndarray], cosine: bool) -> None:
        self.present = np.logical_and.reduce([part.any(axis=1) for part in parts])
        self.rows, self.parts, self.cosine = np.hstack(parts)[self.present], len(parts), cosine
        if cosine:
            self.rows = unit_rows(self.rows)

    def distance(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Row by row."""
        if self.cosine:
            return 1 - row_dots(unit_rows(rows), unit_rows(others))
        return np.abs(rows - others).sum(axis=1) / (2 * self.parts)

    def distances(self, rows: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
        if self.cosine:
            return 1 - unit_rows(rows) @ unit_rows(prototypes).T
        return np.column_stack([self.distance(rows, prototype) for prototype in prototypes])

    def geometry(self, labels: np.ndarray) -> float:
        """Distance between prototypes over distance within classes. `labels` are numbered without gaps."""
        prototypes = class_means(self.rows, labels, labels.max() + 1).astype(self.rows.dtype)
        between = self.distances(prototypes, prototypes)[np.triu_indices(len(prototypes), 1)].mean()
        if self.cosine:  # for unit rows, the mean cosine to their mean is that mean's length
            within = 1 - np.linalg.norm(prototypes, axis=1).mean()
        else:
            within = (np.bincount(labels, self.distance(self.rows, prototypes[labels])) / np.bincount(labels)).mean()
        return float(between / within) if within > 1e-6 else np.nan

    def excess(self, labels: np.ndarray) -> float:
        classes, labels = np.unique(labels[self.present], return_inverse=True)
        if len(classes) < 2:
            return np.nan
        rng = np.random.default_rng(0)
        return self.geometry(labels) - float(np.mean([self.geometry(rng.permutation(labels)) for _ in range(SHUFFLES)]))

    def accuracy(self, labels: np.ndarray) -> float:
        """Balanced, of the nearest prototype, a node's own being computed without it. One-node classes are skipped."""
        labels = labels[self.present]
        counted = np.bincount(labels)[labels] > 1
        classes, labels = np.unique(labels[counted], return_inverse=True)
        if len(classes) < 2:
            return np.nan
        rows, sizes = self.rows[counted], np.bincount(labels)
        prototypes = class_means(rows, labels, len(classes)).astype(rows.dtype)
        distances, size = self.distances(rows, prototypes), sizes[labels, None].astype(rows.dtype)
        distances[np.arange(len(labels)), labels] = self.distance(rows, (prototypes[labels] * size - rows) / (size - 1))
        return float(np.mean(np.bincount(labels, distances.argmin(axis=1) == labels) / sizes))


class Observations:
    """Measures the labelled nodes of the largest classes, or a uniform sample of them where they are many or wide."""

    def __init__(self, graph: Graph) -> None:
        most = min(MOST_NODES, MOST_VALUES // max(graph.inputs.shape[1], 10 * graph.class_count))
        largest = np.argsort(-np.bincount(graph.labels[graph.labels >= 0]), kind="stable")[:MOST_CLASSES]
        self.nodes = np.sort(
            np.random.default_rng(0).permutation(np.flatnonzero(np.isin(graph.labels, largest)))[:most]
        )
        self.graph, self.labels = graph, graph.labels[self.nodes]
        self.classes = int((np.bincount(self.labels) > 1).sum())  # those that the accuracies are over
        self.hops = [
            rows_summing_to_one(rows) for rows in (graph.adjacency[self.nodes], two_hop_rows(graph, self.nodes))
        ]

    def distributions(self, labels: np.ndarray) -> list[np.ndarray]:
        members = one_hot(labels, self.graph.class_count)
        return [rows_summing_to_one(dense(hop @ members)) for hop in self.hops]

    def signals(self) -> dict[str, tuple[float, float]]:
        """Leave-one-out accuracy and geometry excess of each signal."""
        unit: Matrix = unit_rows(self.graph.inputs)
        own, mixes = dense(unit[self.nodes]), self.distributions(self.graph.labels)
        found = {
            "features": Signal([own], cosine=True),
            "difference from neighbours": Signal([own - dense(self.hops[0] @ unit)], cosine=True),
            "classes one step away": Signal(mixes[:1], cosine=False),
            "classes two steps away": Signal(mixes[1:], cosine=False),
            "both, fused": Signal(mixes, cosine=False),
        }
        return {name: (signal.accuracy(self.labels), signal.excess(self.labels)) for name, signal in found.items()}

    def under_noise(
        self, shares: Sequence[float], known: Sequence[int], labelled: np.ndarray, biased: bool
    ) -> list[float]:
        """The fused signal's accuracy when a share of the nodes outside `labelled` gets a wrong class.

        If `biased`, a corrupted novel node always gets a known class.
        """
        rng, truth, classes = np.random.default_rng(0), self.graph.labels, self.graph.class_count
        wrong = (truth + rng.integers(1, classes, len(truth))) % classes
        if biased:
            wrong = np.where(np.isin(truth, known), wrong, rng.choice(known, len(truth)))
        draws = np.where(truth >= 0, rng.random(len(truth)), 1)
        draws[labelled] = 1
        noisy = (np.where(draws < share, wrong, truth) for share in shares)
        return [Signal(self.distributions(labels), cosine=False).accuracy(self.labels) for labels in noisy]

    def panels(self, known: Sequence[int], labelled: np.ndarray) -> list[panels.Panel]:
        """The signals as a table, and the fused one under noise."""
        kinds = {"any wrong class": False, "novel taken for known": True}
        noisy = {name: self.under_noise(NOISE, known, labelled, biased) for name, biased in kinds.items()}
        note = (
            f"From all true labels, so a forecast only. Chance accuracy is {1 / max(self.classes, 1):.2f}; "
            "excess does not compare across rows."
        )
        return [
            panels.by_category(
                "table", "Which signal carries the classes?", ("Accuracy", "Geometry excess"), self.signals(), note
            ),
            panels.by_category(
                "bars",
                "The fused signal under label noise",
                [f"{share:.0%}" for share in NOISE],
                noisy,
                x_title="Unlabelled nodes given a wrong class",
                y_title="Accuracy",
            ),
        ]
