"""Commands, pages and training share these cached SimRank jobs."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gssl.analysis import simrank
from gssl.analysis.nearest_neighbours import most_similar
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Progress, Watcher
from gssl.settings import Setting

DECAY = Setting(
    name="decay",
    kind="number",
    default=simrank.DEFAULT_DECAY,
    minimum=0.01,
    maximum=simrank.MAX_DECAY,
    help="How much similarity counts one step further out. Higher values look further.",
)
TOP = Setting(name="top", kind="integer", default=10, minimum=1, help="How many similar nodes to list.")


class SimRankDiagonal(Job[np.ndarray]):
    """Finds SimRank's diagonal correction for all nodes: exactly on a small graph, and by sampling on a large one."""

    activity: ClassVar[str] = "Computing SimRank for all pairs"
    graph: GraphRef
    decay: float

    def compute(self, report: Watcher) -> np.ndarray:
        adjacency = self.graph.open().adjacency
        if self.graph.nodes > simrank.EXACT_UP_TO:
            return simrank.sampled_diagonal(adjacency, self.decay, importance=np.ones(self.graph.nodes))
        return simrank.exact_diagonal(
            adjacency, self.decay, lambda done: report(Progress(message=self.activity, fraction=done))
        )


def diagonal_if_exact(graph: GraphRef, decay: float, report: Watcher) -> np.ndarray | None:
    """Returns the exact diagonal correction, or None on a large graph, where a query estimates what it needs."""
    if graph.nodes > simrank.EXACT_UP_TO:
        return None
    return SimRankDiagonal(graph=graph, decay=decay).get(report)


@dataclass(frozen=True)
class ScoredNodes:
    """The nodes most similar to one node, best first, with their scores and their distances from it."""

    nodes: np.ndarray
    scores: np.ndarray
    hops: np.ndarray


class SimilarNodes(Job[ScoredNodes]):
    """Lists one node's `top` other nodes by SimRank."""

    activity: ClassVar[str] = "Finding similar nodes"
    graph: GraphRef
    node: int
    decay: float
    top: int

    def compute(self, report: Watcher) -> ScoredNodes:
        from gssl.analysis.neighbourhood import hop_distances

        graph = self.graph.open()
        diagonal = diagonal_if_exact(self.graph, self.decay, report)
        (scores,) = simrank.simrank_rows(graph.adjacency, np.array([self.node]), self.decay, diagonal)
        best = most_similar(scores, self.node, self.top)
        return ScoredNodes(best, scores[best], hop_distances(graph, self.node, best))
