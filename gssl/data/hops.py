"""Pairs of nodes at distance exactly two. With hubs they approach n², so they are found in blocks of rows."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from scipy import sparse

from gssl.data.graph import Graph
from gssl.data.matrices import row_blocks, sums_by_code
from gssl.data.threads import in_threads

BLOCK_PATHS = 10_000_000
AFFORDABLE_PATHS = 200_000_000
# A node with more than its share of this many pairs keeps a uniform sample of them.
KEPT_PAIRS = 4_000_000
KEPT_PER_NODE = 32
LISTED_PER_KEPT = 4  # where paths are too many to list, a node with more than this for each kept pair draws them

Reach = tuple[np.ndarray, sparse.csr_array, sparse.csr_array]


def two_step_paths(graph: Graph) -> np.ndarray:
    return graph.adjacency @ graph.degrees.astype(np.float64)


def affordable_sources(graph: Graph, sources: np.ndarray) -> np.ndarray:
    """All of `sources` or, if too many two-step paths start there, a uniform sample of them."""
    paths = two_step_paths(graph)
    if paths[sources].sum() <= AFFORDABLE_PATHS:
        return sources
    shuffled = np.random.default_rng(0).permutation(sources)
    return shuffled[: max(int(np.searchsorted(np.cumsum(paths[shuffled]), AFFORDABLE_PATHS / 4)), 1)]


def _reaches(graph: Graph, sources: np.ndarray) -> tuple[Callable[[np.ndarray], Reach], list[np.ndarray]]:
    """How to get a block's reach, and the blocks."""
    within_one = sparse.csr_array(graph.adjacency.astype(bool) + sparse.eye_array(graph.node_count, dtype=bool))
    numbers = np.cumsum(two_step_paths(graph)[sources]) // BLOCK_PATHS

    def reach(block: np.ndarray) -> Reach:
        near = within_one[block]
        return block, near, near @ within_one

    return reach, np.split(sources, np.flatnonzero(np.diff(numbers)) + 1)


def reach_blocks(graph: Graph, sources: np.ndarray) -> Iterator[Reach]:
    """Some of `sources`, with Boolean rows of what lies within one step of each, and within two."""
    return map(*_reaches(graph, sources))


def two_hop_classes(graph: Graph, sources: np.ndarray) -> sparse.csr_array:
    """(sources, classes): how many nodes of each class lie exactly two steps away."""
    reach, blocks = _reaches(graph, sources)

    def counted(block: np.ndarray) -> sparse.csr_array:
        near, reached = (sums_by_code(rows, graph.labels, graph.class_count) for rows in reach(block)[1:])
        return reached - near

    return sparse.vstack(in_threads(counted, blocks), format="csr")


@lru_cache(maxsize=2)
def two_hop_adjacency(graph: Graph) -> sparse.csr_array:
    return two_hop_rows(graph, np.arange(graph.node_count))


def two_hop_rows(graph: Graph, sources: np.ndarray) -> sparse.csr_array:
    share, paths = max(KEPT_PAIRS // len(sources), KEPT_PER_NODE), two_step_paths(graph)[sources]
    drawn = (paths > LISTED_PER_KEPT * share) & (paths.sum() > AFFORDABLE_PATHS)
    blocks = [*_listed_rows(graph, sources[~drawn], share), *_drawn_rows(graph, sources[drawn], share)]
    rows = sparse.vstack(blocks, format="csr", dtype=np.float32)
    return rows[np.argsort(np.argsort(drawn, kind="stable"))].sorted_indices()


def _listed_rows(graph: Graph, sources: np.ndarray, share: int) -> Iterator[sparse.csr_array]:
    rng = np.random.default_rng(0)
    for _, near, reached in reach_blocks(graph, sources):
        exactly = reached > near
        counts = np.diff(exactly.indptr)
        exactly.data = rng.random(exactly.nnz, dtype=np.float32) * np.repeat(counts, counts) < share
        exactly.eliminate_zeros()
        yield exactly


def _drawn_rows(graph: Graph, sources: np.ndarray, share: int) -> Iterator[sparse.csr_array]:
    """The ends of `share` paths drawn uniformly from each source, which favours ends that many paths lead to."""
    rng, adjacency = np.random.default_rng(0), graph.adjacency
    for block in row_blocks(len(sources)):
        near = adjacency[sources[block]]
        before = np.append(0, np.cumsum(graph.degrees[near.indices], dtype=np.int64))  # paths through earlier edges
        bounds = before[near.indptr][:, None]
        paths = rng.integers(bounds[:-1], bounds[1:], (near.shape[0], share)).ravel()
        first_steps = np.searchsorted(before, paths, side="right") - 1
        ends = adjacency.indices[adjacency.indptr[near.indices[first_steps]] + paths - before[first_steps]]
        rows = np.repeat(np.arange(near.shape[0], dtype=np.int32), share)
        yield sparse.csr_array((ends != sources[block][rows], (rows, ends)), shape=near.shape) > near
