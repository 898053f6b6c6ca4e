"""Small real graphs that come with our dependencies."""

import numpy as np

from gssl.data.graph import Graph, both_ways

DIGIT_NEIGHBOURS = 10


def karate(name: str) -> Graph:
    import networkx as nx

    return Graph.from_networkx(nx.karate_club_graph(), label="club", name=name)


def southern_women(name: str) -> Graph:
    import networkx as nx

    graph = nx.davis_southern_women_graph()
    for _, attributes in graph.nodes(data=True):
        attributes["kind"] = "event" if attributes.pop("bipartite") else "woman"
    return Graph.from_networkx(graph, label="kind", name=name)


def digits(name: str) -> Graph:
    from scipy.spatial.distance import cdist
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    # Whole-number distances and a stable sort give the same graph on every machine.
    distances = cdist(pixels, pixels, "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :DIGIT_NEIGHBOURS]
    edges = both_ways(np.array([np.repeat(np.arange(len(labels)), DIGIT_NEIGHBOURS), nearest.ravel()]))
    return Graph.build(name, len(labels), edges, pixels / 16, labels, [f"digit {digit}" for digit in range(10)])
