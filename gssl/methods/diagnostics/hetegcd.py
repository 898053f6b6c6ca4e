"""These panels show what HeteGCD takes from the graph, and how near its distribution prototypes are to the truth."""

from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor
from torch.nn import functional

from gssl.analysis import panels
from gssl.analysis.discovery import matching
from gssl.analysis.panels import Panel
from gssl.methods.given import Truth
from gssl.nn.heterophily import distribution_scores

if TYPE_CHECKING:
    from gssl.methods.hetegcd import HeteGCD


def schedule(method: "HeteGCD", gamma: float) -> dict[str, Tensor]:
    """Returns one epoch's point on the curve of γ_e, unless the distribution prototypes are off."""
    return {"Weight of the distribution prototypes/γ": method.tensor(gamma)} if method.hops else {}


def all_panels(method: "HeteGCD", truth: Truth) -> list[Panel]:
    """Returns the panels of one snapshot. Those about the distribution prototypes appear after the warm-up."""
    logits = method.predict()
    found = _graph_contribution(method, logits)
    if not method.distribution_prototypes:
        return found
    has_label = truth.labels >= 0
    clusters = logits.argmax(dim=1).numpy(force=True)
    class_of_cluster = matching(clusters[has_label], truth.labels[has_label], len(truth.class_names))
    cluster_of_class = np.argsort(class_of_cluster)
    found += _prototypes_against_truth(method, truth, cluster_of_class)
    return [*found, _one_node(method, truth, logits, cluster_of_class)]


def _graph_contribution(method: "HeteGCD", logits: Tensor) -> list[Panel]:
    shares = {}
    if (gate := getattr(method.encoder, "last_gate", None)) is not None:
        shares["mean gate"] = gate.mean()
    if method.hops:
        cosines = logits - method.weighted_scores
        shares["predictions changed"] = (cosines.argmax(dim=1) != logits.argmax(dim=1)).float().mean()
    note = (
        "The gate is the weight of the difference stream. "
        "Changed predictions are those that the distribution prototypes overturn."
    )
    return [panels.curve("What the graph contributes", shares, note, "Share")] if shares else []


def _prototypes_against_truth(method: "HeteGCD", truth: Truth, cluster_of_class: np.ndarray) -> list[Panel]:
    shared = method.given.shared
    if "true prototypes" not in shared:  # trials number their classes differently, but only the first has snapshots
        one_hot = functional.one_hot(method.tensor(truth.labels + 1), len(truth.class_names) + 1)
        assignments = one_hot[:, 1:].float()  # a node without a label gets zeros
        _, shared["true prototypes"] = distribution_scores(method.hops, assignments)
    note = "One point for each class and each class around it. On the diagonal, the prototype is right."
    axes = {"x_title": "True share", "y_title": "Prototype's share"}
    found = []
    for hop, learned, true in zip((1, 2), method.distribution_prototypes, shared["true prototypes"], strict=True):
        matched = learned[cluster_of_class][:, cluster_of_class]
        points = {"class pairs": (true.flatten(), matched.flatten())}
        found.append(panels.scatter("points", f"{hop}-hop class distribution", points, note, **axes))
    return found


def _one_node(method: "HeteGCD", truth: Truth, logits: Tensor, cluster_of_class: np.ndarray) -> Panel:
    scores = method.weighted_scores
    of_prediction = scores.gather(1, logits.argmax(dim=1, keepdim=True))[:, 0]
    node = int((of_prediction - scores.mean(dim=1)).argmax())
    fused = logits[node, cluster_of_class]
    distribution = scores[node, cluster_of_class]
    rows = {"feature score": fused - distribution, "distribution score": distribution, "sum": fused}
    note = f"Node {method.given.graph.node_ids[node]}, whose distribution scores favour its prediction most."
    return panels.by_category("bars", "One node's scores", truth.class_names, rows, note)
