"""The sentence under each view's title, computed from what it shows. Plain text, not Markdown."""

import numpy as np

from gssl.analysis.homophily import Statistics
from gssl.analysis.neighbourhood import neighbours
from gssl.analysis.pairs import Similarities
from gssl.data.graph import Graph
from gssl.runs.simrank_jobs import Similar

HOMOPHILIC, SLIGHTLY_HOMOPHILIC, INFORMATIVE = 0.3, 0.1, 0.1


def homophily(statistics: Statistics) -> str:
    """The verdict rests on adjusted homophily and label informativeness; edge homophily alone misleads."""
    edge, adjusted, informative = (statistics.measures[name] for name in ("edge", "adjusted", "label_informativeness"))
    if adjusted.value is None or informative.value is None:
        return f"Homophily by class is undefined here: {adjusted.note}."
    if adjusted.value >= SLIGHTLY_HOMOPHILIC:
        verdict = "Homophilic" if adjusted.value >= HOMOPHILIC else "Weakly homophilic"
    elif informative.value >= INFORMATIVE:
        verdict = "Heterophilic, yet neighbours' classes are informative"
    else:
        verdict = "Edges say little about classes"
    return (
        f"{verdict}: {edge.value:.0%} of edges join two nodes of one class, where chance would give {edge.chance:.0%}."
    )


def similarity(name: str, learned: Similarities | None, raw: Similarities) -> str:
    for kind, pairs in (
        (1, "Linked nodes of different classes"),
        (0, "Linked nodes of one class"),
        (2, "Linked nodes"),
    ):
        if np.isnan(raw.means[0, kind]):
            continue
        sentence = f"{pairs} have a mean cosine of {raw.means[0, kind]:.2f} in the raw features"
        if learned is None:
            return f"{sentence}."
        random = learned.means[1, kind]
        context = "" if np.isnan(random) else f" Random pairs of that kind have {random:.2f} there."
        return f"{sentence} and {learned.means[0, kind]:.2f} under {name}.{context}"
    return "Nothing here is linked, so there are only random pairs to show."


def lookalikes(graph: Graph, node: int, similar: Similar) -> str:
    near, name = neighbours(graph, node), f"Node {graph.node_ids[node]}"
    if not len(near):
        return f"{name} has no neighbours, so SimRank finds nothing like it."
    if not len(similar.nodes):
        return f"{name} has a SimRank of 0 with every other node."
    if graph.labels[node] < 0:
        far = (similar.hops > 1).sum()
        return f"{name} has no label. {far} of its top {len(similar.nodes)} SimRank nodes are not linked to it."
    own = graph.labels == graph.labels[node]
    chance = (own.sum() - 1) / (graph.node_count - 1)
    return (
        f"{name} ({graph.class_of(node)}) shares its class with {own[near].sum()} of its {len(near)} neighbours and "
        f"{own[similar.nodes].sum()} of its top {len(similar.nodes)} SimRank nodes. "
        f"A random node would match {chance:.0%} of the time."
    )


def projection(name: str, points: np.ndarray, labels: np.ndarray) -> str:
    from scipy.spatial import KDTree

    points, labels = points[labels >= 0], labels[labels >= 0]
    if len(np.unique(labels)) < 2:
        return f"Each point is a node under {name}; without two classes there is nothing to colour by."
    if np.ptp(points) == 0:
        return f"Under {name} all nodes fall on one point."
    closest = KDTree(points).query(points, k=2)[1]
    other = np.where(closest[:, 0] == np.arange(len(points)), closest[:, 1], closest[:, 0])  # duplicates can come first
    sizes = np.bincount(labels)
    chance = sizes @ (sizes - 1) / (len(labels) * (len(labels) - 1))
    share = np.mean(labels[other] == labels)
    return (
        f"In the picture of {name}, {share:.0%} of points lie closest to one of their own class; "
        f"chance would give {chance:.0%}."
    )
