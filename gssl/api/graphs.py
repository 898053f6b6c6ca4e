"""These functions load a graph and measure it."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from gssl.analysis.homophily import MEASURES, Spread
from gssl.api.display import Report, Reported
from gssl.api.progress import watching
from gssl.data import stored
from gssl.data.graph import Graph
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.job import Job, Watcher
from gssl.runs.graph_jobs import GraphStatistics
from gssl.runs.loading import find_graph
from gssl.runs.simrank_jobs import DECAY, TOP, SimilarNodes

if TYPE_CHECKING:
    from pandas import DataFrame
    from torch_geometric.data import Data

GraphLike: TypeAlias = "str | Graph | Data"


def reference(graph: GraphLike, progress: Watcher) -> GraphRef:
    """Returns the stored graph that a name, a `Graph` or a PyG `Data` stands for."""
    if isinstance(graph, str):
        return find_graph(graph, partial(Job.get, watch=progress))
    if isinstance(graph, Graph):
        return stored.store(graph)
    pyg = sys.modules.get("torch_geometric.data")  # a Data can exist only if PyG is imported already
    if pyg and isinstance(graph, pyg.Data):
        return stored.store(Graph.from_pyg(graph))
    hint = "See Graph.from_networkx and Graph.from_pandas."
    if pyg and isinstance(graph, pyg.Dataset):
        hint = "Give one of its graphs, such as dataset[0]."
    raise GsslError(f"Expected a name, a gssl.Graph or a PyG Data, not {type(graph).__name__}. {hint}")


def load(name: str, *, progress: Watcher | None = None) -> Graph:
    """Returns the graph with a name such as `"cora"` or `"words:homophily=0.1"`, and downloads it if need be."""
    with watching(progress) as watch:
        return reference(name, watch).open()


class Statistics(dict[str, Any], Reported):
    """A graph's statistics, as the dictionary that `gssl stats --json` prints."""

    def to_pandas(self) -> "DataFrame":
        """Returns a row for each homophily measure, with its value, its chance value and any note.

        A weighted graph also has the columns `weighted` and `weighted_chance`.
        """
        from pandas import DataFrame

        columns = {"value": self["homophily"], "chance": self["chance"]}
        if weighted := self["weighted"]:
            columns |= {"weighted": weighted["homophily"], "weighted_chance": weighted["chance"]}
        frame = DataFrame(columns, index=list(MEASURES), dtype=float).rename_axis("measure")
        return frame.assign(note=[self["notes"].get(name, "") for name in MEASURES])

    def report(self) -> Report:
        def number(values: dict[str, float | None], name: str) -> str:
            return "" if name not in values else "undefined" if values[name] is None else f"{values[name]:7.4f}"

        weighted = self["weighted"]
        columns = [part[key] for part in filter(None, (self, weighted)) for key in ("homophily", "chance")]
        header = ["  Value", " Chance", "Weighted", " Chance"][: len(columns)]
        rows = [
            (title, *(number(values, name) for values in columns), self["notes"].get(name, ""))
            for name, (title, *_) in MEASURES.items()
        ]
        counts = "{name}: {nodes:,} nodes, {edges:,} edges, {features:,} features, {classes} classes".format(**self)
        notes = [
            "Edges count as undirected, without self-loops or repeats. Chance is what edges that ignore labels give."
        ]
        if weighted:
            notes += [
                f"Weighted measures count each edge by its weight: {Spread(**weighted['weight'])}.",
                f"A node's strength is the sum of its edges' weights: {Spread(**weighted['strength'])}.",
            ]
        if self["altered_files"]:
            notes.append(f"These files differ from the published ones: {', '.join(self['altered_files'])}.")
        return Report(["Measure", *header, ""], rows, [counts], notes)


def stats(graph: GraphLike, *, progress: Watcher | None = None) -> Statistics:
    """Returns a graph's counts, every homophily measure with its chance value, and the compatibility matrix."""
    with watching(progress) as watch:
        ref = reference(graph, watch)
        measured = GraphStatistics(graph=ref).get(watch).as_dict()
    return Statistics(name=ref.name, **measured, graphs=ref.graphs or 1, altered_files=list(ref.altered))


def simrank(
    graph: GraphLike, node: object, top: int = 10, decay: float = 0.6, *, progress: Watcher | None = None
) -> list[dict[str, Any]]:
    """Returns the `top` nodes with the highest SimRank to the node with this id, best first.

    Each is a dictionary of `node`, `score`, `hops` and `class`. Nodes that score 0 are left out.
    SimRank ignores edge weights.
    """
    top, decay = int(TOP.parse(top)), float(DECAY.parse(decay))
    with watching(progress) as watch:
        ref = reference(graph, watch)
        opened = ref.open()
        similar = SimilarNodes(graph=ref, node=opened.position(node), decay=decay, top=top).get(watch)
    return [
        {
            "node": str(opened.node_ids[other]),
            "score": round(float(score), 6),
            "hops": int(hops),
            "class": opened.class_of(other),
        }
        for other, score, hops in zip(similar.nodes, similar.scores, similar.hops, strict=True)
    ]
