"""These functions sample a graph's edges and filter features over them."""

import torch
from torch import Tensor

from gssl.nn.features import Features
from gssl.nn.kernels.lazy import FilteredFeatures
from gssl.nn.kernels.sparse import Pattern, SparseMatrix, normalised


def sample_edges(edges: Pattern, probability: Tensor) -> SparseMatrix:
    """Returns a 0/1 adjacency matrix that keeps each entry of `edges` with its own probability."""
    return SparseMatrix(edges, (torch.rand_like(probability) < probability).float())


def graph_filter(x: Features, matrix: SparseMatrix, hops: int = 1) -> FilteredFeatures:
    """Returns `matrix` to the power `hops` times X, which is multiplied out only as far as a loss needs."""
    rows = torch.arange(matrix.pattern.shape[0], device=matrix.values.device)
    return FilteredFeatures(x, rows, (matrix,) * hops)


def high_pass(x: Features, adjacency: SparseMatrix, hops: int = 1) -> FilteredFeatures:
    """Returns (I - Ŝ)^hops X, each node's features minus its neighbours', shape (nodes, features).

    S is the transposed adjacency, so its row i lists the nodes that i sends to, and Ŝ = D^-½ S D^-½.
    The adjacency's pattern must include the self-loops, whose values may be 0.
    """
    pattern, order = adjacency.pattern.transposed
    identity = pattern.is_loop.float()
    laplacian = identity - normalised(pattern, adjacency.values.index_select(0, order))
    return graph_filter(x, SparseMatrix(pattern, laplacian), hops)
