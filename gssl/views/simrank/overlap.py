"""These jobs compare nearest neighbours in a run's embedding with those by SimRank, epoch by epoch.

Both are sought among the nodes that the run records, which on a large graph are a sample.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gssl.analysis import simrank
from gssl.analysis.nearest_neighbours import cosine_rows, most_similar, nearest_to_sources
from gssl.analysis.neighbourhood import hop_distances
from gssl.analysis.pairs import subsample
from gssl.data.matrices import unit_rows
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Watcher
from gssl.runs.node_table import NodeTable
from gssl.runs.run import Run
from gssl.runs.simrank_jobs import SimRankDiagonal, diagonal_if_exact
from gssl.runs.spec import RunSpec
from gssl.runs.tracking import Measure, Measurement, TrackingJob
from gssl.store.files import Matrix
from gssl.training.snapshot import GraphSample
from gssl.views.simrank.rankings import MAX_TOP

MEAN_SOURCES = 200


def places(scores: np.ndarray) -> np.ndarray:
    """Returns for each score how many are higher, up to MAX_TOP. Ties share a place, and a score of 0 gets MAX_TOP."""
    rounded = scores.round(6)  # as in `most_similar`
    higher = np.searchsorted(np.sort(-rounded), -rounded)
    return np.where(scores > 0, higher.clip(max=MAX_TOP), MAX_TOP).astype(np.uint8)


def overlap(simrank_places: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """Returns for each k the share of the top k by SimRank that the k `nearest` neighbours fill, pooled over sources.

    `simrank_places` is (sources, nodes), and `nearest` is (sources, MAX_TOP) with -1 where the nodes have run out.
    Any node that ties with SimRank's k-th counts. The share is NaN if all scores are 0.
    """
    of_nearest = np.where(nearest < 0, MAX_TOP, np.take_along_axis(simrank_places, nearest, axis=1))
    counted_from = np.maximum(of_nearest, np.arange(MAX_TOP))
    shared = np.bincount(counted_from.ravel(), minlength=MAX_TOP)[:MAX_TOP].cumsum()
    listed = np.minimum((simrank_places < MAX_TOP).sum(axis=1)[:, None], np.arange(1, MAX_TOP + 1)).sum(axis=0)
    with np.errstate(invalid="ignore"):
        return shared / listed


def _padded(values: np.ndarray) -> np.ndarray:
    return np.pad(values, (0, MAX_TOP - len(values)), constant_values=-1)


@dataclass(frozen=True)
class SimRankLists:
    """How SimRank ranks the recorded nodes from some sources. All nodes are given as indices into `sample.nodes`."""

    sources: np.ndarray
    places: np.ndarray  # (sources, sample nodes)
    top: np.ndarray  # (MAX_TOP,) of the first source, with -1 where the list has run out
    scores: np.ndarray  # (MAX_TOP,) of those
    hops: np.ndarray  # (sample nodes,) from the first source


class ListBySimRank(Job[SimRankLists]):
    """Ranks the recorded nodes from one recorded `node` or, without one, from a uniform sample of nodes."""

    activity: ClassVar[str] = "Finding similar nodes"
    graph: GraphRef
    recorded_by: RunSpec  # not called `run`, which would put the result into the folder of a run in training
    node: int | None
    decay: float

    def compute(self, report: Watcher) -> SimRankLists:
        graph = self.graph.open()
        sample = Run(self.recorded_by).sample()
        diagonal: np.ndarray | None
        if self.node is None:
            count = min(MEAN_SOURCES, simrank.affordable_rows(graph.adjacency))
            sources = sample.shown[subsample(len(sample.shown), count, np.random.default_rng(0))]
            diagonal = SimRankDiagonal(graph=self.graph, decay=self.decay).get(report)
        else:
            sources = np.searchsorted(sample.nodes, [self.node])
            diagonal = diagonal_if_exact(self.graph, self.decay, report)

        blocks = simrank.rows_in_blocks(graph.adjacency, sample.nodes[sources], self.decay, diagonal)
        rows = np.vstack([block[:, sample.nodes] for _, block in blocks])
        rows[np.arange(len(sources)), sources] = 0
        top = _padded(most_similar(rows[0], sources[0], MAX_TOP))
        hops = hop_distances(graph, sample.nodes[sources[0]], sample.nodes)
        return SimRankLists(sources, np.array([places(row) for row in rows]), top, rows[0, top], hops)


class TrackMeanOverlap(TrackingJob):
    """Measures "overlap", (MAX_TOP,), over a uniform sample of nodes, and gives the number of those "sources"."""

    activity: ClassVar[str] = "Comparing the embedding with SimRank"
    decay: float

    def prepare(self, sample: GraphSample, previous: Measurement | None, report: Watcher) -> Measure:
        found = ListBySimRank(graph=self.graph, recorded_by=self.run, node=None, decay=self.decay).get(report)

        def measure(rows: Matrix) -> Measurement:
            nearest = nearest_to_sources(rows, found.sources, MAX_TOP)
            return {"overlap": overlap(found.places, nearest), "sources": np.array(len(found.sources))}

        return measure


class TrackNode(TrackingJob):
    """Follows the nearest neighbours of one recorded node. Each value is (MAX_TOP,).

    The lists "simrank" and "embedding" hold positions in the graph, or -1, and each has its "_scores" and "_hops".
    "ranks" says where the embedding puts the nodes of the SimRank list, from 1, and "places" where SimRank
    puts those of the embedding's list. "overlap" compares the two.
    """

    activity: ClassVar[str] = "Following the node's nearest neighbours"
    node: int
    decay: float

    def prepare(self, sample: GraphSample, previous: Measurement | None, report: Watcher) -> Measure:
        found = ListBySimRank(graph=self.graph, recorded_by=self.run, node=self.node, decay=self.decay).get(report)
        (source,) = found.sources

        def described(name: str, listed: np.ndarray, scores: np.ndarray) -> Measurement:
            positions = np.where(listed < 0, -1, sample.nodes[listed])
            return {name: positions, f"{name}_scores": scores, f"{name}_hops": found.hops[listed]}

        def measure(rows: Matrix) -> Measurement:
            (cosines,) = cosine_rows(unit_rows(rows), found.sources)
            order = most_similar(cosines + 2, source, len(cosines), random_ties=True)  # shifted, to rank every node
            ranks = np.zeros(len(cosines), np.int64)
            ranks[order] = 1 + np.arange(len(order))
            nearest = _padded(order[:MAX_TOP])
            return {
                **described("simrank", found.top, found.scores),
                **described("embedding", nearest, cosines[nearest]),
                "ranks": ranks[found.top],
                "places": found.places[0, nearest],
                "overlap": overlap(found.places, nearest[None]),
            }

        return measure


def typical_node(table: NodeTable, recorded: np.ndarray) -> int:
    """Returns the graph's typical node or, if that is not `recorded`, one of about the same degree that is."""
    if table.typical in recorded:
        return table.typical
    return int(recorded[abs(table.degrees[recorded] - table.degrees[table.typical]).argmin()])
