"""These jobs compute what the Graph page shows."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gssl.analysis import neighbourhood, nodes
from gssl.analysis.homophily import Statistics
from gssl.analysis.pairs import shown_nodes, subsample
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Watcher
from gssl.runs.graph_jobs import GraphStatistics
from gssl.views.graph.health import HealthCheck, health

SHOWN_CLASSES = 30


class ShownStatistics(Job[Statistics]):
    """Computes a graph's statistics with only the largest classes in the matrices, so that a page reads them fast."""

    activity: ClassVar[str] = "Measuring homophily"
    graph: GraphRef

    def compute(self, report: Watcher) -> Statistics:
        return GraphStatistics(graph=self.graph).get(report).of_largest_classes(SHOWN_CLASSES)


class TwoHopHomophily(Job[np.ndarray]):
    """Computes the local two-hop homophily of each node in a uniform sample."""

    activity: ClassVar[str] = "Measuring two-hop homophily"
    graph: GraphRef

    def compute(self, report: Watcher) -> np.ndarray:
        return nodes.two_hop_homophily(self.graph.open(), shown_nodes(self.graph.nodes))


class Strengths(Job[np.ndarray]):
    """Adds up the weights of each node's edges."""

    activity: ClassVar[str] = "Adding up the edge weights"
    graph: GraphRef

    def compute(self, report: Watcher) -> np.ndarray:
        return self.graph.open().strengths


@dataclass(frozen=True)
class Drawing:
    subgraph: neighbourhood.InducedSubgraph  # with the edges that are drawn
    points: np.ndarray  # (nodes, 2)
    edges: int  # between the subgraph's nodes, drawn or not


class DrawGraph(Job[Drawing]):
    """Lays out a small graph whole, or the neighbourhood of one node of a large one."""

    activity: ClassVar[str] = "Drawing the graph"
    graph: GraphRef
    centre: int | None  # None for the whole graph

    @classmethod
    def around(cls, graph: GraphRef, node: int) -> "DrawGraph":
        return cls(graph=graph, centre=None if graph.nodes <= neighbourhood.DRAWN_WHOLE_UP_TO else node)

    def compute(self, report: Watcher) -> Drawing:
        subgraph, points = neighbourhood.spring_drawing(self.graph.open(), self.centre)
        drawn = subsample(subgraph.edges.shape[1], neighbourhood.DRAWN_EDGES, np.random.default_rng(0))
        return Drawing(subgraph.with_edges(drawn), points, subgraph.edges.shape[1])


class CheckHealth(Job[list[HealthCheck]]):
    activity: ClassVar[str] = "Checking the graph's health"
    graph: GraphRef

    def compute(self, report: Watcher) -> list[HealthCheck]:
        return health(self.graph.open())
