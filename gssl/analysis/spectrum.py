"""Where a node sits in the graph, as its entries in the smoothest eigenvectors."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from gssl.data.matrices import inverse, one_hot, scale_columns, scale_rows


def smoothing(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Â = D^-½ (A + I) D^-½."""
    looped = sparse.csr_array(adjacency + sparse.eye_array(adjacency.shape[0], dtype=np.float32))
    scale = looped.sum(axis=1) ** -0.5
    return scale_columns(scale_rows(looped, scale), scale)


def structure_code(adjacency: sparse.csr_array, size: int) -> np.ndarray:
    """Rows of length √size from the leading eigenvectors of Â; fewer columns where the graph has no room for them.

    The eigenvalue 1 recurs once per component and would only say which one a node is in, so it is moved to -1.
    """
    count, component = csgraph.connected_components(adjacency)
    size = min(size, adjacency.shape[0] - count - 1)
    if size < 1:
        return np.zeros((adjacency.shape[0], 0), np.float32)
    degrees, matrix = np.diff(adjacency.indptr) + 1.0, smoothing(adjacency).astype(np.float64)
    trivial = scale_rows(one_hot(component, count), np.sqrt(degrees / np.bincount(component, degrees)[component]))
    across = sparse.csr_array(trivial.T)
    deflated = linalg.LinearOperator(
        matrix.shape, lambda v: matrix @ v - 2 * (trivial @ (across @ v)), dtype=np.float64
    )
    vectors = linalg.eigsh(deflated, size, which="LA", tol=1e-4, rng=0)[1]
    return (vectors * np.sqrt(size) * inverse(np.maximum(np.linalg.norm(vectors, axis=1), 1e-3))[:, None]).astype(
        np.float32
    )
