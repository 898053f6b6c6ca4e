"""The contract between a method and the training loop."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from gssl.data.graph import Graph
from gssl.methods.card import About
from gssl.settings import Record
from gssl.store.files import Matrix


class Method(nn.Module):
    """A method owns its modules, optimisers and step. The loop owns device, seed, snapshots and cancelling.

    A trained method has the setting `epochs`. Its graph comes without labels.
    """

    about: ClassVar[About]
    Settings: ClassVar[type[Record]] = Record

    def __init__(self, settings: Any, graph: Graph, device: torch.device) -> None:
        super().__init__()

    def step(self, epoch: int) -> dict[str, Tensor]:
        """Train for one epoch. Each returned scalar becomes a curve under its name."""
        raise NotImplementedError

    def embed(self) -> Tensor | Matrix:
        """One row per node. The loop calls this in evaluation mode, without gradients."""
        raise NotImplementedError
