"""SimRank queries, cached."""

from dataclasses import asdict, dataclass

import numpy as np

from gssl.analysis import simrank
from gssl.data.stored import GraphRef
from gssl.runs.job import Job, Progress, Watcher
from gssl.settings import Setting
from gssl.store.entry import Entry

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
    graph: GraphRef
    decay: float

    @property
    def activity(self) -> str:
        return "Computing SimRank for all pairs"

    def make(self, entry: Entry, report: Watcher) -> None:
        adjacency = self.graph.open().adjacency
        if self.graph.nodes <= simrank.EXACT_UP_TO:
            diagonal = simrank.exact_diagonal(
                adjacency, self.decay, lambda done: report(Progress(message=self.activity, fraction=done))
            )
        else:  # for all rows at once, so every node matters alike
            diagonal = simrank.sampled_diagonal(adjacency, self.decay, np.ones(self.graph.nodes))
        entry.write_arrays("simrank", {"diagonal": diagonal})

    def result(self) -> np.ndarray:
        return self.entry.read_arrays("simrank")["diagonal"]


@dataclass(frozen=True)
class Similar:
    """The nodes most like one node, best first."""

    nodes: np.ndarray
    scores: np.ndarray
    hops: np.ndarray


class SimilarNodes(Job[Similar]):
    graph: GraphRef
    node: int
    decay: float
    top: int

    @property
    def activity(self) -> str:
        return "Finding similar nodes"

    @property
    def exact(self) -> bool:
        return self.graph.nodes <= simrank.EXACT_UP_TO

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.neighbourhood import hop_distances

        graph = self.graph.open()
        diagonal = SimRankDiagonal(graph=self.graph, decay=self.decay).get(report) if self.exact else None
        scores = simrank.similarity_row(graph.adjacency, self.node, self.decay, diagonal)
        best = simrank.best_others(scores, self.node, self.top)
        entry.write_arrays("similar", asdict(Similar(best, scores[best], hop_distances(graph, self.node, best))))

    def result(self) -> Similar:
        return Similar(**self.entry.read_arrays("similar"))
