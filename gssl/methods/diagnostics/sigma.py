"""These panels show whether SIGMA's similar nodes share a node's class, and what aggregating over them changes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from torch import Tensor

from gssl.analysis import panels
from gssl.analysis.panels import Panel
from gssl.methods.given import Truth
from gssl.nn.kernels.sparse import Pattern, row_means

if TYPE_CHECKING:
    from gssl.methods.sigma import SIGMA


def skip_weight(method: "SIGMA") -> dict[str, Tensor]:
    """Returns one epoch's point on the curve of β, if the encoder has a skip connection."""
    beta = getattr(method.encoder, "beta", None)
    return {} if beta is None else {"Learned weight of the skip connection/β": beta.detach().clone()}


def all_panels(method: "SIGMA", truth: Truth) -> list[Panel]:
    """Returns the panels of one snapshot."""
    shared = method.given.shared
    if "similarity panels" not in shared:  # training does not change them
        shared["similarity panels"] = _similarity_panels(method, truth.labels)
    if method.settings.variant == "before":
        return shared["similarity panels"]
    return [_effect_of_aggregation(method), *shared["similarity panels"]]


def _effect_of_aggregation(method: "SIGMA") -> Panel:
    nodes, labels = method.validation_set.nodes, method.validation_set.labels
    h = method.output_layer(method.encode())
    right_before = h[nodes].argmax(dim=1) == labels
    right_after = method.aggregate(h)[nodes].argmax(dim=1) == labels
    counts = {"fixed": (right_after & ~right_before).sum(), "broken": (right_before & ~right_after).sum()}
    note = f"Of {len(nodes):,} validation nodes: wrong before aggregation and right after it, and the reverse."
    return panels.curve("What aggregation fixes and breaks", counts, note, "Nodes")


class _Pairs(NamedTuple):
    """Holds the positive entries of a weight matrix that join two distinct labelled nodes."""

    rows: np.ndarray
    weights: np.ndarray
    same_class: np.ndarray

    @classmethod
    def of(cls, pattern: Pattern, values: Tensor, labels: np.ndarray) -> "_Pairs":
        rows, columns, weights = (part.numpy(force=True) for part in (pattern.rows, pattern.columns, values))
        kept = (rows != columns) & (labels[rows] >= 0) & (labels[columns] >= 0) & (weights > 0)
        return cls(rows[kept], weights[kept], labels[rows[kept]] == labels[columns[kept]])

    def node_homophily(self) -> float:
        """Returns the share of a node's weight that goes to its own class, averaged over the nodes."""
        if not len(self.rows):
            return np.nan
        total = np.bincount(self.rows, self.weights)
        same = np.bincount(self.rows, self.weights * self.same_class)
        return float(np.mean(same[total > 0] / total[total > 0]))


def _similarity_panels(method: "SIGMA", labels: np.ndarray) -> list[Panel]:
    graph, settings, top_k = method.given.graph, method.settings, method.top_k
    edges = Pattern.of(graph.adjacency, method.device)
    neighbours = _Pairs.of(edges, row_means(edges), labels)
    similar = _Pairs.of(top_k.pattern, top_k.weights, labels)

    class_sizes = np.bincount(labels[labels >= 0])
    measure = "SimRank" if settings.similarity == "simrank" else "PPR"
    shares = {
        "chance": np.square(class_sizes / class_sizes.sum()).sum(),
        "neighbours": neighbours.node_homophily(),
        f"top {settings.top} by {measure}": similar.node_homophily(),
    }
    homophily = panels.by_category(
        "bars",
        "Do similar nodes share a class?",
        list(shares),
        {"nodes": list(shares.values())},
        "Weighted by similarity, averaged over nodes.",
        y_title="Same-class share",
    )

    weights = similar.weights
    groups = {"same class": weights[similar.same_class], "different class": weights[~similar.same_class]}
    span = (0, float(weights.max(initial=0.01)))
    note = (
        f"Other nodes' weights sum to {weights.sum() / graph.node_count:.2f} on average. "
        f"Finding them took {top_k.seconds:.1f} s."
    )
    return [homophily, panels.histogram("Weights of the top-k pairs", groups, span, note, x_title="Weight")]
