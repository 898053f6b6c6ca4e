"""The contract between a method and the training loop."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, TypeVar

import torch
from torch import Tensor, nn

from gssl.analysis.panels import Panel
from gssl.methods.card import About
from gssl.methods.given import Given, Truth
from gssl.settings import Record
from gssl.store.files import Matrix

AnyMethod = TypeVar("AnyMethod", bound="Method")


class Method(nn.Module):
    """A method owns its modules, optimisers, step and checkpoint rule.

    The loop owns device, seed, snapshots and cancelling. It calls everything but `step` in evaluation
    mode, without gradients, and without using up the training's randomness.
    """

    about: ClassVar[About]
    Settings: ClassVar[type[Record]] = Record  # a trained method has the setting `epochs`

    def __init__(self, settings: Any, given: Given, device: torch.device) -> None:
        super().__init__()
        self.given, self.device = given, device
        self.stopped: bool | Tensor = False  # set it to end training early; on a GPU that may take a few more epochs
        self.checkpoint: tuple[int | Tensor, dict[str, Tensor]] | None = None
        self.snapshot: dict[str, Tensor] | None = None  # see `once_per_snapshot`

    def step(self, epoch: int) -> dict[str, Tensor]:
        """Train for one epoch. Each scalar becomes a loss curve or, named `Panel title/line`, a diagnostic one."""
        raise NotImplementedError

    def embed(self) -> Tensor | Matrix:
        """One row per node or, for a collection, per graph."""
        raise NotImplementedError

    def predict(self) -> Tensor:
        """Class scores (nodes, classes), from methods that use labels."""
        raise NotImplementedError

    def score_pairs(self, pairs: Tensor) -> Tensor | None:
        """How likely each of (2, count) pairs is an edge. None leaves it to the embeddings' cosine."""
        return None

    def diagnostics(self, truth: Truth) -> list[Panel]:
        """What a student should see at this epoch."""
        return []

    def keep(self, epochs_done: int, when: Tensor | None = None) -> None:
        """Make the present weights and buffers the ones that training ends on, unless it keeps later ones.

        Once there is a checkpoint, it is replaced only `when` that is true. A GPU decides this by itself.
        """
        if when is not None and self.checkpoint and not when.is_cpu:
            (epoch, kept), now = self.checkpoint, self.state_dict()
            self.checkpoint = (
                torch.where(when, epochs_done, epoch),
                {name: torch.where(when, value, kept[name]) for name, value in now.items()},
            )
        elif when is None or not self.checkpoint or when:
            self.checkpoint = epochs_done, {name: value.clone() for name, value in self.state_dict().items()}

    def tensor(self, values: Any) -> Tensor:
        if isinstance(values, int | float):  # filling needs no copy from the host, which would wait for a GPU
            return torch.full((), values, device=self.device)
        return torch.tensor(values, device=self.device)


def once_per_snapshot(compute: Callable[[AnyMethod], Tensor]) -> Callable[[AnyMethod], Tensor]:
    """For a pass over the graph that a snapshot's embedding, prediction and diagnostics all need."""

    @wraps(compute)
    def shared(self: AnyMethod) -> Tensor:
        if self.snapshot is None:
            return compute(self)
        if compute.__qualname__ not in self.snapshot:
            self.snapshot[compute.__qualname__] = compute(self)
        return self.snapshot[compute.__qualname__]

    return shared
