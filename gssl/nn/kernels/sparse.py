"""Sparse products over a fixed pattern whose values may change and carry gradients.

No operation here builds a tensor of size edges x width.
"""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

warnings.filterwarnings("ignore", message="Sparse (CSR tensor support is in beta|invariant checks are implicitly)")


@dataclass(eq=False)
class Pattern:
    """Where a matrix is non-zero, sorted by row. For a graph, row i lists the nodes that i listens to."""

    rows: Tensor
    columns: Tensor
    shape: tuple[int, int]
    canonical: bool = False  # each row's columns are sorted and distinct, as torch's sparse tensors require
    _heads: dict[int, tuple["Pattern", Tensor]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> "Pattern":
        rows, columns = (torch.tensor(part, dtype=torch.int64, device=device) for part in matrix.tocoo().coords)
        return cls(rows, columns, matrix.shape, bool(matrix.has_canonical_format))

    @classmethod
    def with_loops(cls, adjacency: sparse.csr_array, device: torch.device) -> "Pattern":
        """A loop-free adjacency with one self-loop added to each node."""
        return cls.of(sparse.csr_array(adjacency + sparse.eye_array(adjacency.shape[0])).sorted_indices(), device)

    @classmethod
    def of_lists(cls, columns: Tensor, width: int) -> "Pattern":
        """From (rows, k): the same number of entries in each row, in any order and with any repeats."""
        rows = torch.arange(len(columns), device=columns.device).repeat_interleave(columns.shape[1])
        return cls(rows, columns.flatten(), (len(columns), width))

    @cached_property
    def starts(self) -> Tensor:
        return torch.searchsorted(self.rows, torch.arange(self.shape[0] + 1, device=self.rows.device))

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The transposed pattern, and for each of its entries the position of that entry here."""
        rows, order = self.columns.sort(stable=True)
        return Pattern(rows, self.rows[order], self.shape[::-1], self.canonical), order

    def per_head(self, heads: int) -> tuple["Pattern", Tensor]:
        """One copy per head, node i's head h being row i * heads + h; and each entry's original position."""
        if heads not in self._heads:
            head = torch.arange(heads, device=self.rows.device)
            rows, order = (self.rows[:, None] * heads + head).flatten().sort(stable=True)
            columns = (self.columns[:, None] * heads + head).flatten()[order]
            shape = self.shape[0] * heads, self.shape[1] * heads
            self._heads[heads] = Pattern(rows, columns, shape, self.canonical), order // heads
        return self._heads[heads]

    def select_rows(self, rows: Tensor) -> tuple["Pattern", Tensor]:
        """Those rows alone, and the position that each of their entries has here."""
        first = self.starts[rows]
        lengths = self.starts[rows + 1] - first
        owners = torch.repeat_interleave(lengths)
        places = torch.arange(len(owners), device=rows.device) + (first - lengths.cumsum(0) + lengths)[owners]
        return Pattern(owners, self.columns[places], (len(rows), self.shape[1]), self.canonical), places

    def without_zeros(self, values: Tensor) -> tuple["Pattern", Tensor]:
        kept = values.nonzero()[:, 0]
        return Pattern(self.rows[kept], self.columns[kept], self.shape, self.canonical), values[kept]

    def reduce_rows(self, values: Tensor, how: str = "sum") -> Tensor:
        return torch.segment_reduce(values, how, offsets=self.starts, unsafe=True)

    def matrix(self, values: Tensor) -> Tensor:
        entries = torch.stack([self.rows, self.columns])
        return torch.sparse_coo_tensor(entries, values, self.shape, device=values.device, is_coalesced=self.canonical)


def _weighted_sums(pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
    # embedding_bag is a CSR product by another name, and the fastest that torch has on a CPU.
    return functional.embedding_bag(
        pattern.columns,
        dense.detach().contiguous(),
        pattern.starts,
        mode="sum",
        per_sample_weights=values.detach(),
        include_last_offset=True,
    )


def _transposed_sums(pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
    transposed, order = pattern.transposed
    return _weighted_sums(transposed, values.index_select(0, order), dense)


def _sampled_dots(pattern: Pattern, first: Tensor, second: Tensor) -> Tensor:
    first, second = first.contiguous(), second.contiguous()
    if not pattern.canonical:  # this kernel takes any entries, but is slower
        return torch.ops.aten._embedding_bag_per_sample_weights_backward(
            first, second, pattern.columns, pattern.starts, pattern.rows, mode=0
        )
    zeros = first.new_zeros(len(pattern.rows))
    places = torch.sparse_csr_tensor(pattern.starts, pattern.columns, zeros, pattern.shape, device=first.device)
    return torch.sparse.sampled_addmm(places, first, second.T, beta=0).values()


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(values, dense)
        return _weighted_sums(pattern, values, dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        pattern, (values, dense), grad = ctx.pattern, ctx.saved_tensors, grad.contiguous()
        return (
            None,
            _sampled_dots(pattern, grad, dense) if ctx.needs_input_grad[1] else None,
            _transposed_sums(pattern, values, grad) if ctx.needs_input_grad[2] else None,
        )


def spmm(pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
    """The matrix with `values` at `pattern`, times `dense`."""
    return _SparseProduct.apply(pattern, values, dense)


class _EdgeDots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, first: Tensor, second: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(first, second)
        return _sampled_dots(pattern, first, second).clone()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        pattern, (first, second), grad = ctx.pattern, ctx.saved_tensors, grad.contiguous()
        return (
            None,
            _weighted_sums(pattern, grad, second) if ctx.needs_input_grad[1] else None,
            _transposed_sums(pattern, grad, first) if ctx.needs_input_grad[2] else None,
        )


def edge_dots(pattern: Pattern, first: Tensor, second: Tensor) -> Tensor:
    """`first[i] · second[j]` for each entry (i, j)."""
    return _EdgeDots.apply(pattern, first, second)


class _RowSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, scores: Tensor) -> Tensor:
        weights = (scores - pattern.reduce_rows(scores, "max").index_select(0, pattern.rows)).exp_()
        weights /= pattern.reduce_rows(weights).index_select(0, pattern.rows)
        ctx.pattern = pattern
        ctx.save_for_backward(weights)
        return weights

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        pattern, (weights,) = ctx.pattern, ctx.saved_tensors
        weighted = grad * weights
        return None, weighted.addcmul_(weights, pattern.reduce_rows(weighted).index_select(0, pattern.rows), value=-1)


def row_softmax(pattern: Pattern, scores: Tensor) -> Tensor:
    return _RowSoftmax.apply(pattern, scores)


def normalised(pattern: Pattern, weights: Tensor | None = None) -> Tensor:
    """The values of D^-½ A D^-½, with D the row sums. An entry is 0 where either sum is."""
    if weights is None:
        weights = torch.ones(len(pattern.rows), device=pattern.rows.device)
    scale = pattern.reduce_rows(weights).rsqrt().nan_to_num(posinf=0)
    return weights * scale.index_select(0, pattern.rows) * scale.index_select(0, pattern.columns)


def row_means(pattern: Pattern, weights: Tensor | None = None) -> Tensor:
    """The values of D⁻¹ A. A row that sums to 0 stays 0."""
    if weights is None:
        weights = torch.ones(len(pattern.rows), device=pattern.rows.device)
    return weights / pattern.reduce_rows(weights).clamp(min=1e-12).index_select(0, pattern.rows)
