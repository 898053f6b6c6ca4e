"""These functions load a graph and measure it."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from gssl.data import stored
from gssl.data.graph import Graph
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.job import Job, Watcher, unwatched
from gssl.runs.graph_jobs import GraphStatistics
from gssl.runs.loading import find_graph
from gssl.runs.simrank_jobs import DECAY, TOP, SimilarNodes

if TYPE_CHECKING:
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


def load(name: str, *, progress: Watcher = unwatched) -> Graph:
    """Returns the graph with a name such as `"cora"` or `"words:homophily=0.1"`, and downloads it if need be."""
    return reference(name, progress).open()


def stats(graph: GraphLike, *, progress: Watcher = unwatched) -> dict[str, Any]:
    """Returns a graph's counts, every homophily measure with its chance value, and the compatibility matrix."""
    ref = reference(graph, progress)
    return (
        {"name": ref.name}
        | GraphStatistics(graph=ref).get(progress).as_dict()
        | {"graphs": ref.graphs or 1, "altered_files": list(ref.altered)}
    )


def simrank(
    graph: GraphLike, node: object, top: int = 10, decay: float = 0.6, *, progress: Watcher = unwatched
) -> list[dict[str, Any]]:
    """Returns the `top` nodes with the highest SimRank to the node with this id, best first.

    Each is a dictionary of `node`, `score`, `hops` and `class`. Nodes that score 0 are left out.
    """
    top, decay = int(TOP.parse(top)), float(DECAY.parse(decay))
    ref = reference(graph, progress)
    opened = ref.open()
    similar = SimilarNodes(graph=ref, node=opened.position(node), decay=decay, top=top).get(progress)
    return [
        {
            "node": str(opened.node_ids[other]),
            "score": round(float(score), 6),
            "hops": int(hops),
            "class": opened.class_of(other),
        }
        for other, score, hops in zip(similar.nodes, similar.scores, similar.hops, strict=True)
    ]
