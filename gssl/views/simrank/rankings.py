"""Five ways to rank the nodes most similar to a source node, and how often each finds the source's class."""

from dataclasses import dataclass

import numpy as np

from gssl.analysis import simrank
from gssl.analysis.nearest_neighbours import cosine_rows, most_similar
from gssl.analysis.neighbourhood import neighbours
from gssl.analysis.pagerank import pagerank_rows
from gssl.analysis.pairs import pair_kinds, subsample
from gssl.data.graph import Graph
from gssl.data.matrices import unit_rows
from gssl.data.random_walk import RandomWalk
from gssl.store.files import Matrix

MEASURES = {
    "adjacency": "Neighbours",
    "simrank": "SimRank",
    "pagerank": "PageRank",
    "features": "Features",
    "embedding": "Embedding",
}
MAX_TOP = 40
SAME_CLASS, DIFFERENT_CLASS, UNKNOWN_CLASS = range(3)  # as `pair_kinds` numbers them
SCORE_EDGES = np.append(0, np.logspace(-6, 0, 25))  # the first bin holds all below 10⁻⁶, zeros included


@dataclass(frozen=True)
class Ranking:
    """One source's most similar nodes, best first: at most MAX_TOP, and only those with a positive score."""

    nodes: np.ndarray
    scores: np.ndarray


class Ranker:
    """Ranks nodes by every measure that the graph and the optional embedding, (nodes, dimensions), allow."""

    def __init__(self, graph: Graph, embedding: Matrix | None) -> None:
        self.graph = graph
        self.walk = RandomWalk(graph.adjacency)
        representations = {"features": graph.features, "embedding": embedding}
        self.unit = {name: unit_rows(rows) for name, rows in representations.items() if rows is not None}

    def rank(
        self, sources: np.ndarray, simrank_scores: np.ndarray, random_simrank_ties: bool
    ) -> dict[str, list[Ranking]]:
        """Returns each measure's ranking for each source, given the sources' SimRank, (sources, nodes).

        Ties are broken at random. Otherwise a graph's first few nodes win them all, and their classes sway every share.
        """
        rankings = {
            "adjacency": self._by_adjacency(sources),
            "simrank": _by_score(simrank_scores, sources, random_simrank_ties),
            "pagerank": _by_score(np.ascontiguousarray(pagerank_rows(self.walk, sources)), sources),
        }
        for name, unit in self.unit.items():
            rankings[name] = _by_score(cosine_rows(unit, sources), sources)
        return rankings

    def _by_adjacency(self, sources: np.ndarray) -> list[Ranking]:
        rng = np.random.default_rng(0)
        lists = [rng.permutation(neighbours(self.graph, source))[:MAX_TOP] for source in sources]
        return [Ranking(nodes, np.ones(len(nodes), np.float32)) for nodes in lists]


def _by_score(rows: np.ndarray, sources: np.ndarray, random_ties: bool = True) -> list[Ranking]:
    rankings = []
    for source, scores in zip(sources, rows, strict=True):
        nodes = most_similar(scores, source, MAX_TOP, random_ties)
        rankings.append(Ranking(nodes, scores[nodes]))
    return rankings


def rank_one(
    graph: Graph, node: int, decay: float, diagonal: np.ndarray | None, embedding: Matrix | None
) -> dict[str, Ranking]:
    """Returns one node's ranking by each measure. SimRank's has the order that `gssl simrank` gives."""
    sources = np.array([node])
    scores = simrank.simrank_rows(graph.adjacency, sources, decay, diagonal)
    rankings = Ranker(graph, embedding).rank(sources, scores, random_simrank_ties=False)
    return {measure: ranking for measure, (ranking,) in rankings.items()}


@dataclass(frozen=True)
class Survey:
    """The measures compared over a uniform sample of the labelled nodes, or of all nodes where none has a label."""

    sources: int  # the size of the sample
    population: int
    counts: np.ndarray  # (kinds of pair, bins) SimRank scores of the pairs that hold a source, each pair once
    kinds: np.ndarray  # (measures,) keys of MEASURES
    shares: np.ndarray  # (measures, MAX_TOP) the same-class share of the labelled among the top k; NaN without any
    chance: float  # the same-class share of all labelled pairs

    @property
    def has_labelled_pairs(self) -> bool:
        return bool(self.counts[:UNKNOWN_CLASS].any())


def survey(graph: Graph, decay: float, diagonal: np.ndarray, embedding: Matrix | None) -> Survey:
    """Ranks nodes from as many sources as take about a second, and pools how often they share the source's class."""
    labels = graph.labels
    nodes = np.arange(graph.node_count)
    population = nodes[labels >= 0] if graph.class_count else nodes
    sources = population[subsample(len(population), simrank.affordable_rows(graph.adjacency), np.random.default_rng(0))]
    not_a_source = ~np.isin(nodes, sources)

    ranker = Ranker(graph, embedding)
    counts = np.zeros((3, len(SCORE_EDGES) - 1), np.int64)
    by_rank: dict[str, np.ndarray] = {}
    for block, scores in simrank.rows_in_blocks(graph.adjacency, sources, decay, diagonal):
        counted_once = not_a_source | (nodes > block[:, None])
        cells = pair_kinds(labels[block, None], labels) * counts.shape[1] + np.searchsorted(SCORE_EDGES[1:-1], scores)
        counts += np.bincount(cells[counted_once], minlength=counts.size).reshape(counts.shape)
        for measure, rankings in ranker.rank(block, scores, random_simrank_ties=True).items():
            by_rank[measure] = by_rank.get(measure, 0) + _matches_by_rank(rankings, labels[block], labels)

    with np.errstate(invalid="ignore"):
        shares = np.array([same.cumsum() / labelled.cumsum() for same, labelled in by_rank.values()])
        chance = counts[SAME_CLASS].sum() / counts[:UNKNOWN_CLASS].sum()
    return Survey(len(sources), len(population), counts, np.array(list(by_rank)), shares, float(chance))


def _matches_by_rank(rankings: list[Ranking], source_labels: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Counts at each rank the nodes in their source's class, and the labelled ones, (2, MAX_TOP)."""
    ranked_labels = np.full((len(rankings), MAX_TOP), -1)
    for row, ranking in enumerate(rankings):
        ranked_labels[row, : len(ranking.nodes)] = labels[ranking.nodes]
    kinds = pair_kinds(source_labels[:, None], ranked_labels)
    return np.array([kinds == SAME_CLASS, kinds != UNKNOWN_CLASS]).sum(axis=1)


def contributions(
    graph: Graph, first: int, second: int, decay: float, diagonal: np.ndarray | None, most: int
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Finds the `most` largest terms of two nodes' SimRank, which is a sum over pairs of their neighbours.

    Returns those pairs, (2, pairs), their terms, and whether every pair was examined, which two hubs do not allow.
    """
    if graph.degrees[first] > graph.degrees[second]:  # the node of lower degree needs fewer rows
        pairs, terms, complete = contributions(graph, second, first, decay, diagonal, most)
        return pairs[::-1], terms, complete
    own, other = neighbours(graph, first), neighbours(graph, second)
    shared_first = own[np.argsort(~np.isin(own, other), kind="stable")]  # shared neighbours have the largest terms
    examined = shared_first[: simrank.affordable_rows(graph.adjacency)]
    blocks = [rows[:, other] for _, rows in simrank.rows_in_blocks(graph.adjacency, examined, decay, diagonal)]
    terms = np.vstack(blocks).ravel() * decay / (len(own) * len(other))
    largest = most_similar(terms / max(terms.max(), 1e-30), node=-1, count=most)
    rows, columns = np.divmod(largest, len(other))
    return np.array([examined[rows], other[columns]]), terms[largest], len(examined) == len(own)
