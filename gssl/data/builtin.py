"""These small real graphs come with NetworkX and scikit-learn, so they need no download."""

import numpy as np

from gssl.data.graph import Graph, both_ways

DIGIT_NEIGHBOURS = 10


def karate(name: str) -> Graph:
    """Returns Zachary's karate club, labelled by the club that each member joined."""
    import networkx as nx

    graph = nx.karate_club_graph()
    for _, _, attributes in graph.edges(data=True):
        attributes.clear()  # the club is usually studied without its weights
    return Graph.from_networkx(graph, label="club", name=name)


def southern_women(name: str) -> Graph:
    """Returns the bipartite graph of women and the events they attended, labelled by the kind of node."""
    import networkx as nx

    graph = nx.davis_southern_women_graph()
    for _, attributes in graph.nodes(data=True):
        attributes["kind"] = "event" if attributes.pop("bipartite") else "woman"
    return Graph.from_networkx(graph, label="kind", name=name)


def digits(name: str) -> Graph:
    """Returns the k-nearest-neighbour graph of the 8 x 8 digit images, with their pixels as features."""
    from scipy.spatial.distance import cdist
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    # Whole-number distances and a stable sort give the same graph on every machine.
    distances = cdist(pixels, pixels, "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :DIGIT_NEIGHBOURS]
    edges = both_ways(np.array([np.repeat(np.arange(len(labels)), DIGIT_NEIGHBOURS), nearest.ravel()]))
    return Graph.build(name, len(labels), edges, pixels / 16, labels, [f"digit {digit}" for digit in range(10)])
