"""What is odd about a graph, and what gssl does about each oddity."""

import numpy as np

from gssl.data.graph import Graph, simple_adjacency
from gssl.data.matrices import row_dots, row_keys
from gssl.settings import Record

TINY_CLASS = 20  # nodes; fewer cannot fill the usual 20 training nodes a class
TWIN_DEGREE = 3  # leaves of one hub are alike by accident


class Finding(Record):
    name: str
    count: int
    meaning: str


def health(graph: Graph) -> list[Finding]:
    """Every check, with a count of 0 where it found nothing."""
    loops = int((graph.edges[0] == graph.edges[1]).sum())
    directed, sizes = simple_adjacency(graph.edges, graph.node_count).nnz, np.bincount(graph.labels[graph.labels >= 0])
    empty = 0 if graph.features is None else (row_dots(graph.features, graph.features) == 0).sum()
    checks = (
        ("One-way edges", graph.adjacency.nnz - directed, "Measures count them both ways; DGMAE can follow them."),
        ("Self-loops", loops, "They are left out. Published homophily figures often keep them."),
        ("Repeated edges", graph.edges.shape[1] - loops - directed, "Each counts once."),
        ("Isolated nodes", (graph.degrees == 0).sum(), "They are left out of averages over neighbourhoods."),
        ("Duplicate nodes", _twins(graph), "Each has the class and links of an earlier node, so test nodes can leak."),
        ("Tiny classes", (sizes < TINY_CLASS).sum(), f"With under {TINY_CLASS} nodes, some splits will miss them."),
        ("Nodes with all-zero features", empty, "Their cosine with any node is 0."),
        ("Unlabelled nodes", (graph.labels < 0).sum() * bool(len(sizes)), "They are trained on, but never scored."),
    )
    return [Finding(name=name, count=int(count), meaning=meaning) for name, count, meaning in checks]


def _twins(graph: Graph) -> int:
    links = simple_adjacency(graph.edges, graph.node_count)
    keys = (row_keys(links) + graph.labels)[(np.diff(links.indptr) >= TWIN_DEGREE) & (graph.labels >= 0)]
    return int((np.diff(np.sort(keys)) == 0).sum())
