"""Pairs that are related without being linked: two steps apart, or alike by SimRank."""

from dataclasses import dataclass

import numpy as np

from gssl.analysis import rankings, simrank
from gssl.analysis.pairs import some
from gssl.data.graph import Graph
from gssl.data.hops import affordable_sources, reach_blocks

SIMRANK_TOP = 10


@dataclass(frozen=True)
class Related:
    pairs: np.ndarray  # (2, pairs) positions in the graph; no pair comes twice, in either order
    total: int  # the pairs that these were drawn from
    sources: int  # the nodes that those were sought from: all, or a uniform sample


def two_hop_pairs(graph: Graph, most: int) -> Related:
    """A uniform sample of the pairs at distance exactly two, or all of them."""
    rng, sources = np.random.default_rng(0), affordable_sources(graph, np.arange(graph.node_count))
    candidates, sizes = [], []
    for block, near, reached in reach_blocks(graph, sources):
        rows, second = (reached > near).nonzero()
        once = np.flatnonzero(block[rows] < second)
        picked = once[rng.permutation(some(len(once), most, rng))]
        candidates.append(np.array([block[rows[picked]], second[picked]]))
        sizes.append(len(once))
    shares = rng.multivariate_hypergeometric(sizes, min(most, sum(sizes)))
    pairs = np.hstack([found[:, :share] for found, share in zip(candidates, shares, strict=True)])
    return Related(pairs, sum(sizes), len(sources))


def simrank_pairs(graph: Graph, diagonal: np.ndarray, most: int) -> Related:
    """Each node of a uniform sample, with each of its top SimRank nodes."""
    count = min(rankings.affordable_count(graph), most // SIMRANK_TOP)
    sources, found = some(graph.node_count, count, np.random.default_rng(0)), []
    for block in rankings.blocks(graph, sources):
        scores = simrank.similarity_rows(graph.adjacency, block, simrank.DEFAULT_DECAY, diagonal)
        found.append(rankings.Lists.best(scores, block, shuffled=False).nodes[:, :SIMRANK_TOP])
    pairs = np.array([np.repeat(sources, SIMRANK_TOP), np.vstack(found).ravel()])
    pairs = np.unique(np.sort(pairs[:, pairs[1] >= 0], axis=0), axis=1)  # two nodes may each list the other
    return Related(pairs, pairs.shape[1], len(sources))
