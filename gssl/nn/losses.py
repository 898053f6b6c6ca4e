"""Losses: tensors in, tensors out."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from gssl.nn.dense import matmul, product
from gssl.nn.features import Features, SparseFeatures, linear
from gssl.nn.sparse import Pattern, spmm

_TINY = 1e-24  # a squared length below this is a zero vector


@dataclass(frozen=True, eq=False)
class Target:
    """Some rows of F₁ F₂ ... X, for sparse filters F, left unmultiplied."""

    x: Features
    rows: Tensor
    filters: tuple[tuple[Pattern, Tensor], ...] = ()

    def apply(self, dense: Tensor) -> Tensor:
        """The same filters and rows, of another matrix."""
        for pattern, values in reversed(self.filters):
            dense = spmm(pattern, values, dense)
        return dense.index_select(0, self.rows)

    def squared_lengths(self, x: SparseFeatures) -> Tensor:
        if self.filters:
            wanted = x.values.new_zeros(self.filters[0][0].shape[0]).index_fill(0, self.rows, 1)
            matrix = None
            for pattern, values in self.filters:
                values = values if matrix is not None else values * wanted[pattern.rows]
                kept = values.nonzero()[:, 0]
                factor = Pattern(pattern.rows[kept], pattern.columns[kept], pattern.shape).matrix(values[kept])
                matrix = factor if matrix is None else torch.sparse.mm(matrix, factor)
            matrix = torch.sparse.mm(matrix, x.pattern.matrix(x.values))
            squares = torch.zeros_like(wanted).index_add(0, matrix._indices()[0], matrix._values().square())
        else:
            squares = x.pattern.reduce_rows(x.values.square())
        squares = squares.index_select(0, self.rows)
        if x.offset is not None:  # |s + c o|² = |s|² + c (2 s·o + c |o|²)
            along = spmm(x.pattern, x.values, x.offset.T)
            along, share = self.apply(torch.cat([along, torch.ones_like(along)], dim=1)).T
            squares = squares + share * (2 * along + share * x.offset.square().sum())
        return squares


class _SquaredLengths(torch.autograd.Function):
    """Of the rows of `hidden @ weight.T`, through the Gram matrix of `weight` where that is cheaper."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor) -> Tensor:
        (rows, narrow), wide = hidden.shape, len(weight)
        ctx.by_gram = 2 * narrow * (wide + rows) < 3 * rows * wide
        if ctx.by_gram:
            half = product(hidden, product(weight.T, weight))
            squares = torch.linalg.vecdot(half, hidden)
        else:
            half = product(hidden, weight.T)
            squares = torch.linalg.vector_norm(half, dim=1).square()
        ctx.save_for_backward(hidden, weight, half)
        return squares

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        hidden, weight, half = ctx.saved_tensors
        twice = 2 * grad[:, None]
        if ctx.by_gram:
            return twice * half, product(weight, product(hidden.T, twice * hidden))
        return twice * product(half, weight), product(half.T, twice * hidden)


def cosine_error(hidden: Tensor, weight: Tensor, target: Target, power: float) -> Tensor:
    """The mean of (1 - cos)^power between the rows of `hidden @ weight.T` and of the target.

    The cosine with a zero vector is 0. With sparse features, neither side is ever formed densely.
    """
    if isinstance(target.x, Tensor):
        predicted, wanted = matmul(hidden, weight.T), target.apply(target.x)
        dots = torch.linalg.vecdot(predicted, wanted)
        own, other = torch.linalg.vecdot(predicted, predicted), torch.linalg.vecdot(wanted, wanted)
    else:
        dots = torch.linalg.vecdot(hidden, target.apply(linear(target.x, weight)))
        own, other = _SquaredLengths.apply(hidden, weight), target.squared_lengths(target.x)
    cosines = dots * own.clamp(min=_TINY).rsqrt() * other.clamp(min=_TINY).rsqrt() * ((own > _TINY) & (other > _TINY))
    return (1 - cosines.clamp(-1, 1)).pow(power).mean()


def edge_loss(positive: Tensor, negative: Tensor) -> Tensor:
    """Cross-entropy of logits for edges and for non-edges, each averaged on its own."""
    return functional.softplus(-positive).mean() + functional.softplus(negative).mean()


def unit(x: Tensor) -> Tensor:
    """Rows of length 1; zero rows stay zero."""
    return x * torch.linalg.vecdot(x, x).clamp(min=1e-16).rsqrt()[:, None]
