"""This kernel applies a polynomial filter in the Chebyshev basis, in memory that does not grow with its order."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from gssl.nn.kernels.sparse import SparseMatrix, spmm


def _basis(matrix: SparseMatrix, x: Tensor, count: int) -> Iterator[Tensor]:
    """Yields T_k(M) X for the first `count` values of k, by the recurrence B_k = 2 M B_{k-1} - B_{k-2}."""
    doubled = 2 * matrix.values
    previous, current = x, spmm(*matrix, x)
    yield previous
    yield current
    for _ in range(count - 2):
        previous, current = current, spmm(matrix.pattern, doubled, current).sub_(previous)
        yield current


class _ChebyshevFilter(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, coefficients: Tensor, x: Tensor) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(coefficients, x)
        filtered = torch.zeros_like(x)
        for coefficient, term in zip(coefficients, _basis(matrix, x, len(coefficients)), strict=True):
            filtered.addcmul_(term, coefficient)
        return filtered

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor | None]:
        # M is symmetric, so ⟨G, T_k(M) X⟩ = ⟨T_k(M) G, X⟩, and one recurrence on G gives both gradients.
        coefficients, x = ctx.saved_tensors
        grad_x = torch.zeros_like(x) if ctx.needs_input_grad[2] else None
        dots = []
        for coefficient, term in zip(coefficients, _basis(ctx.matrix, grad, len(coefficients)), strict=True):
            dots.append(term.flatten() @ x.flatten())
            if grad_x is not None:
                grad_x.addcmul_(term, coefficient)
        return None, torch.stack(dots), grad_x


def chebyshev_filter(matrix: SparseMatrix, coefficients: Tensor, x: Tensor) -> Tensor:
    """Returns Σ_k coefficients[k] T_k(M) X, for a symmetric `matrix` M and at least two coefficients."""
    return _ChebyshevFilter.apply(matrix, coefficients, x)
