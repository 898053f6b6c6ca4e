"""These types stand for wide matrices that are never formed, so that a loss can read as in its paper and stay fast."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from gssl.nn.kernels.dense import block_rows, matmul
from gssl.nn.kernels.sparse import SparseMatrix, spmm

if TYPE_CHECKING:
    from gssl.nn.features import Features, SparseFeatures


@dataclass(frozen=True, eq=False)
class LowRank:
    """Stands for the matrix `hidden @ weight.T`. It supports `a[rows]` and `a - b`."""

    hidden: Tensor  # (rows, rank)
    weight: Tensor  # (columns, rank)

    def __getitem__(self, rows: Tensor) -> "LowRank":
        return LowRank(self.hidden.index_select(0, rows), self.weight)

    def __sub__(self, other: "LowRank") -> "LowRank":
        hidden = torch.cat([self.hidden, -other.hidden], dim=1)
        weight = torch.cat([self.weight, other.weight], dim=1)
        return LowRank(hidden, weight)

    def dense(self) -> Tensor:
        """Multiplies the factors out, to (rows, columns)."""
        return matmul(self.hidden, self.weight.T)


@dataclass(frozen=True, eq=False)
class FilteredFeatures:
    """Stands for the given rows of F₁ F₂ ... X, where the filters F are sparse. It supports `a[rows]`."""

    x: "Features"
    rows: Tensor
    filters: tuple[SparseMatrix, ...] = ()

    def __getitem__(self, rows: Tensor) -> "FilteredFeatures":
        return replace(self, rows=self.rows.index_select(0, rows))

    def dense(self) -> Tensor:
        """Multiplies the factors out, to (rows, features)."""
        return self.apply(self.x if isinstance(self.x, Tensor) else self.x.dense)

    def apply(self, matrix: Tensor) -> Tensor:
        """Applies the same filters and row selection to another (nodes, columns) matrix."""
        prune = bool(self.filters) and matrix.is_cpu  # pruning would make the host wait for a GPU
        for pattern, values in reversed(self._pruned_filters if prune else self.filters):
            matrix = spmm(pattern, values, matrix)
        return matrix if prune else matrix.index_select(0, self.rows)

    def squared_norms(self) -> Tensor:
        """Returns each row's squared norm, shape (rows,). The features must be sparse, and stay so."""
        x = self.x
        assert not isinstance(x, Tensor)
        if not self.filters:
            squares = x.pattern.reduce_rows(x.values.square()).index_select(0, self.rows)
        elif x.values.is_cpu:
            squares = self._squares_by_sparse_products(x)
        else:
            squares = self._squares_by_blocks(x)
        if x.offset is None:
            return squares
        # A row is a sparse part s plus c times the offset o, and |s + c o|² = |s|² + c (2 s·o + c |o|²).
        dots = spmm(x.pattern, x.values, x.offset.T)
        dots, c = self.apply(torch.cat([dots, torch.ones_like(dots)], dim=1)).T
        return squares + c * (2 * dots + c * x.offset.square().sum())

    @cached_property
    def _pruned_filters(self) -> list[SparseMatrix]:
        """Returns the filters without their zeros, and the first one with only the selected rows."""
        first, *others = self.filters
        pattern, positions = first.pattern.select_rows(self.rows)
        filters = [SparseMatrix(pattern, first.values[positions]), *others]
        return [pattern.without_zeros(values) for pattern, values in filters]

    def _squares_by_blocks(self, x: "SparseFeatures") -> Tensor:
        size = block_rows(x.shape[0], x.values)
        blocks = (self.apply(x.columns(start, start + size)) for start in range(0, x.shape[1], size))
        return torch.stack([block.square().sum(dim=1) for block in blocks]).sum(dim=0)

    def _squares_by_sparse_products(self, x: "SparseFeatures") -> Tensor:
        factors = (pattern.matrix(values) for pattern, values in (*self._pruned_filters, (x.pattern, x.values)))
        product = reduce(torch.sparse.mm, factors)
        return x.values.new_zeros(len(self.rows)).index_add(0, product._indices()[0], product._values().square())
