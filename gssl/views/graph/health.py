"""The health checks count what is odd about a graph, and say what gssl does about each oddity."""

import numpy as np

from gssl.data.graph import Graph, simple_adjacency
from gssl.data.matrices import row_dots, row_keys
from gssl.settings import Record

TINY_CLASS = 20  # nodes; fewer cannot fill the usual 20 training nodes a class
DUPLICATE_DEGREE = 3  # or more; leaves of one hub are alike by accident


class HealthCheck(Record):
    name: str
    count: int
    meaning: str


def health(graph: Graph) -> list[HealthCheck]:
    """Returns every check, with a count of 0 where it found nothing."""
    loops = int((graph.edges[0] == graph.edges[1]).sum())
    directed = simple_adjacency(graph.edges, graph.node_count).nnz
    sizes = np.bincount(graph.labels[graph.labels >= 0])
    empty = 0 if graph.features is None else (row_dots(graph.features, graph.features) == 0).sum()
    unlabelled = (graph.labels < 0).sum() if len(sizes) else 0
    repeats = "Each counts once." if graph.weights is None else "Each counts once, and their weights add up."
    checks = (
        ("One-way edges", graph.adjacency.nnz - directed, "Measures count them both ways; DGMAE can follow them."),
        ("Self-loops", loops, "They are left out. Published homophily figures often keep them."),
        ("Repeated edges", graph.edges.shape[1] - loops - directed, repeats),
        ("Isolated nodes", (graph.degrees == 0).sum(), "They are left out of averages over neighbourhoods."),
        (
            "Duplicate nodes",
            _count_duplicates(graph),
            "Each has the class and links of an earlier node, so test nodes can leak.",
        ),
        ("Tiny classes", (sizes < TINY_CLASS).sum(), f"With under {TINY_CLASS} nodes, some splits will miss them."),
        ("Nodes with all-zero features", empty, "Their cosine with any node is 0."),
        ("Unlabelled nodes", unlabelled, "They are trained on, but never scored."),
    )
    return [HealthCheck(name=name, count=int(count), meaning=meaning) for name, count, meaning in checks]


def _count_duplicates(graph: Graph) -> int:
    """Counts the nodes that have the same class and the same outgoing edges as an earlier node."""
    links = simple_adjacency(graph.edges, graph.node_count)
    keys = (row_keys(links) + graph.labels)[(np.diff(links.indptr) >= DUPLICATE_DEGREE) & (graph.labels >= 0)]
    return int((np.diff(np.sort(keys)) == 0).sum())
