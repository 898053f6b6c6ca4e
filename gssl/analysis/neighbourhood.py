"""A drawable piece of the graph around one node: rings by distance from it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from gssl.data.graph import Graph

MOST_NEIGHBOURS = 40
OUTER_RING = 3  # holds everything further away, too


@dataclass(frozen=True)
class Neighbourhood:
    nodes: np.ndarray  # positions in the graph, the centre first
    hops: np.ndarray  # each node's distance from the centre
    points: np.ndarray  # (nodes, 2)
    edges: np.ndarray  # (2, edges) positions in `nodes`


def neighbours(graph: Graph, node: int) -> np.ndarray:
    return graph.adjacency.indices[graph.adjacency.indptr[node] : graph.adjacency.indptr[node + 1]]


def typical_node(graph: Graph) -> int:
    """A node whose neighbourhood is neither trivial nor crowded, from the largest class. Its scores play no part."""
    largest = np.bincount(graph.labels + 1, graph.labels >= 0).argmax() - 1
    return int(np.argmin(np.abs(graph.degrees - 5.1) + 100 * (graph.labels != largest)))


def hop_distances(graph: Graph, node: int, others: np.ndarray) -> np.ndarray:
    """From `node` to `others`, which must be in its component."""
    _, parents = csgraph.breadth_first_order(graph.adjacency, node)
    hops, at = np.zeros(len(others), np.int64), np.array(others)
    while (away := at != node).any():
        hops[away] += 1
        at[away] = parents[at[away]]
    return hops


def around(graph: Graph, node: int, others: np.ndarray, other_hops: np.ndarray) -> Neighbourhood:
    """The node, its neighbours (a random sample if there are many) and `others`."""
    near = neighbours(graph, node)
    near = np.random.default_rng(0).permutation(near)[:MOST_NEIGHBOURS]
    near = np.union1d(near, others[other_hops == 1])
    near = near[np.argsort(graph.labels[near], kind="stable")]
    nodes = np.concatenate([[node], near, others[other_hops > 1]]).astype(np.int64)
    hops = np.concatenate([[0], np.ones(len(near), np.int64), other_hops[other_hops > 1]])
    links = graph.adjacency[nodes][:, nodes].toarray()
    rings, directions = np.minimum(hops, OUTER_RING), np.zeros(len(nodes), complex)
    for ring in range(1, OUTER_RING + 1):
        members = np.flatnonzero(rings == ring)
        evenly = np.exp(2j * np.pi * np.arange(len(members)) / max(len(members), 1))
        pull = links[members] @ directions  # towards its links on the inner rings, so that edges stay short
        order = np.argsort(np.angle(pull), kind="stable")
        directions[members[order]] = evenly * np.exp(1j * np.angle(np.vdot(evenly, pull[order])))
    points = rings * directions * np.exp(0.2j * rings)  # a slight twist keeps edges from lying on each other
    return Neighbourhood(nodes, hops, np.column_stack([points.real, points.imag]), np.array(np.nonzero(np.triu(links))))


def patch(graph: Graph, size: int = 40) -> tuple[np.ndarray, np.ndarray]:
    """A small connected piece: its edges' places in `undirected_edges`, and each as two points and a NaN gap."""
    import networkx as nx

    _, component = csgraph.connected_components(graph.adjacency)
    candidates = np.flatnonzero(component == np.bincount(component).argmax())
    centre = candidates[np.argmin(np.abs(graph.degrees[candidates] - 5.1))]
    nodes = csgraph.breadth_first_order(graph.adjacency, centre, return_predecessors=False)[:size]
    places = np.flatnonzero(np.isin(graph.undirected_edges, nodes).all(axis=0))
    edges = graph.undirected_edges[:, places].T.tolist()
    points = nx.spring_layout(nx.Graph(edges), seed=0)
    return places, np.array([[points[first], points[second], (np.nan, np.nan)] for first, second in edges])
