"""These functions check edge weights, add up those of repeated edges, and scale them for message passing."""

from typing import Any

import numpy as np
from scipy import sparse

from gssl.errors import GsslError

# Weights are heavy-tailed if the largest is this many times their median.
HEAVY_TAIL = 100
# The bounds keep weights, their sums and their reciprocals within float32.
SMALLEST, LARGEST = 1e-25, 1e25
IGNORED_BY_SIMRANK = "SimRank and PageRank ignore the graph's edge weights."


def checked_weights(weights: Any, edges: int) -> np.ndarray | None:
    """Returns a copy of the weights as float64, or None if they are all 1 and so say nothing."""
    if weights is None:
        return None
    try:
        values = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError):
        raise GsslError("Edge weights must be numbers.") from None
    if values.shape != (edges,):
        raise GsslError(f"Edge weights must be one number for each of the {edges} edges, not the shape {values.shape}.")
    if not np.isfinite(values).all():
        raise GsslError("Edge weights hold NaN or infinite values.")
    return None if (values == 1).all() else values


def with_gaps_filled(weights: np.ndarray) -> np.ndarray:
    """Returns the weights with their median in place of NaN and infinity, or with 1 if none is finite."""
    known = np.isfinite(weights)
    return np.where(known, weights, np.median(weights[known]) if known.any() else 1.0)


def magnitudes(weights: np.ndarray) -> np.ndarray:
    """Returns the weights as positive numbers: their magnitudes, with the smallest of the others in place of 0."""
    sizes = np.abs(weights)
    weakest = sizes[sizes > 0].min() if sizes.any() else 1.0
    return np.maximum(sizes, weakest).clip(SMALLEST, LARGEST)


def is_heavy_tailed(weights: np.ndarray) -> bool:
    """Returns whether a few of these positive weights would drown the rest in a weighted mean."""
    return bool(len(weights) and weights.max() > HEAVY_TAIL * np.median(weights))


def scaled_weights(weights: np.ndarray) -> np.ndarray:
    """Scales positive weights to a mean of 1, after log(1 + weight / median) if they are heavy-tailed."""
    values = weights.astype(np.float64)
    if is_heavy_tailed(values):
        values = np.log1p(values / np.median(values))
    return (values / (values.mean() if len(values) else 1)).clip(SMALLEST).astype(np.float32)


def scaled(matrix: sparse.csr_array) -> sparse.csr_array:
    """Returns a matrix of positive weights with `scaled_weights` in their place."""
    return sparse.csr_array((scaled_weights(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)


def undirected(matrix: sparse.csr_array) -> sparse.csr_array:
    """Adds up the two directions of each edge. A symmetric matrix lists undirected edges twice, and stays as it is."""
    return matrix + matrix.T if (matrix != matrix.T).nnz else matrix


def weighted_both_ways(edges: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns `both_ways(edges)` and a weight for each. Weights add up as in `undirected`, and keep their sign."""
    base = int(edges.max(initial=0)) + 1
    forward, backward = edges[0].astype(np.int64) * base + edges[1], edges[1].astype(np.int64) * base + edges[0]
    keys, places = np.unique(np.concatenate([forward, backward]), return_inverse=True)
    along, against = (np.bincount(half, weights, len(keys)) for half in np.split(places, 2))
    ends = np.array(np.divmod(keys, base))
    return ends, along if np.array_equal(along, against) else along + against * (ends[0] != ends[1])
