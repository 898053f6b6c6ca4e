"""These kernels run the cross-correlation decoder on `h` (nodes, layers, width) and `pairs` (2, count).

Pairs pass in blocks, so that their products stay in the processor's cache and are never all held at once.
"""

from itertools import combinations
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from gssl.nn.kernels.dense import block_rows, product, with_gradients

if TYPE_CHECKING:
    from gssl.nn.layers import Linear


def cross_entropy(mlp: nn.Module, h: Tensor, pairs: Tensor, signs: Tensor, weights: Tensor) -> Tensor:
    """Returns the weighted sum of softplus(-sign x logit), where `mlp` maps a pair's products to its logit."""
    parameters = list(mlp.parameters())
    loss = weights.new_zeros(())
    grad_h = torch.zeros_like(h)
    grad_parameters = [torch.zeros_like(parameter) for parameter in parameters]
    size = _block_size(h)
    for block, sign, weight in zip(pairs.split(size, dim=1), signs.split(size), weights.split(size), strict=True):
        ends = _gather_ends(h.detach(), block).requires_grad_()
        block_loss = functional.softplus(-sign * mlp(_CrossProducts.apply(ends))) @ weight
        grad_ends, *gradients = torch.autograd.grad(block_loss, [ends, *parameters])
        loss += block_loss.detach()
        grad_h.flatten(1).index_add_(0, block.flatten(), grad_ends.flatten(0, 1).flatten(1))
        for total, gradient in zip(grad_parameters, gradients, strict=True):
            total += gradient
    return with_gradients(loss, [h, *parameters], [grad_h, *grad_parameters])


@torch.no_grad()
def symmetric_logits(first: "Linear", last: "Linear", h: Tensor, pairs: Tensor) -> Tensor:
    """Returns the mean of `last(relu(first(products)))` over both orientations of each pair.

    Swapping the ends keeps an even part of the hidden layer and negates an odd part, so both cost as much as one.
    """
    _, layers, width = h.shape
    weight = first.weight.unflatten(0, (layers, layers, -1))
    mixed = list(combinations(range(layers), 2))
    same_layer = [weight[a, a] for a in range(layers)]
    even_weight = torch.cat(same_layer + [(weight[a, b] + weight[b, a]) / 2 for a, b in mixed])
    odd_weight = torch.cat([even_weight[:0]] + [(weight[a, b] - weight[b, a]) / 2 for a, b in mixed])  # may be empty
    logits = []
    for block in pairs.split(_block_size(h), dim=1):
        u, v = _gather_ends(h, block)
        sums = u.new_empty(len(u), layers + len(mixed), width)
        differences = u.new_empty(len(u), len(mixed), width)
        torch.mul(u, v, out=sums[:, :layers])
        for index, (a, b) in enumerate(mixed):
            one_way = u[:, a] * v[:, b]
            torch.addcmul(one_way, u[:, b], v[:, a], out=sums[:, layers + index])
            torch.addcmul(one_way, u[:, b], v[:, a], value=-1, out=differences[:, index])
        even = product(sums.flatten(1), even_weight, first.bias)
        odd = product(differences.flatten(1), odd_weight)
        hidden = (even + odd).relu_().add_(even.sub_(odd).relu_())
        logits.append(product(hidden, last.weight / 2, last.bias)[:, 0])
    return torch.cat(logits)


def _block_size(h: Tensor) -> int:
    _, layers, width = h.shape
    return block_rows(layers**2 * width, h)


def _gather_ends(h: Tensor, pairs: Tensor) -> Tensor:
    """Returns both nodes of each pair, shape (2, pairs, layers, width)."""
    return h.index_select(0, pairs.flatten()).unflatten(0, (2, -1))


class _CrossProducts(torch.autograd.Function):
    """Multiplies every layer of one end with every layer of the other, giving (pairs, layers² x width)."""

    @staticmethod
    def forward(ctx: Any, ends: Tensor) -> Tensor:
        ctx.save_for_backward(ends)
        return (ends[0, :, :, None] * ends[1, :, None]).flatten(1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (ends,) = ctx.saved_tensors
        _, pairs, layers, width = ends.shape
        grad = grad.view(pairs, layers, layers, width)
        grad_ends = torch.empty_like(ends)
        for end, by_other_layer in enumerate([grad.transpose(1, 2), grad]):
            other = ends[1 - end]
            torch.mul(by_other_layer[:, 0], other[:, :1], out=grad_ends[end])
            for layer in range(1, layers):
                grad_ends[end].addcmul_(by_other_layer[:, layer], other[:, layer, None])
        return grad_ends
