"""These jobs measure kNN homophily: the share of a node's nearest neighbours by cosine that are in its class."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gssl.analysis.nearest_neighbours import nearest_to_sources
from gssl.analysis.pairs import SAME_CLASS, UNKNOWN_CLASS, pair_kinds, subsample
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Watcher
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.tracking import Measure, Measurement, TrackingJob
from gssl.store.files import Matrix
from gssl.training.snapshot import GraphSample

USUAL_K = 10
MAX_K = 40
SOURCES = 1000


def knn_homophily(rows: Matrix, labels: np.ndarray) -> np.ndarray:
    """Returns the edge homophily of the rows' kNN graph for each k up to MAX_K, or NaN without a labelled edge.

    It is measured on the edges from up to SOURCES labelled rows, which are the same for every embedding.
    """
    labelled = np.flatnonzero(labels >= 0)
    sources = labelled[subsample(len(labelled), SOURCES, np.random.default_rng(0))]
    nearest = nearest_to_sources(rows, sources, MAX_K)
    kinds = pair_kinds(labels[sources, None], np.where(nearest < 0, -1, labels[nearest]))
    with np.errstate(invalid="ignore"):
        return (kinds == SAME_CLASS).sum(axis=0).cumsum() / (kinds != UNKNOWN_CLASS).sum(axis=0).cumsum()


class TrackHomophily(TrackingJob):
    """Measures "homophily", (MAX_K,), among the shown nodes."""

    activity: ClassVar[str] = "Measuring kNN homophily"

    def prepare(self, sample: GraphSample, previous: Measurement | None, report: Watcher) -> Measure:
        return lambda rows: {"homophily": knn_homophily(rows[sample.shown], sample.labels)}


@dataclass(frozen=True)
class ReferenceHomophily:
    """What an embedding's kNN homophily is compared with. A value that is not defined is NaN."""

    graph: float  # the edge homophily of the real graph
    raw: float  # the kNN homophily of the raw features at USUAL_K


class MeasureReferences(Job[ReferenceHomophily]):
    activity: ClassVar[str] = "Measuring kNN homophily"
    lane: ClassVar[str] = TrackingJob.lane
    graph: GraphRef

    def compute(self, report: Watcher) -> ReferenceHomophily:
        sample, rows = EmbeddingRef(self.graph).shown_rows(report)
        items = self.graph.open().items
        kinds = pair_kinds(*items.labels[items.undirected_edges])
        with np.errstate(invalid="ignore"):
            edge_homophily = (kinds == SAME_CLASS).sum() / (kinds != UNKNOWN_CLASS).sum()
        return ReferenceHomophily(edge_homophily, knn_homophily(rows, sample.labels)[USUAL_K - 1])
