"""Pairs of nodes at distance exactly two. With hubs they approach n², so they are found in blocks of rows."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import sparse

from gssl.data.graph import Graph

BLOCK_PATHS = 10_000_000
AFFORDABLE_PATHS = 200_000_000
# A node with more than its share of this many pairs keeps a uniform sample of them.
KEPT_PAIRS = 4_000_000
KEPT_PER_NODE = 32


def two_step_paths(graph: Graph) -> np.ndarray:
    return graph.adjacency @ graph.degrees.astype(np.float64)


def affordable_sources(graph: Graph, sources: np.ndarray) -> np.ndarray:
    """All of `sources` or, if too many two-step paths start there, a uniform sample of them."""
    paths = two_step_paths(graph)
    if paths[sources].sum() <= AFFORDABLE_PATHS:
        return sources
    shuffled = np.random.default_rng(0).permutation(sources)
    return shuffled[: max(int(np.searchsorted(np.cumsum(paths[shuffled]), AFFORDABLE_PATHS / 4)), 1)]


def reach_blocks(graph: Graph, sources: np.ndarray) -> Iterator[tuple[np.ndarray, sparse.csr_array, sparse.csr_array]]:
    """Some of `sources`, with Boolean rows of what lies within one step of each, and within two."""
    within_one = sparse.csr_array(graph.adjacency.astype(bool) + sparse.eye_array(graph.node_count, dtype=bool))
    numbers = np.cumsum(two_step_paths(graph)[sources]) // BLOCK_PATHS
    for block in np.split(sources, np.flatnonzero(np.diff(numbers)) + 1):
        near = within_one[block]
        yield block, near, near @ within_one


@lru_cache(maxsize=2)
def two_hop_adjacency(graph: Graph) -> sparse.csr_array:
    return two_hop_rows(graph, np.arange(graph.node_count))


def two_hop_rows(graph: Graph, sources: np.ndarray) -> sparse.csr_array:
    rng, share, blocks = np.random.default_rng(0), max(KEPT_PAIRS // len(sources), KEPT_PER_NODE), []
    for _, near, reached in reach_blocks(graph, sources):
        exactly = reached > near
        counts = np.diff(exactly.indptr)
        exactly.data = rng.random(exactly.nnz, dtype=np.float32) * np.repeat(counts, counts) < share
        exactly.eliminate_zeros()
        blocks.append(exactly.astype(np.float32))
    return sparse.vstack(blocks, format="csr").sorted_indices()
