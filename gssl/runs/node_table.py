"""The node table holds what pages need in order to select and colour nodes without opening the graph."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gssl.analysis import neighbourhood, nodes
from gssl.analysis.pairs import shown_nodes, subsample
from gssl.data.graph import position_of
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Watcher

OVERLAID_EDGES = 3000


@dataclass(frozen=True)
class NodeTable:
    """Every node's id, class, degree and local homophily."""

    ids: np.ndarray
    labels: np.ndarray
    degrees: np.ndarray
    homophily: np.ndarray
    typical: int  # the node to start from
    shown_edges: np.ndarray  # (2, edges) indices among the shown nodes: a uniform sample of the edges between them

    def position(self, node: str) -> int:
        """Returns the position of the node with this id. Raises if there is none."""
        return position_of(node, self.ids, "This graph")


class ListNodes(Job[NodeTable]):
    activity: ClassVar[str] = "Listing the nodes"
    graph: GraphRef
    items: bool = False  # a collection's graphs instead of its nodes

    def compute(self, report: Watcher) -> NodeTable:
        graph = self.graph.open().items if self.items else self.graph.open()
        edges = neighbourhood.InducedSubgraph.of(graph, shown_nodes(graph.node_count)).edges
        edges = edges[:, subsample(edges.shape[1], OVERLAID_EDGES, np.random.default_rng(0))]
        typical = neighbourhood.typical_node(graph)
        return NodeTable(graph.node_ids, graph.labels, graph.degrees, nodes.local_homophily(graph), typical, edges)
