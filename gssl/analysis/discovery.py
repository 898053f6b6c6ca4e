"""This module serves category discovery: choosing the known classes, semi-supervised k-means, and the scores."""

import math
from itertools import combinations

import numpy as np
import scipy

from gssl.data.graph import Graph
from gssl.data.matrices import dense, inverse, one_hot, row_dots, scale_rows, sums_by_code, unit_rows
from gssl.data.splits import repeats
from gssl.store.files import Matrix

MAX_PARTITIONS = 50_000  # past this many ways to choose the known classes, only a sample is ranked
SAMPLED_PARTITIONS = 2000
BLOCK_VALUES = 1_000_000
KMEANS_STARTS, KMEANS_STEPS = 10, 100


def class_means(rows: Matrix, labels: np.ndarray, classes: int) -> np.ndarray:
    """Returns each class's mean row, (classes, columns). Negative labels are ignored, and an empty class gets zeros."""
    members = one_hot(labels, classes)
    return scale_rows(dense(members.T @ rows), inverse(members.sum(axis=0)))


def ranked_partitions(graph: Graph) -> list[tuple[int, ...]]:
    """Returns five ways to make half of the classes known, from easy to hard.

    Harder means more edges between known and novel classes, and novel centroids nearer to known ones.
    """
    classes = graph.class_count
    known = _partitions(classes)  # (partitions, classes // 2)
    is_known = np.zeros((len(known), classes))
    np.put_along_axis(is_known, known, 1, axis=1)
    is_novel = 1 - is_known

    class_edges = one_hot(graph.labels, classes).T @ sums_by_code(graph.adjacency, graph.labels, classes)
    crossing_edges = row_dots(is_known @ dense(class_edges), is_novel)  # (partitions,)

    centroids = unit_rows(class_means(unit_rows(graph.inputs), graph.labels, classes))
    cosines = centroids @ centroids.T
    blocks = np.array_split(known, min(math.ceil(known.size * classes / BLOCK_VALUES), len(known)))
    nearest_known = np.vstack([cosines[block].max(axis=1) for block in blocks])  # (partitions, classes)
    nearness = row_dots(nearest_known, is_novel).round(9)  # rounded, so that equal sums tie

    order = np.argsort(_ranks(crossing_edges) + _ranks(nearness), kind="stable")
    chosen = [order[int(quantile * (len(order) - 1) + 0.5)] for quantile in np.linspace(0, 1, 5)]
    return [tuple(known[partition].tolist()) for partition in chosen]


def _partitions(classes: int) -> np.ndarray:
    """Returns the known classes of every partition or, if there are too many, of a sample."""
    half = classes // 2
    if math.comb(classes, half) <= MAX_PARTITIONS:
        return np.array(list(combinations(range(classes), half)))
    permutations = np.random.default_rng(0).random((SAMPLED_PARTITIONS, classes)).argsort()
    return np.unique(np.sort(permutations[:, :half]), axis=0)


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), values)


def constrained_kmeans(
    x: Matrix, labels: np.ndarray, clusters: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Runs semi-supervised k-means on `x` (nodes, features), in which a labelled node stays in its class's cluster.

    `labels` (nodes,) is negative for the unlabelled nodes, and numbers the known classes from 0.
    Returns the centres (clusters, features) and each node's cluster, from the best of several starts.
    """
    unlabelled = labels < 0
    squared_norms = row_dots(x, x)[:, None]

    def squared_distances(centres: np.ndarray) -> np.ndarray:
        return np.maximum(squared_norms - 2 * (x @ centres.T) + row_dots(centres, centres), 0)

    def initial_centres() -> np.ndarray:
        """Starts the known classes at their means, and the others by k-means++ on the unlabelled nodes."""
        centres = class_means(x, labels, int(labels.max()) + 1)
        nearest = squared_distances(centres).min(axis=1)
        while len(centres) < clusters:
            weights = (nearest + 1e-12) * unlabelled
            node = rng.choice(len(labels), p=weights / weights.sum())
            centres = np.vstack([centres, dense(x[[node]])])
            nearest = np.minimum(nearest, squared_distances(centres[-1:])[:, 0])
        return centres

    def lloyd(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        assigned = labels
        for _ in range(KMEANS_STEPS):
            previous = assigned
            assigned = np.where(unlabelled, squared_distances(centres).argmin(axis=1), labels)
            if (assigned == previous).all():
                break
            has_members = np.bincount(assigned, minlength=clusters)[:, None] > 0
            centres = np.where(has_members, class_means(x, assigned, clusters), centres)
        return centres, assigned

    def inertia(result: tuple[np.ndarray, np.ndarray]) -> float:
        centres, assigned = result
        return float(squared_distances(centres)[np.arange(len(labels)), assigned].sum())

    results = (lloyd(initial_centres()) for _ in range(repeats(KMEANS_STARTS, clusters)))
    return min(results, key=inertia)


def matching(clusters: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    """Returns the class of each of `size` clusters, under the Hungarian matching that gets the most nodes right."""
    counts = np.bincount(clusters * size + labels, minlength=size * size).reshape(size, size)
    return scipy.optimize.linear_sum_assignment(counts, maximize=True)[1]


def all_old_new(clusters: np.ndarray, labels: np.ndarray, old: np.ndarray, classes: int) -> dict[str, float]:
    """Returns the accuracy on all nodes, on those of known classes, which `old` marks, and on the others.

    All three use one Hungarian matching. An empty group gives NaN.
    """
    right = matching(clusters, labels, classes)[clusters] == labels
    groups = {"all": right, "old": right[old], "new": right[~old]}
    return {name: float(group.mean()) if len(group) else math.nan for name, group in groups.items()}
