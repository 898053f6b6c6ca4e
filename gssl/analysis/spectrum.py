"""The eigenvectors of the normalised adjacency matrix give each node a positional encoding."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from gssl.data.matrices import inverse, one_hot, scale_columns, scale_rows


def normalised_adjacency(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Returns the normalised adjacency matrix Â = D^-½ (A + I) D^-½."""
    looped = sparse.csr_array(adjacency + sparse.eye_array(adjacency.shape[0], dtype=np.float32))
    scale = looped.sum(axis=1) ** -0.5
    return scale_columns(scale_rows(looped, scale), scale)


def spectral_encoding(adjacency: sparse.csr_array, size: int) -> np.ndarray:
    """Returns the leading eigenvectors of Â as (nodes, size), with rows of length √size.

    The eigenvalue 1 is skipped: it recurs once per component, and would only say which one a node is in. A graph with
    too few other eigenvectors gives fewer columns.
    """
    component_count, component = csgraph.connected_components(adjacency)
    size = min(size, adjacency.shape[0] - component_count - 1)
    if size < 1:
        return np.zeros((adjacency.shape[0], 0), np.float32)

    # Each component's eigenvector q of eigenvalue 1 is proportional to √degree. Subtracting 2qqᵀ moves it to -1.
    degrees = adjacency.sum(axis=1, dtype=np.float64) + 1
    volumes = np.bincount(component, degrees)
    q = scale_rows(one_hot(component, component_count), np.sqrt(degrees / volumes[component]))
    q_transposed = sparse.csr_array(q.T)
    matrix = normalised_adjacency(adjacency).astype(np.float64)
    deflated = linalg.LinearOperator(
        matrix.shape, lambda v: matrix @ v - 2 * (q @ (q_transposed @ v)), dtype=np.float64
    )

    _, vectors = linalg.eigsh(deflated, size, which="LA", tol=1e-4, rng=0)
    lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1e-3)
    return (vectors * np.sqrt(size) * inverse(lengths)[:, None]).astype(np.float32)
