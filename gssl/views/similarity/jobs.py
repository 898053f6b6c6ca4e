"""What the Similarity page shows."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from gssl.analysis import pairs
from gssl.analysis.relations import Related
from gssl.jobs.job import Watcher
from gssl.runs.related_pairs import RelatedPairs
from gssl.runs.representation import RepresentationJob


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
