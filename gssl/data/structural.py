"""Structural features stand in where a graph has no node features."""

import numpy as np
from scipy import sparse

from gssl.data.matrices import one_hot, rows_summing_to_one

# Adjacency rows cost a column per node, which only small graphs can afford.
ADJACENCY_ROWS_UP_TO = 2000


def structural_features(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Returns each node's one-hot log-degree bin, its neighbours' mean of that and, if small, its adjacency row."""
    bins = np.floor(2 * np.log2(1 + np.diff(adjacency.indptr))).astype(np.int64)
    own = one_hot(bins, int(bins.max()) + 1)
    blocks = [own, rows_summing_to_one(adjacency) @ own]
    if adjacency.shape[0] <= ADJACENCY_ROWS_UP_TO:
        blocks.append(adjacency + sparse.eye_array(adjacency.shape[0]))
    return sparse.hstack(blocks, format="csr")
