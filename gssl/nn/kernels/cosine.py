"""These kernels normalise rows and take their cosines, with backward passes that make fewer copies than autograd's."""

from typing import Any

import torch
from torch import Tensor

from gssl.nn.features import SparseFeatures, linear
from gssl.nn.kernels.dense import product
from gssl.nn.kernels.lazy import FilteredFeatures, LowRank


def dots_and_squared_norms(prediction: LowRank, target: Tensor | FilteredFeatures) -> tuple[Tensor, Tensor, Tensor]:
    """Returns p·t, |p|² and |t|² for each row p of the prediction and the same row t of the target.

    With many wide, sparse rows, neither matrix is formed. The target gets no gradient.
    """
    if isinstance(target, FilteredFeatures):
        if _factored_is_cheaper(prediction, target):
            hidden, weight = prediction.hidden, prediction.weight
            dots = torch.linalg.vecdot(hidden, target.apply(linear(target.x, weight)))
            return dots, _LowRankSquaredNorms.apply(hidden, weight), target.squared_norms()
        target = target.dense()
    dots, squared_norms = _DotsAndSquaredNorms.apply(prediction.dense(), target)
    return dots, squared_norms, torch.linalg.vector_norm(target, dim=1).square()


def _factored_is_cheaper(prediction: LowRank, target: FilteredFeatures) -> bool:
    if not isinstance(target.x, SparseFeatures):
        return False
    rows, rank = prediction.hidden.shape
    nodes, columns = target.x.shape
    fewer_multiplications = rank * (columns + rows) < rows * columns
    return fewer_multiplications or 8 * rows < nodes  # a few rows are not worth making all of X dense


class _LowRankSquaredNorms(torch.autograd.Function):
    """Computes the squared norms of the rows of `hidden @ weight.T` through the Gram matrix of `weight`."""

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


class _DotsAndSquaredNorms(torch.autograd.Function):
    """Computes each row's dot product with a fixed row, and with itself."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, fixed: Tensor) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(rows, fixed)
        return torch.linalg.vecdot(rows, fixed), torch.linalg.vector_norm(rows, dim=1).square()

    @staticmethod
    def backward(ctx: Any, grad_dots: Tensor, grad_squares: Tensor) -> tuple[Tensor, None]:
        rows, fixed = ctx.saved_tensors
        return (fixed * grad_dots[:, None]).addcmul_(rows, grad_squares[:, None], value=2), None


class NormaliseRows(torch.autograd.Function):
    """Computes `functional.normalize` along the rows."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        scale = torch.linalg.vector_norm(x, dim=1, keepdim=True).clamp_(min=1e-8).reciprocal_()
        rows = x * scale
        ctx.save_for_backward(rows, scale)
        return rows

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        rows, scale = ctx.saved_tensors
        return grad.addcmul(rows, torch.linalg.vecdot(grad, rows)[:, None], value=-1).mul_(scale)
