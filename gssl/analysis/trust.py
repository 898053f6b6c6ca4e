"""How much of an embedding a picture keeps, and how many dimensions the embedding really uses."""

import numpy as np
from scipy import special

from gssl.data.matrices import column_moments, dense
from gssl.store.files import Matrix

SIZES = (5, 10, 20, 50, 100)
USUAL_SIZE = 10


def neighbours_preserved(true: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(sizes, 2): k, and the share of each node's k nearest in `true` that are also its k nearest among `points`."""
    from sklearn.neighbors import NearestNeighbors

    seen = NearestNeighbors(n_neighbors=true.shape[1]).fit(points).kneighbors(return_distance=False)
    offsets = len(points) * np.arange(len(points))[:, None]
    sizes = [size for size in SIZES if 2 * size < len(points)] or [1]
    return np.array([(k, np.isin(true[:, :k] + offsets, seen[:, :k] + offsets, kind="sort").mean()) for k in sizes])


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
