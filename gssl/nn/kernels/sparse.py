"""These kernels compute sparse products over a fixed pattern whose values may change and carry gradients.

No operation here builds a tensor of size edges x hidden.
"""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

warnings.filterwarnings("ignore", message="Sparse (CSR tensor support is in beta|invariant checks are implicitly)")


@dataclass(eq=False)
class Pattern:
    """Holds the sparsity pattern of a matrix, sorted by row. Its values travel apart, one for each entry.

    For a graph, row i lists the nodes that i aggregates from: `rows` is PyG's `edge_index[1]`, `columns` its `[0]`.
    A weighted graph's pattern also holds its `edge_weights`, which `normalised`, `row_means` and attention apply.
    """

    rows: Tensor  # (entries,)
    columns: Tensor  # (entries,)
    shape: tuple[int, int]
    canonical: bool = False  # each row's columns are sorted and distinct, as torch's sparse tensors require
    edge_weights: Tensor | None = None  # (entries,) positive; PyG's `edge_weight`
    _heads: dict[int, tuple["Pattern", Tensor]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> "Pattern":
        """Returns the pattern of a SciPy matrix, with its entries in the order of `matrix.data`."""
        rows, columns = (torch.tensor(part, dtype=torch.int64, device=device) for part in matrix.tocoo().coords)
        return cls(rows, columns, matrix.shape, bool(matrix.has_canonical_format))

    @classmethod
    def of_graph(cls, adjacency: sparse.csr_array, device: torch.device) -> "Pattern":
        """Returns the pattern of an adjacency matrix, whose values become the edge weights unless they are all 1."""
        pattern = cls.of(adjacency, device)
        if (adjacency.data == 1).all():
            return pattern
        return replace(pattern, edge_weights=torch.tensor(adjacency.data, dtype=torch.float32, device=device))

    @classmethod
    def with_loops(cls, adjacency: sparse.csr_array, device: torch.device) -> "Pattern":
        """Returns the pattern of A + I, for an adjacency A without self-loops. Each self-loop has the weight 1."""
        looped = sparse.csr_array(adjacency + sparse.eye_array(adjacency.shape[0]))
        return cls.of_graph(looped.sorted_indices(), device)

    @classmethod
    def of_lists(cls, columns: Tensor, width: int) -> "Pattern":
        """Returns the pattern whose row i has the entries `columns[i]`, in any order and with any repeats."""
        rows = torch.arange(len(columns), device=columns.device).repeat_interleave(columns.shape[1])
        return cls(rows, columns.flatten(), (len(columns), width))

    @cached_property
    def is_loop(self) -> Tensor:
        """Tells for each entry whether it lies on the diagonal."""
        return self.rows == self.columns

    @cached_property
    def starts(self) -> Tensor:
        """Returns the CSR row pointers, shape (rows + 1,)."""
        return torch.searchsorted(self.rows, torch.arange(self.shape[0] + 1, device=self.rows.device))

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """Returns the transposed pattern, and for each of its entries the position of that entry here."""
        rows, order = self.columns.sort(stable=True)
        return Pattern(rows, self.rows[order], self.shape[::-1], self.canonical, self._weights_at(order)), order

    def per_head(self, heads: int) -> tuple["Pattern", Tensor]:
        """Returns one copy per head, node i's head h being row i * heads + h, and each entry's position here."""
        if heads not in self._heads:
            head = torch.arange(heads, device=self.rows.device)
            rows, order = (self.rows[:, None] * heads + head).flatten().sort(stable=True)
            columns = (self.columns[:, None] * heads + head).flatten()[order]
            shape = self.shape[0] * heads, self.shape[1] * heads
            original = order // heads
            self._heads[heads] = Pattern(rows, columns, shape, self.canonical, self._weights_at(original)), original
        return self._heads[heads]

    def _weights_at(self, positions: Tensor) -> Tensor | None:
        return None if self.edge_weights is None else self.edge_weights[positions]

    def weighted(self, factors: Tensor | None = None) -> Tensor:
        """Returns each entry's edge weight times its factor, such as a 0/1 mask. Both are 1 by default."""
        if factors is None:
            factors = torch.ones(len(self.rows), device=self.rows.device)
        return factors if self.edge_weights is None else factors * self.edge_weights

    def select_rows(self, rows: Tensor) -> tuple["Pattern", Tensor]:
        """Returns the pattern of those rows alone, and the position that each of their entries has here."""
        first = self.starts[rows]
        lengths = self.starts[rows + 1] - first
        new_rows = torch.repeat_interleave(lengths)
        positions = torch.arange(len(new_rows), device=rows.device) + (first - lengths.cumsum(0) + lengths)[new_rows]
        return Pattern(new_rows, self.columns[positions], (len(rows), self.shape[1]), self.canonical), positions

    def without_zeros(self, values: Tensor) -> "SparseMatrix":
        """Returns the matrix of the entries whose value is not 0. On a GPU, this makes the host wait."""
        kept = values.nonzero()[:, 0]
        return SparseMatrix(Pattern(self.rows[kept], self.columns[kept], self.shape, self.canonical), values[kept])

    def reduce_rows(self, values: Tensor, how: str = "sum") -> Tensor:
        """Returns the sum, or the "max", of each row's values."""
        return torch.segment_reduce(values, how, offsets=self.starts, unsafe=True)

    def indices(self) -> Tensor:
        """Returns each entry's row and column, shape (2, entries)."""
        return torch.stack([self.rows, self.columns])

    def matrix(self, values: Tensor) -> Tensor:
        """Returns a torch COO tensor with these values."""
        return torch.sparse_coo_tensor(
            self.indices(), values, self.shape, device=values.device, is_coalesced=self.canonical
        )


class SparseMatrix(NamedTuple):
    """Pairs a pattern with its values."""

    pattern: Pattern
    values: Tensor  # (entries,)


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
    mask = torch.sparse_csr_tensor(pattern.starts, pattern.columns, zeros, pattern.shape, device=first.device)
    return torch.sparse.sampled_addmm(mask, first, second.T, beta=0).values()


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(values, dense)
        return _weighted_sums(pattern, values, dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        pattern = ctx.pattern
        values, dense = ctx.saved_tensors
        grad = grad.contiguous()
        return (
            None,
            _sampled_dots(pattern, grad, dense) if ctx.needs_input_grad[1] else None,
            _transposed_sums(pattern, values, grad) if ctx.needs_input_grad[2] else None,
        )


def spmm(pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
    """Multiplies the sparse matrix that has `values` at `pattern` by `dense`. Both get gradients."""
    return _SparseProduct.apply(pattern, values, dense)


class _EdgeDots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, first: Tensor, second: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(first, second)
        return _sampled_dots(pattern, first, second).clone()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        pattern = ctx.pattern
        first, second = ctx.saved_tensors
        grad = grad.contiguous()
        return (
            None,
            _weighted_sums(pattern, grad, second) if ctx.needs_input_grad[1] else None,
            _transposed_sums(pattern, grad, first) if ctx.needs_input_grad[2] else None,
        )


def edge_dots(pattern: Pattern, first: Tensor, second: Tensor) -> Tensor:
    """Returns `first[i] · second[j]` for each entry (i, j)."""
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
        pattern = ctx.pattern
        (weights,) = ctx.saved_tensors
        weighted = grad * weights
        return None, weighted.addcmul_(weights, pattern.reduce_rows(weighted).index_select(0, pattern.rows), value=-1)


def row_softmax(pattern: Pattern, scores: Tensor) -> Tensor:
    """Returns the softmax of the (entries,) scores within each row."""
    return _RowSoftmax.apply(pattern, scores)


def normalised(pattern: Pattern, factors: Tensor | None = None) -> Tensor:
    """Returns the values of D^-½ A D^-½, where A is `pattern.weighted(factors)` and D its row sums. 1/√0 is 0."""
    weights = pattern.weighted(factors)
    scale = pattern.reduce_rows(weights).rsqrt().nan_to_num(posinf=0)
    return weights * scale.index_select(0, pattern.rows) * scale.index_select(0, pattern.columns)


def row_means(pattern: Pattern, factors: Tensor | None = None) -> Tensor:
    """Returns the values of D⁻¹ A, where A is `pattern.weighted(factors)`. A row that sums to 0 stays 0."""
    weights = pattern.weighted(factors)
    return weights / pattern.reduce_rows(weights).clamp(min=1e-12).index_select(0, pattern.rows)
