"""Measures of how much of an embedding a projection keeps, and of how many dimensions the embedding uses."""

import numpy as np
from scipy import special

from gssl.analysis.nearest_neighbours import cosine_distance_blocks
from gssl.data.matrices import column_moments, dense, unit_rows
from gssl.store.files import Matrix

SIZES = (5, 10, 20, 50, 100)  # of the neighbourhoods compared
USUAL_SIZE = 10


def neighbours_preserved(rows: Matrix, points: np.ndarray) -> np.ndarray:
    """Returns each k with the share of a point's k nearest that are also its row's k nearest by cosine, (sizes, 2).

    A row that ties with the k-th nearest counts as one of them.
    """
    from sklearn.neighbors import NearestNeighbors

    sizes = np.array([size for size in SIZES if 2 * size < len(points)] or [1])
    largest = sizes[-1]
    projected_nearest = NearestNeighbors(n_neighbors=largest).fit(points).kneighbors(return_distance=False)
    preserved = np.zeros(len(sizes))
    for block, distances in cosine_distance_blocks(unit_rows(rows.astype(np.float64))):
        smallest = np.sort(np.partition(distances, largest - 1, axis=1)[:, :largest], axis=1)
        of_projected = np.take_along_axis(distances, projected_nearest[block], axis=1)
        preserved += [(of_projected[:, :k] <= smallest[:, [k - 1]] + 1e-12).sum() for k in sizes]
    return np.column_stack([sizes, preserved / (sizes * len(points))])


def distinct_locations(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the distinct locations of points of about unit size, each point's location, and the count at each."""
    return np.unique(points.round(5), axis=0, return_inverse=True, return_counts=True)


def nearest_in_class(points: np.ndarray, labels: np.ndarray) -> float:
    """Returns the share of points whose nearest other point has their class. Coincident points are equally near."""
    from scipy.spatial import KDTree

    locations, location_of, counts = distinct_locations(points)
    class_counts = np.zeros((len(locations), labels.max() + 1))
    np.add.at(class_counts, (location_of, labels), 1)
    _, two_nearest = KDTree(locations).query(locations, k=2)
    coincident = counts[location_of] > 1  # such a point looks at its own location, without itself
    nearest = np.where(coincident, location_of, two_nearest[location_of, 1])
    return float(np.mean((class_counts[nearest, labels] - coincident) / (counts[nearest] - coincident)))


def singular_values(rows: Matrix) -> np.ndarray:
    """Returns the singular values of the centred rows, largest first, from the Gram matrix of the shorter side."""
    count = rows.shape[0]
    mean, _ = column_moments(rows)
    if isinstance(rows, np.ndarray):  # sparse rows stay sparse, and are centred in the Gram matrix
        rows = rows - mean
        mean = np.zeros_like(mean)
    rows = rows.astype(np.float64)
    if rows.shape[1] <= count:
        gram = dense(rows.T @ rows) - count * np.outer(mean, mean)
    else:
        along_mean = rows @ mean
        gram = dense(rows @ rows.T) - along_mean - along_mean[:, None] + mean @ mean
    squares = np.linalg.eigvalsh(gram)[::-1]
    rounding = 1e-12 * max(squares[0], count * (mean @ mean))
    return np.sqrt(np.where(squares > rounding, squares, 0))


def effective_rank(values: np.ndarray) -> float:
    """Returns e to the entropy of the singular values' shares (Roy and Vetterli), or 0 if all rows are equal."""
    if not values.any():
        return 0.0
    return float(np.exp(special.entr(values / values.sum()).sum()))
