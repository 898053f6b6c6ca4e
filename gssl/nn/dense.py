"""Dense building blocks, in the forms that are fastest on a CPU."""

import math
import platform
from typing import Any

import torch
from torch import Tensor, nn

# On x86, oneDNN multiplies float32 up to twice as fast as the BLAS behind torch.mm.
_ONEDNN = platform.machine() in ("x86_64", "AMD64") and hasattr(torch.ops.mkldnn, "_linear_pointwise")
_ONEDNN_FROM = 500_000  # multiplications; below this its set-up costs more than it saves


def product(first: Tensor, second: Tensor) -> Tensor:
    """`first @ second`, without a gradient."""
    first, second = first.detach(), second.detach()
    if _ONEDNN and first.is_cpu and first.dtype == torch.float32 and first.numel() * second.shape[1] >= _ONEDNN_FROM:
        if not first.is_contiguous() and 4 * second.shape[1] < len(first):  # it copies its left side: take the smaller
            return product(second.T.contiguous(), first.T).T.contiguous()
        # Given a slice with gaps, it would fall back to a kernel that is hundreds of times slower.
        weight = second.T if second.T.is_contiguous() else second.contiguous().T
        return torch.ops.mkldnn._linear_pointwise(first, weight, None, "none", [], "")
    return first @ second


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, first: Tensor, second: Tensor) -> Tensor:
        ctx.save_for_backward(first, second)
        return product(first, second)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        first, second = ctx.saved_tensors
        return (
            product(grad, second.T) if ctx.needs_input_grad[0] else None,
            product(first.T, grad) if ctx.needs_input_grad[1] else None,
        )


def matmul(first: Tensor, second: Tensor) -> Tensor:
    return _Matmul.apply(first, second)


def dropout_factors(shape: tuple[int, ...], rate: float, like: Tensor) -> Tensor:
    """0 with probability `rate`, else 1 / (1 - rate). Each 64-bit draw serves four entries."""
    count = math.prod(shape)
    words = torch.empty((count + 3) // 4, dtype=torch.int64, device=like.device).random_(-(2**63), None)
    kept = words.view(torch.int16)[:count] >= round(rate * 2**16) - 2**15
    return kept.view(torch.uint8).to(like.dtype).mul_(1 / (1 - rate)).view(shape)


def glorot(rows: int, columns: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns)))


def start_small(*weights: Tensor) -> None:
    """Redraw (inputs, outputs) weights as `nn.Linear` does. On wide inputs, less of the start is left to unlearn."""
    for weight in weights:
        nn.init.uniform_(weight, -(len(weight) ** -0.5), len(weight) ** -0.5)


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(x, slope)
        return torch.prelu(x, slope)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, slope = ctx.saved_tensors
        positive = torch.ops.aten.threshold_backward(grad, x, 0)
        negative = grad - positive
        return positive.addcmul_(negative, slope), negative.mul_(x).sum().view(1)


class PReLU(nn.Module):
    """`nn.PReLU` with one slope, whose own backward pass is not vectorised on the CPU."""

    def __init__(self) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.full((1,), 0.25))

    def forward(self, x: Tensor) -> Tensor:
        return _PReLU.apply(x, self.slope)
