"""This Adam is torch's fused one without the classes of torch.optim, whose first use takes over a second."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

Gradients = dict[nn.Parameter, Tensor]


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
        gradients = _gradients(loss, list(self.state))
        for module in clip:
            gradients |= _clipped({p: gradients[p] for p in module.parameters() if p in gradients})
        self.update(gradients, rate, skip)

    def update(self, gradients: Gradients, rate: float, skip: Tensor | None = None) -> None:
        """Takes one step along the given gradients of some of its parameters."""
        means, squares, steps = zip(*(self.state[parameter] for parameter in gradients), strict=True)
        with torch.no_grad():
            adam(
                list(gradients), list(gradients.values()), list(means), list(squares), [], list(steps),
                fused=True, amsgrad=False, maximize=False, beta1=0.9, beta2=0.999, eps=1e-8, lr=rate,
                weight_decay=self.weight_decay, decoupled_weight_decay=self.decoupled,
                found_inf=None if skip is None else skip.float(),
            )  # fmt: skip


def minimise_groups(loss: Tensor, rates: dict[Adam, float]) -> None:
    """Backpropagates `loss` once, and steps each optimiser at its own learning rate, like torch's parameter groups."""
    gradients = _gradients(loss, [parameter for optimiser in rates for parameter in optimiser.state])
    for optimiser, rate in rates.items():
        optimiser.update({p: gradient for p, gradient in gradients.items() if p in optimiser.state}, rate)


def _gradients(loss: Tensor, parameters: list[nn.Parameter]) -> Gradients:
    """Returns the gradient of each parameter that the loss reaches."""
    found = zip(parameters, torch.autograd.grad(loss, parameters, allow_unused=True), strict=True)
    return {parameter: gradient.contiguous() for parameter, gradient in found if gradient is not None}


def _clipped(gradients: Gradients) -> Gradients:
    norm = nn.utils.get_total_norm(list(gradients.values()))
    factor = (norm + 1e-6).reciprocal().clamp(max=1)
    return {parameter: gradient * factor for parameter, gradient in gradients.items()}


class EarlyStopping:
    """Follows the lowest loss so far, and the epochs since then, without waiting for the device."""

    def __init__(self, device: torch.device, patience: float = math.inf) -> None:
        self.patience = patience
        self.lowest = torch.full((), math.inf, device=device)
        self.epochs_since = torch.zeros((), device=device)

    @property
    def stopped(self) -> Tensor:
        """Tells whether `patience` epochs have passed without a lower loss."""
        return self.epochs_since >= self.patience

    def improved(self, loss: Tensor) -> Tensor:
        """Records an epoch's loss, and tells whether it is the lowest so far."""
        improved = (loss < self.lowest) & ~self.stopped  # a GPU may run a few epochs past the stop
        self.lowest = torch.where(improved, loss.detach(), self.lowest)
        self.epochs_since = torch.where(improved, 0, self.epochs_since + 1)
        return improved


def cosine_decay(rate: float, epoch: int, epochs: int) -> float:
    """Returns the learning rate of a cosine schedule that falls from `rate` to 0 over `epochs`."""
    return rate * (1 + math.cos(math.pi * epoch / epochs)) / 2


@torch.no_grad()
def ema_update(target: nn.Module, online: nn.Module, momentum: float) -> None:
    """Updates the target network's parameters as an exponential moving average of the online network's."""
    for average, parameter in zip(target.parameters(), online.parameters(), strict=True):
        average.lerp_(parameter, 1 - momentum)
