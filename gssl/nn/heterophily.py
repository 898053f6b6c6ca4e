"""These are HeteGCD's two signals: a node's difference from its neighbours, and the classes around it."""

import torch
from torch import Tensor, nn

from gssl.nn.edges import Edges
from gssl.nn.features import Features, linear
from gssl.nn.kernels.dense import glorot
from gssl.nn.kernels.sparse import Pattern, row_means, spmm

_EMPTY = 1e-8  # a class with less total probability than this has no prototype


class DifferenceLinear(nn.Module):
    """Computes (X − PX) W + b, where P averages a node's neighbours. X − PX is never formed, so X stays sparse."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = glorot(inputs, outputs)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Features, edges: Edges, kept: Tensor) -> Tensor:
        """Returns (nodes, outputs), using only the undirected edges that `kept` (edges,) marks."""
        xw = linear(x, self.weight)
        p = row_means(edges.pattern, edges.per_entry(kept, loop=0))
        return xw - spmm(edges.pattern, p, xw) + self.bias


def distribution_scores(hops: list[Pattern], assignments: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Scores how well the class distribution around each node matches each class's distribution prototype.

    `hops` holds each node's neighbours at each distance, and `assignments` its class probabilities (nodes, classes).
    Returns the scores s (nodes, classes), from 0 to 1, and the prototypes Π (classes, classes) of each hop.
    A score is the mean over the hops at which the node has neighbours, or 0 if there is none.
    """
    total = torch.zeros_like(assignments)
    hops_counted = torch.zeros_like(assignments)
    prototypes = []
    for hop in hops:
        has_neighbours = (hop.starts.diff() > 0)[:, None]  # (nodes, 1)
        distributions = spmm(hop, row_means(hop), assignments)  # D: (nodes, classes)
        class_sizes = (assignments * has_neighbours).sum(dim=0)  # (classes,)
        prototype = assignments.T @ distributions / class_sizes.clamp(min=_EMPTY)[:, None]  # Π
        similarity = 1 - torch.cdist(distributions, prototype, p=1) / 2  # 1 − total variation: (nodes, classes)
        available = has_neighbours & (class_sizes > _EMPTY)
        total += similarity * available
        hops_counted += available
        prototypes.append(prototype)
    return total / hops_counted.clamp(min=1), prototypes
