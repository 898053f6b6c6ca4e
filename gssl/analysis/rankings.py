"""Five answers to "who is like this node?", each as ranked lists for a block of source nodes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gssl.analysis import simrank
from gssl.analysis.neighbourhood import neighbours
from gssl.analysis.pairs import pair_kinds, some
from gssl.data.graph import Graph
from gssl.data.matrices import dense, inverse, unit_rows
from gssl.data.threads import multiplier
from gssl.data.walks import PAGERANK_STEPS, RESTART
from gssl.store.files import Matrix

KINDS = {
    "adjacency": "Neighbours",
    "simrank": "SimRank",
    "pagerank": "PageRank",
    "features": "Features",
    "embedding": "Embedding",
}
LONGEST = 40
MOST_SOURCES, FEWEST_SOURCES = 1000, 16
SOURCES_TIMES_EDGES = 40_000_000  # about a second of sparse products
BLOCK_VALUES = 500_000
# The first bin holds all below 10⁻⁶, zeros included.
SCORE_EDGES = np.append(0, np.logspace(-6, 0, 25))


@dataclass(frozen=True)
class Lists:
    """A row for each source, best first. A list that runs out of positive scores is filled with -1."""

    nodes: np.ndarray
    scores: np.ndarray

    @classmethod
    def best(cls, scores: np.ndarray, sources: np.ndarray, shuffled: bool = True) -> "Lists":
        """Unless ties are `shuffled`, a graph's first few nodes win them all, and their classes sway every share."""
        nodes = np.full((len(sources), LONGEST), -1)
        for row, source in enumerate(sources):
            found = simrank.best_others(scores[row], source, LONGEST, shuffled)
            nodes[row, : len(found)] = found
        return cls(nodes, np.take_along_axis(scores, nodes, axis=1) * (nodes >= 0))


def affordable_count(graph: Graph) -> int:
    """How many nodes' rows of SimRank can be had in about a second."""
    cost = graph.adjacency.nnz + 4 * graph.node_count
    return int(np.clip(SOURCES_TIMES_EDGES // cost, FEWEST_SOURCES, MOST_SOURCES))


def survey_sources(graph: Graph, among: np.ndarray) -> np.ndarray:
    return among[some(len(among), affordable_count(graph), np.random.default_rng(0))]


def blocks(graph: Graph, sources: np.ndarray) -> Iterator[np.ndarray]:
    size = int(np.clip(BLOCK_VALUES // graph.node_count, FEWEST_SOURCES, 64))  # narrower blocks are no quicker
    return (sources[start : start + size] for start in range(0, len(sources), size))


def by_adjacency(graph: Graph, sources: np.ndarray) -> Lists:
    """All neighbours tie, so they come in a random order."""
    nodes, rng = np.full((len(sources), LONGEST), -1), np.random.default_rng(0)
    for row, source in enumerate(sources):
        near = rng.permutation(neighbours(graph, source))[:LONGEST]
        nodes[row, : len(near)] = near
    return Lists(nodes, (nodes >= 0).astype(np.float32))


def pagerank_rows(graph: Graph, sources: np.ndarray) -> np.ndarray:
    """Where a walk that keeps restarting at the source spends its time."""
    times, damped = multiplier(graph.adjacency), ((1 - RESTART) * inverse(graph.degrees)).astype(np.float32)[:, None]
    scores: np.ndarray = np.zeros((graph.node_count, len(sources)), np.float32)
    for _ in range(PAGERANK_STEPS + 1):
        scores = times(np.multiply(scores, damped, out=scores))
        scores[sources, np.arange(len(sources))] += RESTART
    return np.ascontiguousarray(scores.T)


def by_pagerank(graph: Graph, sources: np.ndarray) -> Lists:
    return Lists.best(pagerank_rows(graph, sources), sources)


def by_cosine(unit: Matrix, sources: np.ndarray) -> Lists:
    """`unit` has rows of length 1."""
    return Lists.best(np.ascontiguousarray((unit @ dense(unit[sources]).T).T), sources)


def of_node(
    graph: Graph, node: int, decay: float, diagonal: np.ndarray | None, embedding: Matrix | None
) -> dict[str, Lists]:
    sources = np.array([node])
    scores = simrank.similarity_rows(graph.adjacency, sources, decay, diagonal)
    listed = Lists.best(scores, sources, shuffled=False)  # in the order that `gssl simrank` gives
    return _all_kinds(graph, sources, listed, _unit_representations(graph, embedding))


def _unit_representations(graph: Graph, embedding: Matrix | None) -> dict[str, Matrix]:
    given = {"features": graph.features, "embedding": embedding}
    return {kind: unit_rows(rows) for kind, rows in given.items() if rows is not None}


def _all_kinds(graph: Graph, sources: np.ndarray, by_simrank: Lists, units: dict[str, Matrix]) -> dict[str, Lists]:
    return {
        "adjacency": by_adjacency(graph, sources),
        "simrank": by_simrank,
        "pagerank": by_pagerank(graph, sources),
    } | {kind: by_cosine(unit, sources) for kind, unit in units.items()}


@dataclass(frozen=True)
class Survey:
    """Over a uniform sample of the labelled nodes, or of all nodes where none has a label."""

    sources: int
    population: int
    counts: np.ndarray  # (kinds of pair, bins) SimRank scores of the pairs that hold a source, each pair once
    kinds: np.ndarray  # their names
    shares: np.ndarray  # (kinds, LONGEST) the same-class share of the labelled among the top k; NaN without any
    chance: float


def survey(graph: Graph, decay: float, diagonal: np.ndarray, embedding: Matrix | None) -> Survey:
    labels, units = graph.labels, _unit_representations(graph, embedding)
    population = np.flatnonzero(labels >= 0) if graph.class_count else np.arange(graph.node_count)
    sources, counts = survey_sources(graph, population), np.zeros((3, len(SCORE_EDGES) - 1), np.int64)
    tallies: dict[str, np.ndarray] = {}
    positions = np.arange(graph.node_count)
    no_source = ~np.isin(positions, sources)
    for block in blocks(graph, sources):
        scores = simrank.similarity_rows(graph.adjacency, block, decay, diagonal)
        others = no_source | (positions > block[:, None])
        cells = pair_kinds(labels[block, None], labels) * counts.shape[1] + np.searchsorted(SCORE_EDGES[1:-1], scores)
        counts += np.bincount(cells[others], minlength=counts.size).reshape(counts.shape)
        for kind, lists in _all_kinds(graph, block, Lists.best(scores, block), units).items():
            found = pair_kinds(labels[block, None], np.where(lists.nodes >= 0, labels[lists.nodes], -1))
            tallies[kind] = tallies.get(kind, 0) + np.array([found == 0, found < 2]).sum(axis=1).cumsum(axis=1)
    with np.errstate(invalid="ignore"):
        shares = np.array([same / labelled for same, labelled in tallies.values()])
        chance = counts[0].sum() / counts[:2].sum()
    return Survey(len(sources), len(population), counts, np.array(list(tallies)), shares, float(chance))


def contributions(
    graph: Graph, first: int, second: int, decay: float, diagonal: np.ndarray | None, most: int
) -> tuple[np.ndarray, np.ndarray, bool]:
    """SimRank is a sum over pairs of neighbours: the largest terms' (2, pairs) and values, and whether all were seen.

    Between two hubs only some rows are affordable. Shared neighbours come first, since their terms are the largest.
    """
    if graph.degrees[first] > graph.degrees[second]:
        pairs, values, complete = contributions(graph, second, first, decay, diagonal, most)
        return pairs[::-1], values, complete
    own, other = neighbours(graph, first), neighbours(graph, second)
    rows = own[np.argsort(~np.isin(own, other), kind="stable")][: affordable_count(graph)]
    found = [
        simrank.similarity_rows(graph.adjacency, block, decay, diagonal)[:, other] for block in blocks(graph, rows)
    ]
    terms = np.vstack(found).ravel() * decay / (len(own) * len(other))
    best = simrank.best_others(terms / max(terms.max(), 1e-30), -1, most)
    return np.array([rows[best // len(other)], other[best % len(other)]]), terms[best], len(rows) == len(own)
