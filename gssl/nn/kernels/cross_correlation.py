"""A decoder of node pairs that multiplies every layer of one end with every layer of the other.

Pairs pass in blocks, so that those products stay in the processor's cache and are never all held at once.
"""

from itertools import combinations
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from gssl.nn.kernels.dense import block_rows, product, with_gradients
from gssl.nn.layers import Dropout, Linear


class _Crossed(torch.autograd.Function):
    """From (2, pairs, layers, width) to (pairs, layers² x width)."""

    @staticmethod
    def forward(ctx: Any, ends: Tensor) -> Tensor:
        ctx.save_for_backward(ends)
        return (ends[0, :, :, None] * ends[1, :, None]).flatten(1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (ends,) = ctx.saved_tensors
        _, pairs, layers, width = ends.shape
        grad, found = grad.view(pairs, layers, layers, width), torch.empty_like(ends)
        for own, other, by_other in ((found[0], ends[1], grad.transpose(1, 2)), (found[1], ends[0], grad)):
            torch.mul(by_other[:, 0], other[:, :1], out=own)
            for layer in range(1, layers):
                own.addcmul_(by_other[:, layer], other[:, layer, None])
        return found


class CrossDecoder(nn.Module):
    """Its methods take `layers` as (nodes, layers, width) and `pairs` as (2, count)."""

    def __init__(self, layers: int, width: int, hidden: int, rate: float) -> None:
        super().__init__()
        self.first, self.dropout, self.last = Linear(layers**2 * width, hidden), Dropout(rate), Linear(hidden, 1)

    def loss(self, layers: Tensor, pairs: Tensor, signs: Tensor, weights: Tensor) -> Tensor:
        """Weighted cross-entropy, where the sign is 1 for an edge and -1 for a non-edge."""
        size, parameters = block_rows(len(self.first.weight), layers), list(self.parameters())
        loss, by_layers, *by_parameters = map(torch.zeros_like, (weights[0], layers, *parameters))
        for part, sign, weight in zip(pairs.split(size, dim=1), signs.split(size), weights.split(size), strict=True):
            ends = _ends(layers.detach(), part).requires_grad_()
            logits = self.last(self.dropout(self.first(_Crossed.apply(ends)).relu_()))[:, 0]
            own = functional.softplus(-sign * logits) @ weight
            by_ends, *others = torch.autograd.grad(own, [ends, *parameters])
            by_layers.flatten(1).index_add_(0, part.flatten(), by_ends.flatten(0, 1).flatten(1))
            for total, more in zip([loss, *by_parameters], [own.detach(), *others], strict=True):
                total += more
        return with_gradients(loss, [layers, *parameters], [by_layers, *by_parameters])

    @torch.no_grad()
    def both_orders(self, layers: Tensor, pairs: Tensor) -> Tensor:
        """The mean logit of (u, v) and (v, u), without dropout.

        Swapping the ends keeps one part of the hidden layer and negates the other, so both cost as much as one.
        """
        count = layers.shape[1]
        weight, mixed = self.first.weight.unflatten(0, (count, count, -1)), list(combinations(range(count), 2))
        kept = torch.cat([weight[a, a] for a in range(count)] + [(weight[a, b] + weight[b, a]) / 2 for a, b in mixed])
        negated = torch.cat([kept[:0], *((weight[a, b] - weight[b, a]) / 2 for a, b in mixed)])
        logits = []
        for part in pairs.split(block_rows(len(self.first.weight), layers), dim=1):
            u, v = _ends(layers, part)
            sums, differences = (u.new_empty(len(u), size, u.shape[2]) for size in (count + len(mixed), len(mixed)))
            torch.mul(u, v, out=sums[:, :count])
            for place, (a, b) in enumerate(mixed):
                there = u[:, a] * v[:, b]
                torch.addcmul(there, u[:, b], v[:, a], out=sums[:, count + place])
                torch.addcmul(there, u[:, b], v[:, a], value=-1, out=differences[:, place])
            even, odd = product(sums.flatten(1), kept, self.first.bias), product(differences.flatten(1), negated)
            hidden = (even + odd).relu_().add_(even.sub_(odd).relu_())
            logits.append(product(hidden, self.last.weight / 2, self.last.bias)[:, 0])
        return torch.cat(logits)


def _ends(layers: Tensor, pairs: Tensor) -> Tensor:
    return layers.index_select(0, pairs.flatten()).unflatten(0, (2, -1))
