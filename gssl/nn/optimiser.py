"""This Adam is torch's fused one without the classes of torch.optim, whose first use takes over a second."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    """Runs Adam with classic L2 decay, or AdamW if `decoupled`. Make it after the parameters are on their device."""

    def __init__(self, parameters: Iterable[nn.Parameter], weight_decay: float = 0.0, decoupled: bool = False) -> None:
        self.weight_decay = weight_decay
        self.decoupled = decoupled
        # Each parameter has its first moment, second moment and step count.
        self.state = {p: (torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in parameters}

    def minimise(self, loss: Tensor, rate: float, clip: Iterable[nn.Module] = (), skip: Tensor | None = None) -> None:
        """Backpropagates `loss` and takes one step at the learning rate `rate`.

        The gradient of each module in `clip` is clipped to norm 1. Parameters that the loss does not reach stay as
        they are, and all do if `skip` is true.
        """
        all_gradients = torch.autograd.grad(loss, list(self.state), allow_unused=True)
        gradients = {
            parameter: gradient.contiguous()
            for parameter, gradient in zip(self.state, all_gradients, strict=True)
            if gradient is not None
        }
        for module in clip:
            gradients |= _clipped({p: gradients[p] for p in module.parameters() if p in gradients})
        means, squares, steps = zip(*(self.state[parameter] for parameter in gradients), strict=True)
        with torch.no_grad():
            adam(
                list(gradients), list(gradients.values()), list(means), list(squares), [], list(steps),
                fused=True, amsgrad=False, maximize=False, beta1=0.9, beta2=0.999, eps=1e-8, lr=rate,
                weight_decay=self.weight_decay, decoupled_weight_decay=self.decoupled,
                found_inf=None if skip is None else skip.float(),
            )  # fmt: skip


def _clipped(gradients: dict[nn.Parameter, Tensor]) -> dict[nn.Parameter, Tensor]:
    norm = nn.utils.get_total_norm(list(gradients.values()))
    factor = (norm + 1e-6).reciprocal().clamp(max=1)
    return {parameter: gradient * factor for parameter, gradient in gradients.items()}


def cosine_decay(rate: float, epoch: int, epochs: int) -> float:
    """Returns the learning rate of a cosine schedule that falls from `rate` to 0 over `epochs`."""
    return rate * (1 + math.cos(math.pi * epoch / epochs)) / 2


@torch.no_grad()
def ema_update(target: nn.Module, online: nn.Module, momentum: float) -> None:
    """Updates the target network's parameters as an exponential moving average of the online network's."""
    for average, parameter in zip(target.parameters(), online.parameters(), strict=True):
        average.lerp_(parameter, 1 - momentum)
