"""What the Graph page shows beyond the homophily measures."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from gssl.analysis import neighbourhood, nodes
from gssl.analysis.pairs import shown_nodes, some
from gssl.analysis.panels import Panel
from gssl.data.splits import folds
from gssl.data.stored import GraphRef
from gssl.jobs.array_job import ArrayJob
from gssl.jobs.job import Job, Watcher
from gssl.settings import Record
from gssl.store.entry import Entry
from gssl.views.graph.health import Finding, health


class TwoHopHomophily(ArrayJob[np.ndarray]):
    """Of each node in a uniform sample."""

    gives: ClassVar = np.ndarray
    activity: ClassVar[str] = "Looking two steps out"
    graph: GraphRef

    def compute(self, report: Watcher) -> np.ndarray:
        return nodes.two_hop_homophily(self.graph.open(), shown_nodes(self.graph.nodes))


@dataclass(frozen=True)
class Drawing:
    piece: neighbourhood.Piece
    points: np.ndarray
    edges: int  # between the piece's nodes, drawn or not


class DrawGraph(ArrayJob[Drawing]):
    gives: ClassVar = Drawing
    activity: ClassVar[str] = "Drawing the graph"
    graph: GraphRef
    centre: int | None  # None for the whole graph

    @classmethod
    def around(cls, graph: GraphRef, node: int) -> "DrawGraph":
        return cls(graph=graph, centre=None if graph.nodes <= neighbourhood.DRAWN_WHOLE_UP_TO else node)

    def compute(self, report: Watcher) -> Drawing:
        piece, points = neighbourhood.drawing(self.graph.open(), self.centre)
        drawn = some(piece.edges.shape[1], neighbourhood.DRAWN_EDGES, np.random.default_rng(0))
        return Drawing(replace(piece, edges=piece.edges[:, drawn]), points, piece.edges.shape[1])


class CheckHealth(Job[list[Finding]]):
    activity: ClassVar[str] = "Checking the graph's health"
    graph: GraphRef

    def make(self, entry: Entry, report: Watcher) -> None:
        entry.write_json("health", [finding.model_dump() for finding in health(self.graph.open())])

    def result(self) -> list[Finding]:
        return [Finding(**finding) for finding in self.entry.read_json("health")]


class Signals(Record):
    table: Panel
    noise: Panel
    known: tuple[int, ...]
    nodes: int  # those that were measured
    labelled: int
    classes: int  # those that the accuracies are over: the 50 largest at most, and none of a single node


class ObserveSignals(Job[Signals]):
    """Needs two classes. The known classes are those of the medium difficulty."""

    activity: ClassVar[str] = "Finding which signal carries the classes"
    graph: GraphRef

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.class_signals import Observations
        from gssl.analysis.discovery import ranked_partitions

        graph = self.graph.open()
        observed, known = Observations(graph), ranked_partitions(graph)[2]
        train = next((fold.train for fold in folds(graph, "random-60")), np.zeros(0, np.int64))
        table, noise = observed.panels(known, train[np.isin(graph.labels[train], known)])
        counts = {"nodes": len(observed.nodes), "labelled": int((graph.labels >= 0).sum())}
        entry.write_json(
            "signals", Signals(table=table, noise=noise, known=known, classes=observed.classes, **counts).model_dump()
        )

    def result(self) -> Signals:
        return Signals.model_validate(self.entry.read_json("signals"))
