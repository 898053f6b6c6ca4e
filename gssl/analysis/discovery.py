"""Category discovery: which classes are known, k-means that respects labels, and the All / Old / New scores."""

import math
from itertools import combinations

import numpy as np
from scipy import optimize

from gssl.data.graph import Graph
from gssl.data.matrices import dense, inverse, one_hot, row_dots, scale_rows, sums_by_code, unit_rows
from gssl.data.splits import repeats
from gssl.store.files import Matrix

MOST_PARTITIONS, BLOCK_VALUES = 50_000, 1_000_000
KMEANS_STARTS, KMEANS_STEPS = 10, 100


def class_means(rows: Matrix, labels: np.ndarray, classes: int) -> np.ndarray:
    """Of the rows with a label; an empty class gets zeros."""
    members = one_hot(labels, classes)
    return scale_rows(dense(members.T @ rows), inverse(members.sum(axis=0)))


def ranked_partitions(graph: Graph) -> list[tuple[int, ...]]:
    """Five choices of known classes, from easy to hard.

    Harder means more edges between known and novel classes, and novel centroids nearer to known ones.
    """
    classes, rng = graph.class_count, np.random.default_rng(0)
    if math.comb(classes, classes // 2) <= MOST_PARTITIONS:
        known = np.array(list(combinations(range(classes), classes // 2)))
    else:
        known = np.unique(np.sort(rng.random((2000, classes)).argsort()[:, : classes // 2]), axis=0)
    is_known = np.zeros((len(known), classes))
    np.put_along_axis(is_known, known, 1, axis=1)
    links = one_hot(graph.labels, classes).T @ sums_by_code(graph.adjacency, graph.labels, classes)
    crossing = row_dots(is_known @ dense(links), 1 - is_known)
    centroids = unit_rows(class_means(unit_rows(graph.inputs), graph.labels, classes))
    cosines, blocks = centroids @ centroids.T, math.ceil(known.size * classes / BLOCK_VALUES)
    nearest_known = np.vstack([cosines[part].max(axis=1) for part in np.array_split(known, min(blocks, len(known)))])
    nearness = row_dots(nearest_known, 1 - is_known)
    ranks = sum(np.searchsorted(np.sort(values), values) for values in (crossing, nearness.round(9)))
    order = np.argsort(ranks, kind="stable")
    return [tuple(known[order[int(share * (len(order) - 1) + 0.5)]].tolist()) for share in np.linspace(0, 1, 5)]


def constrained_kmeans(
    x: Matrix, fixed: np.ndarray, clusters: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Centres and assignments. A node whose `fixed` is not negative stays in that cluster; those come first."""
    lengths, free, known = row_dots(x, x)[:, None], fixed < 0, int(fixed.max()) + 1

    def distances(centres: np.ndarray) -> np.ndarray:
        return np.maximum(lengths - 2 * (x @ centres.T) + row_dots(centres, centres), 0)

    def one_start() -> tuple[float, np.ndarray, np.ndarray]:
        centres, assigned = class_means(x, fixed, known), fixed
        nearest = distances(centres).min(axis=1)
        while len(centres) < clusters:  # k-means++ among the unlabelled nodes
            chances = (nearest + 1e-12) * free
            centres = np.vstack([centres, dense(x[[rng.choice(len(fixed), p=chances / chances.sum())]])])
            nearest = np.minimum(nearest, distances(centres[-1:])[:, 0])
        for _ in range(KMEANS_STEPS):
            previous, assigned = assigned, np.where(free, distances(centres).argmin(axis=1), fixed)
            if (assigned == previous).all():
                break
            filled = np.bincount(assigned, minlength=clusters)[:, None] > 0
            centres = np.where(filled, class_means(x, assigned, clusters), centres)
        return float(distances(centres)[np.arange(len(fixed)), assigned].sum()), centres, assigned

    return min((one_start() for _ in range(repeats(KMEANS_STARTS, clusters))), key=lambda found: found[0])[1:]


def matching(clusters: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    """Each cluster's class, under the one-to-one matching that gets most nodes right."""
    counts = np.bincount(clusters * size + labels, minlength=size * size).reshape(size, size)
    return optimize.linear_sum_assignment(counts, maximize=True)[1]


def all_old_new(slots: np.ndarray, labels: np.ndarray, old: np.ndarray, classes: int) -> dict[str, float]:
    """Accuracies under one matching. `old` marks the nodes of known classes; an empty group gives NaN."""
    right = matching(slots, labels, classes)[slots] == labels
    groups = {"all": right, "old": right[old], "new": right[~old]}
    return {name: float(group.mean()) if len(group) else math.nan for name, group in groups.items()}
