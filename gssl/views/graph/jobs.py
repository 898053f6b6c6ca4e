"""These jobs compute what the Graph page shows."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from gssl.analysis import neighbourhood, nodes
from gssl.analysis.homophily import Statistics
from gssl.analysis.pairs import shown_nodes, subsample
from gssl.analysis.panels import Panel
from gssl.data.splits import load_splits
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Watcher
from gssl.runs.graph_jobs import GraphStatistics
from gssl.settings import Record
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
        return Drawing(replace(subgraph, edges=subgraph.edges[:, drawn]), points, subgraph.edges.shape[1])


class CheckHealth(Job[list[HealthCheck]]):
    activity: ClassVar[str] = "Checking the graph's health"
    graph: GraphRef

    def compute(self, report: Watcher) -> list[HealthCheck]:
        return health(self.graph.open())


class Signals(Record):
    """These results say how well each class signal, such as the neighbours' classes, tells the classes apart."""

    table: Panel  # each signal's balanced accuracy and geometry excess
    noise: Panel  # the fused signal's accuracy at each level of label noise
    known: tuple[int, ...]  # the classes whose training nodes count as labelled
    nodes: int  # those that were measured
    labelled: int
    classes: int  # those that the accuracies are over: the 50 largest at most, and none of a single node


class MeasureSignals(Job[Signals]):
    """Measures the class signals of a graph with at least two classes, at category discovery's medium difficulty."""

    activity: ClassVar[str] = "Finding which signal carries the classes"
    graph: GraphRef

    def compute(self, report: Watcher) -> Signals:
        from gssl.analysis.class_signals import ClassSignals
        from gssl.analysis.discovery import ranked_partitions

        graph = self.graph.open()
        observed = ClassSignals(graph)
        known = ranked_partitions(graph)[2]
        splits = load_splits(graph, "random-60")
        train = splits[0].train if splits else np.zeros(0, np.int64)
        table, noise = observed.panels(known, train[np.isin(graph.labels[train], known)])
        return Signals(
            table=table,
            noise=noise,
            known=known,
            nodes=len(observed.nodes),
            labelled=int((graph.labels >= 0).sum()),
            classes=observed.classes,
        )
