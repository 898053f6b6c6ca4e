"""What the SimRank page shows."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gssl.analysis import rankings
from gssl.analysis.neighbourhood import Piece, hop_distances, neighbours
from gssl.data.stored import GraphRef
from gssl.jobs.array_job import ArrayJob
from gssl.jobs.job import Watcher
from gssl.runs.run import Run
from gssl.runs.simrank_jobs import SimRankDiagonal, exact_diagonal
from gssl.runs.spec import RunSpec

EXPLAINED_PAIRS, DRAWN_NEIGHBOURS = 8, 14


@dataclass(frozen=True)
class Ranking:
    places: np.ndarray  # in the piece, best first
    scores: np.ndarray


@dataclass(frozen=True)
class Lookalikes:
    piece: Piece  # the node first, then all that any ranking lists
    hops: np.ndarray
    rankings: dict[str, Ranking]
    chance: float  # that another labelled node has its class


class FindLookalikes(ArrayJob[Lookalikes]):
    gives: ClassVar = Lookalikes
    activity: ClassVar[str] = "Finding similar nodes"
    graph: GraphRef
    run: RunSpec | None
    node: int
    decay: float

    def compute(self, report: Watcher) -> Lookalikes:
        graph, embedding = self.graph.open(), Run(self.run).embedding() if self.run else None
        lists = rankings.of_node(
            graph, self.node, self.decay, exact_diagonal(self.graph, self.decay, report), embedding
        )
        listed = {
            kind: (found.nodes[found.nodes >= 0], found.scores[found.nodes >= 0]) for kind, found in lists.items()
        }
        others = np.unique(np.concatenate([nodes for nodes, _ in listed.values()]))
        ranked = {kind: Ranking(1 + np.searchsorted(others, nodes), scores) for kind, (nodes, scores) in listed.items()}
        piece, labels = Piece.of(graph, np.append(self.node, others)), graph.labels
        chance = ((labels == labels[self.node]).sum() - 1) / max((labels >= 0).sum() - 1, 1)
        return Lookalikes(piece, hop_distances(graph, self.node, piece.nodes), ranked, chance)


@dataclass(frozen=True)
class Reasons:
    piece: Piece  # the two nodes, then neighbours of theirs
    sides: np.ndarray  # (2, piece) whether a node is a neighbour of the first, and of the second
    pairs: np.ndarray  # (2, pairs) places in the piece
    terms: np.ndarray  # what each pair adds to the two nodes' score
    complete: bool  # every pair of neighbours was looked at


class ExplainSimilarity(ArrayJob[Reasons]):
    gives: ClassVar = Reasons
    activity: ClassVar[str] = "Comparing the two nodes' neighbours"
    graph: GraphRef
    ends: tuple[int, int]
    decay: float

    def compute(self, report: Watcher) -> Reasons:
        graph, diagonal = self.graph.open(), exact_diagonal(self.graph, self.decay, report)
        pairs, terms, complete = rankings.contributions(graph, *self.ends, self.decay, diagonal, EXPLAINED_PAIRS)
        near = [neighbours(graph, end) for end in self.ends]
        drawn = [
            list(
                dict.fromkeys([*used.tolist(), *np.random.default_rng(0).permutation(side)[:DRAWN_NEIGHBOURS].tolist()])
            )
            for used, side in zip(pairs, near, strict=True)
        ]
        others = np.unique(np.concatenate([side[:DRAWN_NEIGHBOURS] for side in drawn]))
        nodes = np.append(self.ends, others)  # where the two are linked, each stands a second time, as a neighbour
        sides = np.array([np.append([False, False], np.isin(others, side)) for side in near])
        return Reasons(Piece.of(graph, nodes), sides, 2 + np.searchsorted(others, pairs), terms, complete)


class SurveyLookalikes(ArrayJob[rankings.Survey]):
    gives: ClassVar = rankings.Survey
    activity: ClassVar[str] = "Finding similar nodes across the graph"
    graph: GraphRef
    run: RunSpec | None
    decay: float

    def compute(self, report: Watcher) -> rankings.Survey:
        diagonal = SimRankDiagonal(graph=self.graph, decay=self.decay).get(report)
        return rankings.survey(self.graph.open(), self.decay, diagonal, Run(self.run).embedding() if self.run else None)
