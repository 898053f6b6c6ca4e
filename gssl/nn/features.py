"""These functions work on node features on the device. Sparse ones stay sparse, even when standardised or masked."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, overload

import numpy as np
import torch
from torch import Tensor

from gssl.data import matrices
from gssl.nn.kernels.dense import dropout_factors, matmul
from gssl.nn.kernels.lazy import FilteredFeatures
from gssl.nn.kernels.sparse import Pattern, spmm
from gssl.store.files import Matrix

Scaling = Literal["none", "row-sum", "unit-length", "standard", "length-10"]

# A dense row that many nodes share (the mask token, or minus the column means) would need a dense
# nodes x features dropout mask. Nodes instead draw from this many fresh masks, so each node's
# dropout is distributed as usual, and two nodes coincide once in this many steps.
SHARED_MASKS = 64
DENSE_UP_TO = 32  # columns; sparsity does not pay for so few


@dataclass(frozen=True, eq=False)
class SparseFeatures:
    """Stands for a (nodes, features) matrix that is sparse but for a shared offset and a mask token.

    Row i is `sparse[j] + offset` with j = `source[i]`, or `token` where j is the node count.
    """

    pattern: Pattern
    values: Tensor
    slots: Tensor  # (nodes,) which row of `offset` and `token` a node uses; they have one until dropout
    offset: Tensor | None = None
    token: Tensor | None = None
    source: Tensor | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    def __getitem__(self, rows: Tensor) -> FilteredFeatures:
        """Selects rows lazily, as the target of a loss. It ignores `substitute` and must come before `dropout`."""
        return FilteredFeatures(self, rows)

    def columns(self, start: int, stop: int) -> Tensor:
        """Returns those columns of the sparse part as a dense matrix."""
        count = min(stop, self.shape[1]) - start
        columns = self.pattern.columns - start
        values = self.values * ((columns >= 0) & (columns < count))
        positions = self.pattern.rows * count + columns % count
        return values.new_zeros(self.shape[0] * count).index_add_(0, positions, values).view(-1, count)

    @cached_property
    def dense(self) -> Tensor:
        """Returns the dense matrix. It ignores `substitute` and must come before `dropout`."""
        matrix = self.columns(0, self.shape[1])
        return matrix if self.offset is None else matrix.add_(self.offset)


Features = Tensor | SparseFeatures


def on_device(
    matrix: Matrix, scaling: Scaling, device: torch.device, dense: bool = False, moments: np.ndarray | None = None
) -> Features:
    """Scales a (nodes, features) matrix and moves it to the device. A wide sparse one stays sparse unless `dense`.

    `moments` holds the (2, features) column means and variances to scale by, if not the matrix's own.
    """

    def tensor(array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=device)

    offset = None
    if dense or matrix.shape[1] <= DENSE_UP_TO:
        matrix = matrices.dense(matrix)
    if scaling == "row-sum":
        matrix = matrices.rows_summing_to_one(matrix)
    elif scaling == "unit-length":
        matrix = matrices.unit_rows(matrix)
    elif scaling == "length-10":  # DGMAE's recipe for Roman-empire, which subtracts the means of the raw columns
        offset = -(matrices.column_moments(matrix) if moments is None else moments)[0]
        matrix = matrices.scale_rows(matrix, 10 / np.sqrt(matrices.row_dots(matrix, matrix) + 1e-6))
    elif scaling == "standard":
        mean, variance = matrices.column_moments(matrix) if moments is None else moments
        scale = matrices.inverse(np.sqrt(variance * (variance > 1e-12 * mean**2)))  # constant columns become 0
        matrix = matrices.scale_columns(matrix, scale)
        offset = -mean * scale
    if isinstance(matrix, np.ndarray):
        return tensor(matrix if offset is None else matrix + offset)
    slots = torch.zeros(matrix.shape[0], dtype=torch.int64, device=device)
    return SparseFeatures(
        Pattern.of(matrix, device), tensor(matrix.data), slots, None if offset is None else tensor(offset)[None]
    )


def linear(x: Features, weight: Tensor) -> Tensor:
    """Returns `x @ weight`, shape (nodes, outputs)."""
    if isinstance(x, Tensor):
        return matmul(x, weight)
    rows = spmm(x.pattern, x.values, weight)
    if x.offset is not None:
        rows = rows + matmul(x.offset, weight).index_select(0, x.slots)
    if x.source is None:
        return rows
    if x.token is None:
        return rows.index_select(0, x.source)
    positions = x.source + x.slots * (x.source == len(rows))
    return torch.cat([rows, matmul(x.token, weight)]).index_select(0, positions)


def affine(x: Features, weight: Tensor, bias: Tensor) -> Tensor:
    """Returns `x @ weight + bias`, shape (nodes, outputs)."""
    return matmul(x, weight, bias) if isinstance(x, Tensor) else linear(x, weight) + bias


def select_rows(x: Features, rows: Tensor) -> Features:
    """Returns the features of the given nodes. It must come before `substitute` and `dropout`."""
    if isinstance(x, Tensor):
        return x.index_select(0, rows)
    pattern, positions = x.pattern.select_rows(rows)
    return replace(x, pattern=pattern, values=x.values[positions], slots=x.slots[rows])


def substitute(x: Features, source: Tensor, token: Tensor | None = None) -> Features:
    """Gives node i the features of node `source[i]`, or `token` (1, features) where that is the node count."""
    if isinstance(x, Tensor):
        return (x if token is None else torch.cat([x, token])).index_select(0, source)
    return replace(x, source=source, token=token)


@overload
def dropout(x: Tensor, rate: float, training: bool) -> Tensor: ...
@overload
def dropout(x: SparseFeatures, rate: float, training: bool) -> SparseFeatures: ...
def dropout(x: Features, rate: float, training: bool) -> Features:
    """Works as `functional.dropout` does, and keeps sparse features sparse."""
    if not training or rate == 0:
        return x
    if isinstance(x, Tensor):
        return x * dropout_factors(x.shape, rate, x)
    if x.offset is None and x.token is None:
        return replace(x, values=x.values * dropout_factors(x.values.shape, rate, x.values))
    nodes, columns = x.shape
    masks = dropout_factors((min(nodes, SHARED_MASKS), columns), rate, x.values)
    slots = torch.randperm(nodes, device=x.values.device) % len(masks)
    if x.offset is None:
        factors = dropout_factors(x.values.shape, rate, x.values)
    else:  # an entry and its offset are one number, so they must be dropped together
        factors = masks.take(slots.index_select(0, x.pattern.rows) * columns + x.pattern.columns)
    offset, token = (None if row is None else row * masks for row in (x.offset, x.token))
    return replace(x, values=x.values * factors, slots=slots, offset=offset, token=token)


def drop_columns(x: Features, rate: float) -> Features:
    """Zeroes each column with probability `rate`, for all nodes alike and without rescaling."""
    if isinstance(x, Tensor):
        return x * (torch.rand(x.shape[1], device=x.device) >= rate)
    kept = (torch.rand(x.shape[1], device=x.values.device) >= rate).float()
    offset = None if x.offset is None else x.offset * kept
    return replace(x, values=x.values * kept.index_select(0, x.pattern.columns), offset=offset)
