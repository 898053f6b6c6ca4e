"""Local homophily is the share of one node's neighbours that are in its class."""

import numpy as np
from scipy import sparse

from gssl.data.graph import Graph
from gssl.data.hops import affordable_sources, two_hop_classes
from gssl.data.matrices import one_hot, row_dots, sums_by_code


def _own_share(counts: sparse.csr_array, members: sparse.csr_array) -> np.ndarray:
    """Returns the share of each row of class counts that is in the node's own class."""
    with np.errstate(invalid="ignore"):
        return row_dots(counts, members) / (counts.sum(axis=1) * members.sum(axis=1))


def local_homophily(graph: Graph) -> np.ndarray:
    """Returns the share of each node's labelled neighbours that are in its class.

    It is NaN for a node without a label or without a labelled neighbour.
    """
    members = one_hot(graph.labels, graph.class_count)
    return _own_share(sums_by_code(graph.adjacency, graph.labels, graph.class_count), members)


def two_hop_homophily(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """Returns local homophily at a distance of exactly two, for `nodes` or for a sample if they cost too much."""
    members = one_hot(graph.labels, graph.class_count)
    nodes = affordable_sources(graph, nodes)
    return _own_share(two_hop_classes(graph, nodes), members[nodes])
