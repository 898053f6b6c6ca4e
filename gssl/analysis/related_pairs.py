"""Samples of node pairs that are related other than by an edge: two hops apart, or similar by SimRank."""

from dataclasses import dataclass

import numpy as np

from gssl.analysis import simrank
from gssl.analysis.nearest_neighbours import most_similar
from gssl.analysis.pairs import subsample
from gssl.data.graph import Graph
from gssl.data.hops import affordable_sources, reach_blocks

SIMRANK_TOP = 10


@dataclass(frozen=True)
class PairSample:
    """A sample of related pairs of nodes."""

    pairs: np.ndarray  # (2, pairs) positions in the graph; no pair comes twice, in either order
    total: int  # how many pairs these were drawn from
    sources: int  # how many nodes those were sought from: all, or a uniform sample


def two_hop_pairs(graph: Graph, most: int) -> PairSample:
    """Returns the pairs at distance exactly two, or a uniform sample of `most` of them."""
    rng = np.random.default_rng(0)
    sources = affordable_sources(graph, np.arange(graph.node_count))
    samples, block_totals = [], []
    for block, within_one, within_two in reach_blocks(graph, sources):
        rows, targets = (within_two > within_one).nonzero()
        ascending = np.flatnonzero(block[rows] < targets)  # each pair once
        picked = ascending[rng.permutation(subsample(len(ascending), most, rng))]
        samples.append(np.array([block[rows[picked]], targets[picked]]))
        block_totals.append(len(ascending))
    # Each block gives as many pairs as one uniform draw over all blocks would take from it.
    total = sum(block_totals)
    counts = rng.multivariate_hypergeometric(block_totals, min(most, total))
    pairs = np.hstack([sample[:, :count] for sample, count in zip(samples, counts, strict=True)])
    return PairSample(pairs, total, len(sources))


def simrank_pairs(graph: Graph, diagonal: np.ndarray, most: int) -> PairSample:
    """Returns up to `most` pairs, which join each node of a uniform sample to its top nodes by SimRank."""
    count = min(simrank.affordable_rows(graph.adjacency), most // SIMRANK_TOP)
    sources = subsample(graph.node_count, count, np.random.default_rng(0))
    found: list[tuple[int, int]] = []
    for block, rows in simrank.rows_in_blocks(graph.adjacency, sources, simrank.DEFAULT_DECAY, diagonal):
        for source, scores in zip(block.tolist(), rows, strict=True):
            found += [(source, other) for other in most_similar(scores, source, SIMRANK_TOP).tolist()]
    pairs = np.array(found, np.int64).reshape(-1, 2).T
    pairs = np.unique(np.sort(pairs, axis=0), axis=1)  # two nodes may each list the other
    return PairSample(pairs, pairs.shape[1], len(sources))
