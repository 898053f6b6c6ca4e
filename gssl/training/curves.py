"""The scalars that each training step returns are collected into curves, and checked for divergence."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from gssl.errors import GsslError

if TYPE_CHECKING:
    from torch import Tensor


class Curves:
    """Keeps each epoch's scalars on the device until a snapshot needs them, so that no step waits for a GPU."""

    def __init__(self) -> None:
        self.on_device: dict[str, list[tuple[int, Tensor]]] = defaultdict(list)
        self.on_host: dict[str, np.ndarray] = {}

    def add(self, epoch: int, scalars: Mapping[str, "Tensor | float"]) -> None:
        import torch

        if not isinstance(scalars, Mapping):
            raise GsslError('step must return a dictionary of scalars, such as {"loss": loss}.')
        for name, value in scalars.items():
            self.on_device[name].append((epoch, torch.as_tensor(value).detach().reshape(())))

    def fetch(self) -> dict[str, np.ndarray]:
        """Returns each curve as (points, 2) of epoch and value. Raises if a value is not finite."""
        for name, points in self.on_device.items():
            import torch

            epochs, scalars = zip(*points, strict=True)
            values = torch.stack(scalars).float().numpy(force=True)
            finite = np.isfinite(values)
            if not finite.all():
                raise diverged(name, epochs[finite.argmin()])
            earlier = self.on_host.get(name, np.zeros((0, 2)))
            self.on_host[name] = np.vstack([earlier, np.column_stack([epochs, values])])
        self.on_device.clear()
        return self.on_host


def diverged(what: str, epoch: int) -> GsslError:
    """Returns the error for a loss, embedding or prediction that is not finite."""
    return GsslError(
        f"Training diverged: the {what} was not finite at epoch {epoch}. "
        "Try a lower learning rate, or features of a smaller scale."
    )
