"""These are the dense building blocks, in the forms that are fastest on a CPU."""

import math
import platform
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

# On x86, oneDNN multiplies float32 up to twice as fast as the BLAS behind torch.mm.
_ONEDNN = platform.machine() in ("x86_64", "AMD64") and hasattr(torch.ops.mkldnn, "_linear_pointwise")
_ONEDNN_FROM = 500_000  # multiplications; below this its set-up costs more than it saves
_BLOCK_VALUES = 2**20  # a few such tensors fit a processor's cache


def product(first: Tensor, second: Tensor, bias: Tensor | None = None) -> Tensor:
    """Returns `first @ second + bias`, without a gradient."""
    first, second = first.detach(), second.detach()
    if bias is not None:
        bias = bias.detach()
    if _ONEDNN and first.is_cpu and first.dtype == torch.float32 and first.numel() * second.shape[1] >= _ONEDNN_FROM:
        # It copies a left side that is not contiguous, so let that be the smaller.
        if bias is None and not first.is_contiguous() and 4 * second.shape[1] < len(first):
            return product(second.T.contiguous(), first.T).T.contiguous()
        # Given a slice with gaps, it would fall back to a kernel that is hundreds of times slower.
        weight = second.T if second.T.is_contiguous() else second.contiguous().T
        return torch.ops.mkldnn._linear_pointwise(first, weight, bias, "none", [], "")
    return first @ second if bias is None else torch.addmm(bias, first, second)


def _transposed_product(first: Tensor, second: Tensor) -> Tensor:
    """Returns `first.T @ second`, without a gradient. oneDNN need not transpose two tall matrices of similar shape."""
    narrow, wide = sorted((first.shape[1], second.shape[1]))
    tall_and_alike = len(first) >= max(1024, 4 * wide) and 32 <= wide <= 4 * narrow
    if _ONEDNN and first.is_cpu and first.dtype == torch.float32 and tall_and_alike:
        left, right = (part.detach().contiguous().to_mkldnn() for part in (first, second))
        return torch.mkldnn_linear_backward_weights(left, right, first.new_empty(0, 0), False)[0]
    return product(first.T, second)


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, first: Tensor, second: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(first, second)
        return product(first, second, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        first, second = ctx.saved_tensors
        return (
            product(grad, second.T) if ctx.needs_input_grad[0] else None,
            _transposed_product(first, grad) if ctx.needs_input_grad[1] else None,
            grad.sum(dim=0) if ctx.needs_input_grad[2] else None,
        )


def matmul(first: Tensor, second: Tensor, bias: Tensor | None = None) -> Tensor:
    """Returns `first @ second + bias` for two matrices, using `product` in both passes."""
    return _Matmul.apply(first, second, bias)


def block_rows(width: int, like: Tensor) -> int:
    """Returns how many rows of `width` columns to work on at a time on the device of `like`.

    On a CPU a block fits the cache. Elsewhere, blocks only bound the memory.
    """
    return max(_BLOCK_VALUES * (1 if like.is_cpu else 32) // width, 16)


class _KnownGradients(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, value: Tensor, gradients: Sequence[Tensor], *inputs: Tensor) -> Tensor:
        ctx.gradients = gradients
        return value.clone()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(grad * gradient for gradient in ctx.gradients)


def with_gradients(value: Tensor, inputs: Sequence[Tensor], gradients: Sequence[Tensor]) -> Tensor:
    """Attaches known `gradients` with respect to `inputs` to a scalar, for a loss that is computed block by block."""
    return _KnownGradients.apply(value, gradients, *inputs)


def dropout_factors(shape: tuple[int, ...], rate: float, like: Tensor) -> Tensor:
    """Returns a dropout mask: 0 with probability `rate`, else 1 / (1 - rate). Each 64-bit draw serves four entries."""
    count = math.prod(shape)
    words = torch.empty((count + 3) // 4, dtype=torch.int64, device=like.device).random_(-(2**63), None)
    kept = words.view(torch.int16)[:count] >= round(rate * 2**16) - 2**15
    return kept.view(torch.uint8).to(like.dtype).mul_(1 / (1 - rate)).view(shape)


def glorot(rows: int, columns: int) -> nn.Parameter:
    """Returns a Glorot-uniform weight matrix."""
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns)))


def glorot_normal(shape: tuple[int, ...], fans: int) -> nn.Parameter:
    """Returns Glorot-normal weights with gain √2, as in DGL's GAT layers. `fans` is fan-in plus fan-out."""
    return nn.Parameter(torch.randn(shape) * (2 / math.sqrt(fans)))


def init_like_linear(*weights: Tensor) -> None:
    """Reinitialises (inputs, outputs) weights as `nn.Linear` does: uniformly within ±1/√inputs."""
    for weight in weights:
        bound = len(weight) ** -0.5
        nn.init.uniform_(weight, -bound, bound)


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
    """Computes `nn.PReLU` with one slope. Unlike torch's, its backward pass is vectorised on the CPU."""

    def __init__(self) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.full((1,), 0.25))

    def forward(self, x: Tensor) -> Tensor:
        return _PReLU.apply(x, self.slope)
