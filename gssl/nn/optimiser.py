"""Fused Adam. The classes in torch.optim import the compiler on first use, which costs over a second."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    """With classic L2 decay. Make it after the parameters are on their device."""

    def __init__(self, parameters: Iterable[nn.Parameter], weight_decay: float = 0.0) -> None:
        self.weight_decay = weight_decay
        self.state = {p: (torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in parameters}

    def minimise(self, loss: Tensor, rate: float) -> None:
        """One step down the gradient of `loss`. Parameters that it does not reach stay as they are."""
        gradients = torch.autograd.grad(loss, list(self.state), allow_unused=True)
        reached = [
            (p, g.contiguous(), *self.state[p]) for p, g in zip(self.state, gradients, strict=True) if g is not None
        ]
        parameters, grads, means, squares, steps = map(list, zip(*reached, strict=True))
        with torch.no_grad():
            adam(
                parameters, grads, means, squares, [], steps, fused=True, amsgrad=False, maximize=False,
                beta1=0.9, beta2=0.999, eps=1e-8, lr=rate, weight_decay=self.weight_decay,
            )  # fmt: skip


def cosine_decay(rate: float, epoch: int, epochs: int) -> float:
    return rate * (1 + math.cos(math.pi * epoch / epochs)) / 2
