"""Stand-in features for graphs that have none."""

import numpy as np
from scipy import sparse

from gssl.data.matrices import one_hot, rows_summing_to_one

# Adjacency rows cost a column per node, which only small graphs can afford.
ADJACENCY_ROWS_UP_TO = 2000


def structural_features(adjacency: sparse.csr_array) -> sparse.csr_array:
    """A node's degree band, its neighbours' mix of bands and, on small graphs, who its neighbours are."""
    bands = np.floor(2 * np.log2(1 + np.diff(adjacency.indptr))).astype(np.int64)
    own = one_hot(bands, int(bands.max()) + 1)
    blocks = [own, rows_summing_to_one(adjacency) @ own]
    if adjacency.shape[0] <= ADJACENCY_ROWS_UP_TO:
        blocks.append(adjacency + sparse.eye_array(adjacency.shape[0]))
    return sparse.hstack(blocks, format="csr")
