"""Neighbourhoods and hop distances, and small subgraphs laid out for drawing."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gssl.analysis.projection import principal_components
from gssl.data.graph import Graph

DRAWN_WHOLE_UP_TO = 300  # nodes
DRAWN_EDGES = 1000
SAMPLE_NODES = 150
SAMPLE_FAN_OUT = 12
TYPICAL_DEGREE = 5.1  # five, and failing that six before four
OUTER_RING = 3  # holds everything further away, too
UNREACHABLE = -1


@dataclass(frozen=True)
class InducedSubgraph:
    """An induced subgraph with all that a figure needs of it, so that a page need not open the graph."""

    nodes: np.ndarray  # positions in the graph
    ids: np.ndarray
    labels: np.ndarray
    edges: np.ndarray  # (2, edges) positions in `nodes`, each edge once
    weights: np.ndarray | None = None  # (edges,) as in `Graph.scaled_adjacency`

    @classmethod
    def of(cls, graph: Graph, nodes: np.ndarray) -> "InducedSubgraph":
        """Returns the subgraph that these nodes induce, in their order."""
        entries = sparse.triu(graph.scaled_adjacency[nodes][:, nodes])
        weights = None if graph.weights is None else entries.data
        return cls(nodes, graph.node_ids[nodes], graph.labels[nodes], np.array(entries.coords, np.int64), weights)

    def with_edges(self, kept: np.ndarray) -> "InducedSubgraph":
        """Returns a copy with only those edges, and their weights, that a mask or positions select."""
        return replace(self, edges=self.edges[:, kept], weights=None if self.weights is None else self.weights[kept])

    def select(self, positions: np.ndarray) -> "InducedSubgraph":
        """Returns the smaller subgraph that these positions in `nodes` induce, in their order."""
        renumbered = np.full(len(self.nodes), -1)
        renumbered[positions] = np.arange(len(positions))
        edges = renumbered[self.edges]
        chosen = InducedSubgraph(
            self.nodes[positions], self.ids[positions], self.labels[positions], edges, self.weights
        )
        return chosen.with_edges((edges >= 0).all(axis=0))


def neighbours(graph: Graph, node: int) -> np.ndarray:
    """Returns the positions of the node's neighbours in the undirected graph."""
    adjacency = graph.adjacency
    return adjacency.indices[adjacency.indptr[node] : adjacency.indptr[node + 1]]


def typical_node(graph: Graph) -> int:
    """Returns a node of the largest component with about five neighbours. Classes play no part."""
    _, component = csgraph.connected_components(graph.adjacency)
    candidates = np.flatnonzero(component == np.bincount(component).argmax())
    return int(candidates[np.argmin(np.abs(graph.degrees[candidates] - TYPICAL_DEGREE))])


def hop_distances(graph: Graph, node: int, others: np.ndarray) -> np.ndarray:
    """Returns the length of the shortest path from `node` to each of `others`, or UNREACHABLE."""
    _, parents = csgraph.breadth_first_order(graph.adjacency, node)
    current = np.array(others)
    hops = np.where((parents[current] < 0) & (current != node), UNREACHABLE, 0)
    climbing = parents[current] >= 0  # the node itself has no parent
    while climbing.any():
        hops[climbing] += 1
        current[climbing] = parents[current[climbing]]
        climbing &= current != node
    return hops


def spring_drawing(graph: Graph, centre: int | None) -> tuple[InducedSubgraph, np.ndarray]:
    """Returns a sample around `centre`, or without one the whole graph, and its spring layout, (nodes, 2)."""
    import networkx as nx

    nodes = np.arange(graph.node_count) if centre is None else _snowball_sample(graph, centre)
    subgraph = InducedSubgraph.of(graph, nodes)
    network = nx.empty_graph(len(nodes))
    network.add_edges_from(subgraph.edges.T.tolist())
    layout = nx.spring_layout(network, seed=0, method="energy", iterations=60)
    points, _ = principal_components(np.array(list(layout.values())), 2)  # turns the long side horizontal
    return subgraph, points


def _snowball_sample(graph: Graph, centre: int) -> np.ndarray:
    """Samples breadth first. Each node brings a random few of its neighbours, so that no hub fills the drawing."""
    rng = np.random.default_rng(0)
    sample = [centre]
    for node in sample:  # which grows meanwhile
        new = rng.permutation(np.setdiff1d(neighbours(graph, node), sample))
        sample += new[: min(SAMPLE_FAN_OUT, SAMPLE_NODES - len(sample))].tolist()
    return np.array(sample)


def ring_layout(subgraph: InducedSubgraph, hops: np.ndarray) -> np.ndarray:
    """Returns points, (nodes, 2), on concentric rings by each node's `hops` from the centre."""
    first, second = subgraph.edges
    adjacency = np.zeros((len(hops), len(hops)))
    adjacency[first, second] = adjacency[second, first] = 1
    radii = np.minimum(hops, OUTER_RING)
    directions = np.zeros(len(hops), complex)
    for radius in range(1, OUTER_RING + 1):
        members = np.flatnonzero(radii == radius)
        evenly_spaced = np.exp(2j * np.pi * np.arange(len(members)) / max(len(members), 1))
        pull = adjacency[members] @ directions  # towards its neighbours on the inner rings, so that edges stay short
        order = np.lexsort([subgraph.labels[members], np.angle(pull)])
        best_rotation = np.exp(1j * np.angle(np.vdot(evenly_spaced, pull[order])))
        directions[members[order]] = evenly_spaced * best_rotation
    points = radii * directions * np.exp(0.2j * radii)  # a slight twist keeps edges from lying on each other
    return np.column_stack([points.real, points.imag])


def connected_edge_layout(graph: Graph, size: int = 40) -> tuple[np.ndarray, np.ndarray]:
    """Lays out the edges of a connected subgraph of `size` nodes.

    Returns their positions in `graph.undirected_edges`, and each as two points and a NaN gap, (edges, 3, 2).
    """
    import networkx as nx

    nodes = csgraph.breadth_first_order(graph.adjacency, typical_node(graph), return_predecessors=False)[:size]
    positions = np.flatnonzero(np.isin(graph.undirected_edges, nodes).all(axis=0))
    edges = graph.undirected_edges[:, positions].T.tolist()
    points = nx.spring_layout(nx.Graph(edges), seed=0)
    return positions, np.array([[points[first], points[second], (np.nan, np.nan)] for first, second in edges])
