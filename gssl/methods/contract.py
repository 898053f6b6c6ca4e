"""`BaseMethod` is the part of the contract between a method and the training loop that needs no torch."""

from typing import TYPE_CHECKING, Any, ClassVar, TypeGuard

import numpy as np

from gssl.analysis.panels import Panel
from gssl.methods.card import About
from gssl.methods.given import Given, Truth
from gssl.settings import Record
from gssl.store.files import Matrix

if TYPE_CHECKING:
    from torch import Tensor

    from gssl.methods.base import Method


class BaseMethod:
    """A method that subclasses this directly does all its work in its constructor, on the CPU and without torch.

    One that trains a network subclasses `Method`.
    """

    about: ClassVar[About]
    Settings: ClassVar[type[Record]] = Record  # a trained method has the setting `epochs`
    transductive: ClassVar[str] = ""  # why its weights cannot embed another graph, as a clause after "because"
    uses_torch: ClassVar[bool] = False

    def __init__(self, settings: Any, given: Given, device: object) -> None:
        super().__init__()
        self.given = given

    def embed(self) -> "Tensor | Matrix":
        """Returns the embedding: a row for each node or, in a collection, for each graph."""
        raise NotImplementedError

    def predict(self) -> "Tensor | np.ndarray":
        """Returns (nodes, classes) logits. Only methods that use labels implement it."""
        raise NotImplementedError

    def diagnostics(self, truth: Truth) -> list[Panel]:
        """Returns the panels that the Train page shows for this epoch."""
        return []


def is_network(method: BaseMethod) -> TypeGuard["Method"]:
    """Tells whether a method is a `Method`, without importing torch."""
    return method.uses_torch


def on_host(values: "Tensor | Matrix") -> Any:
    """Copies a tensor to a NumPy array, which later steps cannot change. Anything else is returned as it is."""
    return values.numpy(force=True).copy() if hasattr(values, "numpy") else values
