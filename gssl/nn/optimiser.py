"""Fused Adam. The classes in torch.optim import the compiler on first use, which costs over a second."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    """With classic L2 decay, or AdamW's if `decoupled`. Make it after the parameters are on their device."""

    def __init__(self, parameters: Iterable[nn.Parameter], weight_decay: float = 0.0, decoupled: bool = False) -> None:
        self.weight_decay, self.decoupled = weight_decay, decoupled
        self.state = {p: (torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in parameters}

    def minimise(self, loss: Tensor, rate: float, clip: Iterable[nn.Module] = (), skip: Tensor | None = None) -> None:
        """One step down the gradient of `loss`, that of each module in `clip` cut to a norm of 1.

        Parameters that the loss does not reach stay as they are, and all do if `skip` is true.
        """
        found = zip(self.state, torch.autograd.grad(loss, list(self.state), allow_unused=True), strict=True)
        gradients = {parameter: gradient.contiguous() for parameter, gradient in found if gradient is not None}
        for module in clip:
            own = [parameter for parameter in module.parameters() if parameter in gradients]
            factor = (
                (nn.utils.get_total_norm([gradients[parameter] for parameter in own]) + 1e-6).reciprocal().clamp(max=1)
            )
            gradients |= {parameter: gradients[parameter] * factor for parameter in own}
        reached = [(parameter, gradient, *self.state[parameter]) for parameter, gradient in gradients.items()]
        parameters, grads, means, squares, steps = map(list, zip(*reached, strict=True))
        with torch.no_grad():
            adam(
                parameters, grads, means, squares, [], steps, fused=True, amsgrad=False, maximize=False,
                beta1=0.9, beta2=0.999, eps=1e-8, lr=rate, weight_decay=self.weight_decay,
                decoupled_weight_decay=self.decoupled, found_inf=None if skip is None else skip.float(),
            )  # fmt: skip


def cosine_decay(rate: float, epoch: int, epochs: int) -> float:
    return rate * (1 + math.cos(math.pi * epoch / epochs)) / 2


@torch.no_grad()
def follow(target: nn.Module, online: nn.Module, momentum: float) -> None:
    """Move a slowly changing copy a little towards the trained module."""
    for slow, fast in zip(target.parameters(), online.parameters(), strict=True):
        slow.lerp_(fast, 1 - momentum)
