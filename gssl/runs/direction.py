"""Tells which way a run follows the edges of a directed graph, which can move its score by several points."""

from collections.abc import Mapping
from typing import ClassVar

from gssl.data.graph import simple_adjacency
from gssl.data.stored import GraphRef
from gssl.jobs.job import Getter, Job, Watcher
from gssl.methods import registry
from gssl.methods.card import Card
from gssl.settings import Value

SENTENCES = {
    "to-sources": "The graph is directed: a node aggregates from those that link to it, as in PyG (to-sources).",
    "to-targets": "The graph is directed: a node aggregates from those that it links to (to-targets).",
    "both": "The graph is directed, and the method treats it as undirected (both).",
    "each": "The graph is directed, and the method has signals for each direction and for both.",
    "unstated": "The graph is directed, and the method has no direction setting, so its own code decides.",
}


class IsDirected(Job[bool]):
    """Tells whether any edge of a graph lacks its reverse."""

    activity: ClassVar[str] = "Reading the edges"
    graph: GraphRef

    def compute(self, report: Watcher) -> bool:
        graph = self.graph.open()
        return simple_adjacency(graph.edges, graph.node_count).nnz != graph.adjacency.nnz


def direction_used(card: Card, settings: Mapping[str, Value], graph: GraphRef, get: Getter) -> str:
    """Returns a key of `SENTENCES`, or nothing if the graph is undirected or the embedding was trained elsewhere."""
    if card.name == registry.ADDED or not get(IsDirected(graph=graph)):
        return ""
    chosen = "each" if card.mixes else str(settings.get("edge_direction", settings.get("direction")))
    if chosen in SENTENCES:
        return chosen
    return "both" if card.name in registry.built_in() else "unstated"
