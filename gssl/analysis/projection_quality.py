"""How much of an embedding a picture keeps, and how many dimensions the embedding really uses."""

import numpy as np
from scipy import special

from gssl.data.matrices import column_moments, dense, unit_rows
from gssl.store.files import Matrix

SIZES = (5, 10, 20, 50, 100)
USUAL_SIZE = 10
BLOCK_ROWS = 512


def neighbours_preserved(rows: Matrix, points: np.ndarray) -> np.ndarray:
    """(sizes, 2): k, and the share of each point's k nearest that are among its row's k nearest by cosine.

    A row that ties with the k-th nearest is among them.
    """
    from sklearn.neighbors import NearestNeighbors

    sizes = np.array([size for size in SIZES if 2 * size < len(points)] or [1])
    seen = NearestNeighbors(n_neighbors=sizes[-1]).fit(points).kneighbors(return_distance=False)
    unit, kept = unit_rows(rows.astype(np.float64)), np.zeros(len(sizes))
    for start in range(0, len(points), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        apart = 1 - np.ascontiguousarray((unit @ dense(unit[block]).T).T)
        np.fill_diagonal(apart[:, start:], np.inf)
        nearest = np.sort(np.partition(apart, sizes[-1] - 1, axis=1)[:, : sizes[-1]], axis=1)
        drawn = np.take_along_axis(apart, seen[block], axis=1)
        kept += [(drawn[:, :k] <= nearest[:, [k - 1]] + 1e-12).sum() for k in sizes]
    return np.column_stack([sizes, kept / (sizes * len(points))])


def distinct_places(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For points of about unit size: the places, each point's place, and the number of points at each."""
    return np.unique(points.round(5), axis=0, return_inverse=True, return_counts=True)


def nearest_in_class(points: np.ndarray, labels: np.ndarray) -> float:
    """The share of points whose nearest other point has their class. Points at one place count as equally near."""
    from scipy.spatial import KDTree

    places, at, crowds = distinct_places(points)
    members = np.zeros((len(places), labels.max() + 1))
    np.add.at(members, (at, labels), 1)
    shared = crowds[at] > 1
    nearest = np.where(shared, at, KDTree(places).query(places, k=2)[1][at, 1])
    return float(np.mean((members[nearest, labels] - shared) / (crowds[nearest] - shared)))


def singular_values(rows: Matrix) -> np.ndarray:
    """Of the centred rows, largest first, from the Gram matrix of the shorter side."""
    count, mean = rows.shape[0], column_moments(rows)[0]
    if isinstance(rows, np.ndarray):
        rows, mean = rows - mean, 0 * mean
    rows = rows.astype(np.float64)
    if rows.shape[1] <= count:
        gram = dense(rows.T @ rows) - count * np.outer(mean, mean)
    else:
        along = rows @ mean
        gram = dense(rows @ rows.T) - along - along[:, None] + mean @ mean
    squares = np.linalg.eigvalsh(gram)[::-1]
    return np.sqrt(squares * (squares > 1e-12 * max(squares[0], count * (mean @ mean))))


def effective_rank(values: np.ndarray) -> float:
    """Roy and Vetterli's: e to the entropy of the singular values' shares. 0 if all rows are one."""
    return float(np.exp(special.entr(values / values.sum()).sum())) if values.any() else 0.0
