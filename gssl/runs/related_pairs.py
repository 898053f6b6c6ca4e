"""Pairs of nodes that are related without being linked. Every run records the embeddings of their ends."""

from typing import ClassVar

from gssl.analysis import pairs
from gssl.analysis.relations import Related, simrank_pairs, two_hop_pairs
from gssl.analysis.simrank import DEFAULT_DECAY
from gssl.data.stored import GraphRef
from gssl.jobs.array_job import ArrayJob
from gssl.jobs.job import Watcher
from gssl.runs.simrank_jobs import SimRankDiagonal

PAIRS_OF_LARGE_GRAPHS = 1000  # their ends add to every frame of every run


class RelatedPairs(ArrayJob[dict[str, Related]]):
    gives: ClassVar = dict[str, Related]
    activity: ClassVar[str] = "Finding two-hop and SimRank pairs"
    graph: GraphRef

    def compute(self, report: Watcher) -> dict[str, Related]:
        if self.graph.graphs:  # nothing relates the graphs of a collection
            return {}
        graph, diagonal = self.graph.open(), SimRankDiagonal(graph=self.graph, decay=DEFAULT_DECAY).get(report)
        most = pairs.PAIRS if graph.node_count <= pairs.WHOLE_UP_TO else PAIRS_OF_LARGE_GRAPHS
        return {"two-hop": two_hop_pairs(graph, most), "simrank": simrank_pairs(graph, diagonal, most)}
