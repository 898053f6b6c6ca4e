"""Losses: tensors in, tensors out."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from gssl.nn.features import Features, SparseFeatures, linear
from gssl.nn.kernels.dense import block_rows, matmul, product
from gssl.nn.kernels.sparse import Pattern, spmm

_TINY = 1e-24  # a squared length below this is a zero vector


@dataclass(frozen=True, eq=False)
class Target:
    """Some rows of F₁ F₂ ... X, for sparse filters F, left unmultiplied."""

    x: Features
    rows: Tensor
    filters: tuple[tuple[Pattern, Tensor], ...] = ()

    @cached_property
    def pruned(self) -> list[tuple[Pattern, Tensor]]:
        """The filters without their zeros, the first with only the wanted rows. A GPU would have to report sizes."""
        (first, values), *others = self.filters
        first, places = first.select_rows(self.rows)
        return [pattern.without_zeros(weights) for pattern, weights in ((first, values[places]), *others)]

    def apply(self, dense: Tensor) -> Tensor:
        """The same filters and rows, of another matrix."""
        prune = bool(self.filters) and dense.is_cpu
        for pattern, values in reversed(self.pruned if prune else self.filters):
            dense = spmm(pattern, values, dense)
        return dense if prune else dense.index_select(0, self.rows)

    def squared_lengths(self, x: SparseFeatures) -> Tensor:
        if not self.filters:
            squares = x.pattern.reduce_rows(x.values.square()).index_select(0, self.rows)
        else:
            squares = self.by_sparse_products(x) if x.values.is_cpu else self.by_blocks(x)
        if x.offset is not None:  # |s + c o|² = |s|² + c (2 s·o + c |o|²)
            along = spmm(x.pattern, x.values, x.offset.T)
            along, share = self.apply(torch.cat([along, torch.ones_like(along)], dim=1)).T
            squares = squares + share * (2 * along + share * x.offset.square().sum())
        return squares

    def by_blocks(self, x: SparseFeatures) -> Tensor:
        size = block_rows(x.shape[0], x.values)
        blocks = (self.apply(x.columns(start, start + size)) for start in range(0, x.shape[1], size))
        return torch.stack([block.square().sum(dim=1) for block in blocks]).sum(dim=0)

    def by_sparse_products(self, x: SparseFeatures) -> Tensor:
        factors = (pattern.matrix(values) for pattern, values in (*self.pruned, (x.pattern, x.values)))
        matrix = reduce(torch.sparse.mm, factors)
        return x.values.new_zeros(len(self.rows)).index_add(0, matrix._indices()[0], matrix._values().square())


class _SquaredLengths(torch.autograd.Function):
    """Of the rows of `hidden @ weight.T`, through the Gram matrix of `weight`."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor) -> Tensor:
        half = product(hidden, product(weight.T, weight))
        ctx.save_for_backward(hidden, weight, half)
        return torch.linalg.vecdot(half, hidden)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        hidden, weight, half = ctx.saved_tensors
        twice = 2 * grad[:, None]
        return twice * half, product(weight, product(hidden.T, twice * hidden))


class _DotsAndSquares(torch.autograd.Function):
    """Each row's product with a fixed row, and with itself."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, fixed: Tensor) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(rows, fixed)
        return torch.linalg.vecdot(rows, fixed), torch.linalg.vector_norm(rows, dim=1).square()

    @staticmethod
    def backward(ctx: Any, by_dots: Tensor, by_squares: Tensor) -> tuple[Tensor, None]:
        rows, fixed = ctx.saved_tensors
        return (fixed * by_dots[:, None]).addcmul_(rows, by_squares[:, None], value=2), None


def cosine_error(hidden: Tensor, weight: Tensor, target: Target, power: float, mask_zeros: bool = True) -> Tensor:
    """The mean of (1 - cos)^power between the rows of `hidden @ weight.T` and of the target.

    The cosine with a zero vector is 0. Without `mask_zeros`, a zero prediction gets a huge gradient, as in `normalize`.
    With many wide, sparse rows, neither side is ever formed densely.
    """
    x, (rows, narrow), wide = target.x, hidden.shape, len(weight)
    if isinstance(x, SparseFeatures) and (narrow * (wide + rows) < rows * wide or 8 * rows < x.shape[0]):
        dots = torch.linalg.vecdot(hidden, target.apply(linear(x, weight)))
        own, other = _SquaredLengths.apply(hidden, weight), target.squared_lengths(x)
    else:
        wanted = target.apply(x if isinstance(x, Tensor) else x.dense)
        dots, own = _DotsAndSquares.apply(matmul(hidden, weight.T), wanted)
        other = torch.linalg.vector_norm(wanted, dim=1).square()
    counted = (own > _TINY) & (other > _TINY) if mask_zeros else other > _TINY
    cosines = dots * own.clamp(min=_TINY).rsqrt() * other.clamp(min=_TINY).rsqrt() * counted
    return (1 - cosines.clamp(-1, 1)).pow(power).mean()


def edge_loss(positive: Tensor, negative: Tensor) -> Tensor:
    """Cross-entropy of logits for edges and for non-edges, each averaged on its own."""
    return functional.softplus(-positive).mean() + functional.softplus(negative).mean()


class _Unit(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        scale = torch.linalg.vector_norm(x, dim=1, keepdim=True).clamp_(min=1e-8).reciprocal_()
        ctx.save_for_backward(rows := x * scale, scale)
        return rows

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        rows, scale = ctx.saved_tensors
        return grad.addcmul(rows, torch.linalg.vecdot(grad, rows)[:, None], value=-1).mul_(scale)


def unit(x: Tensor) -> Tensor:
    """Rows of length 1; zero rows stay zero."""
    return _Unit.apply(x)
