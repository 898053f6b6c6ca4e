"""Tells which way a run follows directed edges and whether it uses their weights. Both can move its score."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from gssl.data.graph import simple_adjacency
from gssl.data.stored import GraphRef
from gssl.jobs.job import Getter, Job, Watcher
from gssl.methods import registry
from gssl.methods.card import Card
from gssl.settings import Value

DIRECTIONS = {
    "to-sources": "The graph is directed: a node aggregates from those that link to it, as in PyG (to-sources).",
    "to-targets": "The graph is directed: a node aggregates from those that it links to (to-targets).",
    "both": "The graph is directed, and the method treats it as undirected (both).",
    "each": "The graph is directed, and the method has signals for each direction and for both.",
    "unstated": "The graph is directed, and the method has no direction setting, so its own code decides.",
}
WEIGHTS = {
    "used": "The run uses the graph's edge weights.",
    "ignored": "The run ignores the graph's edge weights.",
    "unstated": "The graph has edge weights, and the method does not say whether it uses them.",
}


class IsDirected(Job[bool]):
    """Tells whether any edge of a graph lacks its reverse."""

    activity: ClassVar[str] = "Reading the edges"
    graph: GraphRef

    def compute(self, report: Watcher) -> bool:
        graph = self.graph.open()
        return simple_adjacency(graph.edges, graph.node_count).nnz != graph.adjacency.nnz


def direction_used(card: Card, settings: Mapping[str, Value], graph: GraphRef, get: Getter) -> str:
    """Returns a key of `DIRECTIONS`, or nothing if the graph is undirected or the embedding was trained elsewhere."""
    if card.name == registry.ADDED or not get(IsDirected(graph=graph)):
        return ""
    chosen = "each" if card.mixes else str(settings.get("edge_direction", settings.get("direction")))
    if chosen in DIRECTIONS:
        return chosen
    return "both" if card.name in registry.built_in() else "unstated"


def weights_used(ignores: bool | Mapping[str, Value] | None, settings: Mapping[str, Value]) -> str:
    """Returns a key of `WEIGHTS` for a method's `ignores_edge_weights` under these settings."""
    if ignores is None:
        return "unstated"
    is_ignoring = ignores if isinstance(ignores, bool) else ignores.items() <= settings.items()
    return "ignored" if is_ignoring else "used"


def weights_note(runs: Iterable[tuple[str, str, str]]) -> str:
    """Says which runs did not use their graph's weights. Each is a title, a graph's name and a key of `WEIGHTS`."""
    runs, sentences = list(runs), []
    for graph in dict.fromkeys(graph for _, graph, use in runs if use):
        parts = [
            f"{wording} {', '.join(titles)}"
            for kind, wording in (("ignored", "ignored by"), ("unstated", "perhaps ignored by"))
            if (titles := dict.fromkeys(title for title, *rest in runs if rest == [graph, kind]))
        ]
        sentences.append(f"Edge weights on {graph}: {'; '.join(parts) or 'used'}.")
    return " ".join(sentences)
