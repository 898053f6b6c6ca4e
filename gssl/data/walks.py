"""SimRank and personalised PageRank for all nodes in time linear in the edges, by keeping each row's largest entries.

Every term is positive, so pruning can only lower a score. docs/measures.md has the measured error.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse

from gssl.data.matrices import rows_summing_to_one
from gssl.data.threads import in_threads

RESTART, PAGERANK_STEPS = 0.15, 40
# Entries that a row keeps beyond those wanted, after a step and halfway through one of SimRank's.
SPARE, SPARE_HALFWAY = 32, 96
SETTLED = 0.01  # a step that adds less than this share to the scores between distinct nodes is the last
BLOCK_PRODUCTS = 1_000_000


def largest_per_row(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """Of a matrix of positive float32. Ties go to the lower column."""
    lengths = np.diff(matrix.indptr)
    # Positive floats sort like their bits, so one integer holds both an entry and its rank.
    keys = (~matrix.data.view(np.uint32)).astype(np.uint64)
    keys <<= 32
    keys |= matrix.indices.astype(np.uint32)
    long = np.flatnonzero(lengths > count)
    for start, end in zip(matrix.indptr[long].tolist(), matrix.indptr[long + 1].tolist(), strict=True):
        keys[start:end].partition(count - 1)
    kept = np.minimum(lengths, count)
    starts = np.append(0, np.cumsum(kept)).astype(matrix.indptr.dtype)
    keys = keys[np.arange(starts[-1]) + np.repeat(matrix.indptr[:-1] - starts[:-1], kept)]
    values = (~(keys >> 32).astype(np.uint32)).view(np.float32)
    return sparse.csr_array((values, keys.astype(np.int32), starts), shape=matrix.shape)


def _pruned_product(left: sparse.csr_array, right: sparse.csr_array, count: int) -> sparse.csr_array:
    """`right` has at most about `count` entries a row, which bounds a block's size."""
    numbers = left.indptr[:-1] // max(BLOCK_PRODUCTS // count, 1)
    cuts = [0, *(np.flatnonzero(np.diff(numbers)) + 1), left.shape[0]]
    blocks = in_threads(lambda ends: largest_per_row(left[ends[0] : ends[1]] @ right, count), pairwise(cuts))
    return sparse.vstack(blocks, format="csr")


def _settled(
    step: Callable[[sparse.csr_array], sparse.csr_array], start: sparse.csr_array, count: int
) -> sparse.csr_array:
    scores, total = start, 0.0
    for _ in range(PAGERANK_STEPS):
        scores = step(scores)
        before, total = total, scores.data.sum(dtype=np.float64) - scores.diagonal().sum(dtype=np.float64)
        if total - before <= SETTLED * total:
            break
    return largest_per_row(scores, count).sorted_indices()


def pruned_simrank(adjacency: sparse.csr_array, decay: float, count: int) -> sparse.csr_array:
    """Each row's `count` largest, itself included, from S ← c P S Pᵀ with the diagonal reset to 1."""
    walk, own = rows_summing_to_one(adjacency), sparse.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")
    # A hub hands a score on only to its neighbours of lowest degree, for which it counts most.
    backward, decayed = largest_per_row(sparse.csr_array(walk.T), count + SPARE_HALFWAY), np.float32(decay) * walk

    def step(scores: sparse.csr_array) -> sparse.csr_array:
        halfway = _pruned_product(scores, backward, count + SPARE_HALFWAY)
        return _pruned_product(decayed, halfway, count + SPARE).maximum(own)

    return _settled(step, own, count)


def pruned_pagerank(adjacency: sparse.csr_array, count: int) -> sparse.csr_array:
    """Each row's `count` largest, from Π ← a I + (1 - a) P Π."""
    damped = np.float32(1 - RESTART) * rows_summing_to_one(adjacency)
    restarts = np.float32(RESTART) * sparse.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")
    return _settled(lambda scores: _pruned_product(damped, scores, count + SPARE_HALFWAY) + restarts, restarts, count)
