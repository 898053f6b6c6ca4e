"""All-pairs iterations on sparse rows that keep only their largest entries, in time linear in the edges.

SimRank and PageRank use them on large graphs. Every term of both is positive, so pruning can only lower a score.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse

from gssl.data.threads import in_threads

PRUNED_ABOVE = 10_000  # nodes
MOST_STEPS = 40
CONVERGED = 0.01  # a step that adds less than this share to the scores between distinct nodes is the last
BLOCK_PRODUCTS = 1_000_000


def largest_per_row(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """Returns a positive float32 matrix with only the `count` largest entries of each row; lower columns win ties."""
    # Positive floats sort like their bits, so one integer holds an entry's inverted value and then its column.
    keys = (~matrix.data.view(np.uint32)).astype(np.uint64)
    keys <<= 32
    keys |= matrix.indices.astype(np.uint32)

    lengths = np.diff(matrix.indptr)
    long_rows = np.flatnonzero(lengths > count)
    for start, end in zip(matrix.indptr[long_rows].tolist(), matrix.indptr[long_rows + 1].tolist(), strict=True):
        keys[start:end].partition(count - 1)

    kept = np.minimum(lengths, count)
    starts = np.append(0, np.cumsum(kept)).astype(matrix.indptr.dtype)
    keys = keys[np.arange(starts[-1]) + np.repeat(matrix.indptr[:-1] - starts[:-1], kept)]
    values = (~(keys >> 32).astype(np.uint32)).view(np.float32)
    return sparse.csr_array((values, keys.astype(np.int32), starts), shape=matrix.shape)


def pruned_product(left: sparse.csr_array, right: sparse.csr_array, count: int) -> sparse.csr_array:
    """Returns the `count` largest entries of each row of `left @ right`.

    `right` should have at most about `count` entries a row, which bounds the memory of a block of rows.
    """

    def block_product(bounds: tuple[int, int]) -> sparse.csr_array:
        start, end = bounds
        return largest_per_row(left[start:end] @ right, count)

    block_of_row = left.indptr[:-1] // max(BLOCK_PRODUCTS // count, 1)
    cuts = [0, *(np.flatnonzero(np.diff(block_of_row)) + 1), left.shape[0]]
    return sparse.vstack(in_threads(block_product, pairwise(cuts)), format="csr")


def iterate(
    step: Callable[[sparse.csr_array], sparse.csr_array], scores: sparse.csr_array, count: int
) -> sparse.csr_array:
    """Applies `step` until the scores stop growing, and returns the `count` largest of each row."""
    previous = 0.0
    for _ in range(MOST_STEPS):
        scores = step(scores)
        total = scores.data.sum(dtype=np.float64) - scores.diagonal().sum(dtype=np.float64)
        if total - previous <= CONVERGED * total:
            break
        previous = total
    return largest_per_row(scores, count).sorted_indices()
