"""Two-hop neighbours are the nodes at distance exactly two. With hubs they approach n² pairs, so rows go in blocks."""

from collections.abc import Iterator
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
LISTED_PER_KEPT = 4  # where paths are too many to list, a node with more than this for each kept pair samples them


def two_step_paths(graph: Graph) -> np.ndarray:
    """Returns the number of paths of two steps that start at each node, (nodes,)."""
    return graph.adjacency @ graph.degrees.astype(np.float64)


def affordable_sources(graph: Graph, sources: np.ndarray) -> np.ndarray:
    """Returns all of `sources` or, if too many two-step paths start there, a uniform sample of them."""
    paths = two_step_paths(graph)
    if paths[sources].sum() <= AFFORDABLE_PATHS:
        return sources
    shuffled = np.random.default_rng(0).permutation(sources)
    count = int(np.searchsorted(np.cumsum(paths[shuffled]), AFFORDABLE_PATHS / 4))
    return shuffled[: max(count, 1)]


def _with_self_loops(graph: Graph) -> sparse.csr_array:
    return sparse.csr_array(graph.adjacency.astype(bool) + sparse.eye_array(graph.node_count, dtype=bool))


def _blocks(graph: Graph, sources: np.ndarray) -> list[np.ndarray]:
    """Splits `sources` into runs from which about BLOCK_PATHS paths start."""
    block_of_source = np.cumsum(two_step_paths(graph)[sources]) // BLOCK_PATHS
    return np.split(sources, np.flatnonzero(np.diff(block_of_source)) + 1)


def reach_blocks(graph: Graph, sources: np.ndarray) -> Iterator[tuple[np.ndarray, sparse.csr_array, sparse.csr_array]]:
    """Yields blocks of `sources` with Boolean rows, (block, nodes), of what lies within one hop, and within two."""
    looped = _with_self_loops(graph)
    for block in _blocks(graph, sources):
        within_one = looped[block]
        yield block, within_one, within_one @ looped


def two_hop_classes(graph: Graph, sources: np.ndarray) -> sparse.csr_array:
    """Returns how many two-hop neighbours each source has in each class, (sources, classes)."""
    looped = _with_self_loops(graph)

    def class_counts(block: np.ndarray) -> sparse.csr_array:
        within_one = looped[block]
        up_to_two = sums_by_code(within_one @ looped, graph.labels, graph.class_count)
        return up_to_two - sums_by_code(within_one, graph.labels, graph.class_count)

    return sparse.vstack(in_threads(class_counts, _blocks(graph, sources)), format="csr")


@lru_cache(maxsize=2)
def two_hop_adjacency(graph: Graph) -> sparse.csr_array:
    """Returns the `two_hop_rows` of all nodes, (nodes, nodes)."""
    return two_hop_rows(graph, np.arange(graph.node_count))


def two_hop_rows(graph: Graph, sources: np.ndarray) -> sparse.csr_array:
    """Returns a 1 for each source's two-hop neighbours, (sources, nodes). A source with very many keeps a sample."""
    kept = max(KEPT_PAIRS // len(sources), KEPT_PER_NODE)
    paths = two_step_paths(graph)[sources]
    sampled = (paths > LISTED_PER_KEPT * kept) & (paths.sum() > AFFORDABLE_PATHS)
    blocks = [*_listed_rows(graph, sources[~sampled], kept), *_sampled_rows(graph, sources[sampled], kept)]
    rows = sparse.vstack(blocks, format="csr", dtype=np.float32)
    stacked_order = np.argsort(sampled, kind="stable")
    return rows[np.argsort(stacked_order)].sorted_indices()


def _listed_rows(graph: Graph, sources: np.ndarray, kept: int) -> Iterator[sparse.csr_array]:
    """Lists all of each source's two-hop neighbours, and keeps a uniform sample of about `kept`."""
    rng = np.random.default_rng(0)
    for _, within_one, within_two in reach_blocks(graph, sources):
        rows = within_two > within_one
        counts = np.diff(rows.indptr)
        rows.data = rng.random(rows.nnz, dtype=np.float32) * np.repeat(counts, counts) < kept
        rows.eliminate_zeros()
        yield rows


def _sampled_rows(graph: Graph, sources: np.ndarray, kept: int) -> Iterator[sparse.csr_array]:
    """Keeps the ends of `kept` paths drawn uniformly from each source, which favours ends that many paths lead to."""
    rng = np.random.default_rng(0)
    adjacency = graph.adjacency
    for block in row_blocks(len(sources)):
        one_hop = adjacency[sources[block]]
        # The block's paths are numbered edge by edge, so a random number picks both steps.
        first_path = np.append(0, np.cumsum(graph.degrees[one_hop.indices], dtype=np.int64))
        bounds = first_path[one_hop.indptr][:, None]
        paths = rng.integers(bounds[:-1], bounds[1:], (one_hop.shape[0], kept)).ravel()
        first_edges = np.searchsorted(first_path, paths, side="right") - 1
        middles = one_hop.indices[first_edges]
        ends = adjacency.indices[adjacency.indptr[middles] + paths - first_path[first_edges]]
        rows = np.repeat(np.arange(one_hop.shape[0], dtype=np.int32), kept)
        not_back = ends != sources[block][rows]
        yield sparse.csr_array((not_back, (rows, ends)), shape=one_hop.shape) > one_hop
