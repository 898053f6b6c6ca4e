"""Drawable pieces of a graph, and where their nodes go."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gssl.analysis.projection import principal_components
from gssl.data.graph import Graph

DRAWN_WHOLE_UP_TO = 300  # nodes
SAMPLE_NODES, SAMPLE_FAN_OUT, DRAWN_EDGES = 150, 12, 1000
OUTER_RING = 3  # holds everything further away, too
UNREACHABLE = -1


@dataclass(frozen=True)
class Piece:
    """Some nodes of a graph with all that a figure needs of them, so that the graph can stay unopened."""

    nodes: np.ndarray  # positions in the graph
    ids: np.ndarray
    labels: np.ndarray
    edges: np.ndarray  # (2, edges) places in `nodes`

    @classmethod
    def of(cls, graph: Graph, nodes: np.ndarray) -> "Piece":
        edges = np.array(sparse.triu(graph.adjacency[nodes][:, nodes]).coords, dtype=np.int64)
        return cls(nodes, graph.node_ids[nodes], graph.labels[nodes], edges)

    def only(self, places: np.ndarray) -> "Piece":
        renumbered = np.full(len(self.nodes), -1)
        renumbered[places] = np.arange(len(places))
        edges = renumbered[self.edges]
        return Piece(self.nodes[places], self.ids[places], self.labels[places], edges[:, (edges >= 0).all(axis=0)])


def neighbours(graph: Graph, node: int) -> np.ndarray:
    return graph.adjacency.indices[graph.adjacency.indptr[node] : graph.adjacency.indptr[node + 1]]


def typical_node(graph: Graph) -> int:
    """In the largest component, with a neighbourhood that is neither trivial nor crowded. Classes play no part."""
    _, component = csgraph.connected_components(graph.adjacency)
    candidates = np.flatnonzero(component == np.bincount(component).argmax())
    return int(candidates[np.argmin(np.abs(graph.degrees[candidates] - 5.1))])


def hop_distances(graph: Graph, node: int, others: np.ndarray) -> np.ndarray:
    _, parents = csgraph.breadth_first_order(graph.adjacency, node)
    at = np.array(others)
    hops = np.where((parents[at] < 0) & (at != node), UNREACHABLE, 0)
    while (away := (at != node) & (hops != UNREACHABLE)).any():
        hops[away] += 1
        at[away] = parents[at[away]]
    return hops


def drawing(graph: Graph, centre: int | None) -> tuple[Piece, np.ndarray]:
    """The surroundings of `centre`, or without it the whole graph, with a point for each node."""
    import networkx as nx

    rng = np.random.default_rng(0)
    piece = Piece.of(graph, np.arange(graph.node_count) if centre is None else _snowball(graph, centre, rng))
    network = nx.empty_graph(len(piece.nodes))
    network.add_edges_from(piece.edges.T.tolist())
    points = np.array(list(nx.spring_layout(network, seed=0, method="energy", iterations=60).values()))
    return piece, principal_components(points, 2)[0]


def _snowball(graph: Graph, centre: int, rng: np.random.Generator) -> np.ndarray:
    """Breadth first, each node bringing a random few of its neighbours, so that one hub cannot fill the picture."""
    found = [centre]
    for node in found:
        new = rng.permutation(np.setdiff1d(neighbours(graph, node), found))
        found += new[: min(SAMPLE_FAN_OUT, SAMPLE_NODES - len(found))].tolist()
    return np.array(found)


def rings(piece: Piece, hops: np.ndarray) -> np.ndarray:
    """Points on rings around the node at distance 0."""
    links = np.zeros((len(hops), len(hops)))
    links[tuple(piece.edges)] = links[tuple(piece.edges[::-1])] = 1
    radii, directions = np.minimum(hops, OUTER_RING), np.zeros(len(hops), complex)
    for ring in range(1, OUTER_RING + 1):
        members = np.flatnonzero(radii == ring)
        evenly = np.exp(2j * np.pi * np.arange(len(members)) / max(len(members), 1))
        pull = links[members] @ directions  # towards its links on the inner rings, so that edges stay short
        order = np.lexsort([piece.labels[members], np.angle(pull)])
        directions[members[order]] = evenly * np.exp(1j * np.angle(np.vdot(evenly, pull[order])))
    points = radii * directions * np.exp(0.2j * radii)  # a slight twist keeps edges from lying on each other
    return np.column_stack([points.real, points.imag])


def patch(graph: Graph, size: int = 40) -> tuple[np.ndarray, np.ndarray]:
    """A small connected piece: its edges' places in `undirected_edges`, and each as two points and a NaN gap."""
    import networkx as nx

    nodes = csgraph.breadth_first_order(graph.adjacency, typical_node(graph), return_predecessors=False)[:size]
    places = np.flatnonzero(np.isin(graph.undirected_edges, nodes).all(axis=0))
    edges = graph.undirected_edges[:, places].T.tolist()
    points = nx.spring_layout(nx.Graph(edges), seed=0)
    return places, np.array([[points[first], points[second], (np.nan, np.nan)] for first, second in edges])
