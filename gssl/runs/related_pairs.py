"""The job that samples a graph's two-hop and SimRank pairs. Every run records the embeddings of their nodes."""

from typing import ClassVar

from gssl.analysis import pairs
from gssl.analysis.related_pairs import PairSample, simrank_pairs, two_hop_pairs
from gssl.analysis.simrank import DEFAULT_DECAY
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Watcher
from gssl.runs.simrank_jobs import SimRankDiagonal

PAIRS_OF_LARGE_GRAPHS = 1000  # their nodes add to every snapshot of every run


class RelatedPairs(Job[dict[str, PairSample]]):
    """Samples the pairs of the relations "two-hop" and "simrank". A collection of graphs has neither."""

    activity: ClassVar[str] = "Finding two-hop and SimRank pairs"
    graph: GraphRef

    def compute(self, report: Watcher) -> dict[str, PairSample]:
        if self.graph.graphs:
            return {}
        graph = self.graph.open()
        diagonal = SimRankDiagonal(graph=self.graph, decay=DEFAULT_DECAY).get(report)
        most = pairs.PAIRS if graph.node_count <= pairs.WHOLE_UP_TO else PAIRS_OF_LARGE_GRAPHS
        return {"two-hop": two_hop_pairs(graph, most), "simrank": simrank_pairs(graph, diagonal, most)}
