"""These jobs compute the SimRank page's views."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gssl.analysis.neighbourhood import InducedSubgraph, hop_distances, neighbours
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Watcher
from gssl.runs.node_table import NodeTable
from gssl.runs.run import Run
from gssl.runs.simrank_jobs import SimRankDiagonal, diagonal_if_exact
from gssl.runs.spec import RunSpec
from gssl.runs.tracking import Measurement
from gssl.store.files import Matrix
from gssl.views.simrank.rankings import Survey, contributions, rank_one, survey

EXPLAINED_PAIRS = 8
DRAWN_NEIGHBOURS = 14  # of each of the two nodes


def _final_embedding(run: RunSpec | None) -> Matrix | None:
    return Run(run).embedding() if run else None


@dataclass(frozen=True)
class SubgraphRanking:
    """A ranking whose nodes are given by their positions in a subgraph, best first."""

    places: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True)
class NodeRankings:
    """One node's most similar nodes by each measure."""

    subgraph: InducedSubgraph  # the node first, then all that any ranking lists
    hops: np.ndarray  # each one's distance from the node
    rankings: dict[str, SubgraphRanking]
    chance: float  # that another labelled node has the node's class

    def top(self, measure: str, count: int) -> np.ndarray:
        """Returns the positions in the subgraph of the `count` best nodes by this measure."""
        return self.rankings[measure].places[:count]

    def with_list(self, measure: str, measurement: Measurement, table: NodeTable) -> "NodeRankings":
        """Returns a copy with a measure's list from a measurement of `TrackNode`. Its nodes come without edges."""
        listed = measurement[measure] >= 0
        nodes = np.append(self.subgraph.nodes, measurement[measure][listed])
        ranking = SubgraphRanking(np.arange(len(self.hops), len(nodes)), measurement[f"{measure}_scores"][listed])
        return NodeRankings(
            InducedSubgraph(nodes, table.ids[nodes], table.labels[nodes], self.subgraph.edges, self.subgraph.weights),
            np.append(self.hops, measurement[f"{measure}_hops"][listed]),
            self.rankings | {measure: ranking},
            self.chance,
        )


class RankNodes(Job[NodeRankings]):
    """Ranks the nodes most similar to one node, by the run's final embedding too if there is a run."""

    activity: ClassVar[str] = "Finding similar nodes"
    graph: GraphRef
    run: RunSpec | None
    node: int
    decay: float

    def compute(self, report: Watcher) -> NodeRankings:
        graph = self.graph.open()
        diagonal = diagonal_if_exact(self.graph, self.decay, report)
        rankings = rank_one(graph, self.node, self.decay, diagonal, _final_embedding(self.run))

        others = np.unique(np.concatenate([ranking.nodes for ranking in rankings.values()]))
        nodes = np.append(self.node, others)
        renumbered = {
            measure: SubgraphRanking(1 + np.searchsorted(others, ranking.nodes), ranking.scores)
            for measure, ranking in rankings.items()
        }
        others_in_class = (graph.labels == graph.labels[self.node]).sum() - 1
        others_labelled = (graph.labels >= 0).sum() - 1
        chance = others_in_class / max(others_labelled, 1)
        return NodeRankings(
            InducedSubgraph.of(graph, nodes), hop_distances(graph, self.node, nodes), renumbered, chance
        )


@dataclass(frozen=True)
class Explanation:
    """The pairs of neighbours that add most to two nodes' SimRank."""

    subgraph: InducedSubgraph  # the two nodes, then some of their neighbours
    is_neighbour: np.ndarray  # (2, subgraph nodes) of the first node, and of the second
    pairs: np.ndarray  # (2, pairs) positions in the subgraph
    terms: np.ndarray  # (pairs,) what each adds to the score
    complete: bool  # whether every pair of neighbours was examined


class ExplainSimilarity(Job[Explanation]):
    """Breaks the SimRank of the two `nodes` down into pairs of their neighbours."""

    activity: ClassVar[str] = "Comparing the two nodes' neighbours"
    graph: GraphRef
    nodes: tuple[int, int]
    decay: float

    def compute(self, report: Watcher) -> Explanation:
        graph = self.graph.open()
        diagonal = diagonal_if_exact(self.graph, self.decay, report)
        pairs, terms, complete = contributions(graph, *self.nodes, self.decay, diagonal, EXPLAINED_PAIRS)

        neighbourhoods = [neighbours(graph, node) for node in self.nodes]
        drawn = np.union1d(*map(_drawn_neighbours, neighbourhoods, pairs))
        subgraph = InducedSubgraph.of(graph, np.append(self.nodes, drawn))  # linked nodes appear again, as neighbours
        is_neighbour = np.array([np.append([False, False], np.isin(drawn, nodes)) for nodes in neighbourhoods])
        return Explanation(subgraph, is_neighbour, 2 + np.searchsorted(drawn, pairs), terms, complete)


def _drawn_neighbours(neighbourhood: np.ndarray, contributing: np.ndarray) -> list[int]:
    """Returns the contributing neighbours, filled up with a random few of the others."""
    at_random = np.random.default_rng(0).permutation(neighbourhood)[:DRAWN_NEIGHBOURS]
    distinct = dict.fromkeys([*contributing.tolist(), *at_random.tolist()])
    return list(distinct)[:DRAWN_NEIGHBOURS]


class SurveyRankings(Job[Survey]):
    """Compares the measures over the whole graph."""

    activity: ClassVar[str] = "Finding similar nodes across the graph"
    graph: GraphRef
    run: RunSpec | None
    decay: float

    def compute(self, report: Watcher) -> Survey:
        diagonal = SimRankDiagonal(graph=self.graph, decay=self.decay).get(report)
        return survey(self.graph.open(), self.decay, diagonal, _final_embedding(self.run))
