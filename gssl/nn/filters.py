"""These functions sample a graph's edges and filter features over them."""

import math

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


def chebyshev_polynomials(points: Tensor, order: int) -> Tensor:
    """Returns T_0 to T_order at `points` between -1 and 1, shape (points, order + 1)."""
    return torch.cos(points.acos()[:, None] * torch.arange(order + 1, device=points.device))


def chebyshev_coefficients(responses: Tensor) -> Tensor:
    """Returns the coefficients of the polynomial that takes the values `responses` at the ascending Chebyshev nodes.

    This is ChebNetII's interpolation. The constant term is already halved.
    """
    count = len(responses)
    nodes = torch.cos((torch.arange(count, 0, -1, device=responses.device) - 0.5) * math.pi / count)
    coefficients = 2 / count * responses @ chebyshev_polynomials(nodes, count - 1)
    return torch.cat([coefficients[:1] / 2, coefficients[1:]])
