"""Facts about single nodes: how many neighbours each has, and how many of those share its class."""

import numpy as np
from scipy import sparse

from gssl.data.graph import Graph
from gssl.data.hops import affordable_sources, two_hop_classes
from gssl.data.matrices import one_hot, row_dots, sums_by_code


def _own_share(counts: sparse.csr_array, members: sparse.csr_array) -> np.ndarray:
    """NaN for a node with no label, or with no labelled node to count."""
    with np.errstate(invalid="ignore"):
        return row_dots(counts, members) / (counts.sum(axis=1) * members.sum(axis=1))


def local_homophily(graph: Graph) -> np.ndarray:
    """The share of each node's labelled neighbours that are in its class."""
    members = one_hot(graph.labels, graph.class_count)
    return _own_share(sums_by_code(graph.adjacency, graph.labels, graph.class_count), members)


def two_hop_homophily(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """The same share at distance exactly two, for `nodes` or for as many of them as are affordable."""
    members, nodes = one_hot(graph.labels, graph.class_count), affordable_sources(graph, nodes)
    return _own_share(two_hop_classes(graph, nodes), members[nodes])
