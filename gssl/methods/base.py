"""The contract between a method and the training loop."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from gssl.analysis.panels import Panel
from gssl.methods.card import About
from gssl.methods.given import Given, Truth
from gssl.settings import Record
from gssl.store.files import Matrix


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
        self.stopped = False  # set it to end training early
        self.checkpoint: tuple[int, dict[str, Tensor]] | None = None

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

    def keep(self, epochs_done: int) -> None:
        """Make the present weights and buffers the ones that training ends on, unless it keeps later ones."""
        self.checkpoint = epochs_done, {name: value.clone() for name, value in self.state_dict().items()}

    def tensor(self, values: Any) -> Tensor:
        return torch.tensor(values, device=self.device)
