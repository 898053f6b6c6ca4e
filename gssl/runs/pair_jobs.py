"""What the Similarity page shows."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from gssl.analysis import pairs
from gssl.analysis.relations import Related, simrank_pairs, two_hop_pairs
from gssl.analysis.simrank import DEFAULT_DECAY
from gssl.data.stored import GraphRef
from gssl.runs.array_job import ArrayJob
from gssl.runs.job import Watcher
from gssl.runs.representation import RepresentationJob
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


@dataclass(frozen=True)
class Measured:
    related: Related
    kinds: np.ndarray  # of each pair
    cosines: np.ndarray  # (centring, pairs)


@dataclass(frozen=True)
class PairCosines:
    relations: dict[str, Measured]
    classes: np.ndarray  # (centring, shown classes, shown classes) mean cosines among the shown nodes


class MeasurePairs(RepresentationJob[PairCosines]):
    gives: ClassVar = PairCosines
    activity: ClassVar[str] = "Measuring pairs"

    def compute(self, report: Watcher) -> PairCosines:
        (backdrop, rows), items = self.sampled(report), self.graph.open().items
        sample, count = backdrop.sample, items.node_count
        related = {
            "linked": Related(sample.nodes[sample.linked], 0 if self.graph.graphs else self.graph.edges, count),
            **RelatedPairs(graph=self.graph).get(report),
            "random": Related(sample.nodes[sample.random], count * (count - 1) // 2, count),
        }
        recorded = {name: _among(found, sample.nodes) for name, found in related.items()}
        every = np.searchsorted(sample.nodes, np.hstack([found.pairs for found in recorded.values()]))
        ends = np.cumsum([found.pairs.shape[1] for found in recorded.values()])[:-1]
        cosines = np.split(pairs.both_cosines(rows, every).astype(np.float32), ends, axis=1)
        measured = {
            name: Measured(found, pairs.pair_kinds(*items.labels[found.pairs]), values)
            for (name, found), values in zip(recorded.items(), cosines, strict=True)
        }
        classes = pairs.shown_classes(backdrop.labels, self.graph.classes)
        places = pairs.class_places(backdrop.labels, classes)
        return PairCosines(measured, pairs.class_cosines(rows[sample.shown], places, len(classes)))


def _among(related: Related, nodes: np.ndarray) -> Related:
    """A run recorded by other code may lack some of the ends."""
    return replace(related, pairs=related.pairs[:, np.isin(related.pairs, nodes).all(axis=0)])
