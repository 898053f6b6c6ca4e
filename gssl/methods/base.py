"""`Method` is the contract between a method that trains a network and the training loop."""

import sys
from collections.abc import Callable
from functools import wraps
from types import FrameType
from typing import Any, ClassVar, TypeVar, get_args

import numpy as np
import torch
from torch import Tensor, nn

from gssl.data.matrices import column_moments
from gssl.methods.contract import BaseMethod
from gssl.methods.given import COLUMN_MOMENTS, FittedScaling, Given
from gssl.nn import features

AnyMethod = TypeVar("AnyMethod", bound="Method")


class Method(BaseMethod, nn.Module):
    """A method owns its modules, optimisers, step and checkpoint rule.

    The loop owns device, seed, snapshots and cancelling. It calls everything but `step` in evaluation
    mode, without gradients, and without using up the training's randomness.
    """

    uses_torch = True
    on_stage: ClassVar[Callable[[str, dict[str, Any], FrameType], None] | None] = None  # set while a step is recorded

    def __init__(self, settings: Any, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        self.device = device
        self.stopped: bool | Tensor = False  # set it to end training early; on a GPU that may take a few more epochs
        self.checkpoint: tuple[int | Tensor, dict[str, Tensor]] | None = None
        self.snapshot: dict[str, Tensor] | None = None  # see `once_per_snapshot`

    def step(self, epoch: int) -> dict[str, Tensor]:
        """Trains for one epoch and returns scalars by name.

        Each becomes a loss curve or, if it is named `Panel title/line`, a curve among the diagnostics.
        """
        raise NotImplementedError

    def score_pairs(self, pairs: Tensor) -> Tensor | None:
        """Scores (2, pairs) node pairs as edges with a decoder, or returns None to leave that to the cosine."""
        return None

    @staticmethod
    def stage(name: str, /, **values: Any) -> None:
        """Names the lines above this call as a stage of the step, and `values` as what they computed.

        The page How it works shows both. The lines reach back to the last blank line or stage. In ordinary training,
        this does nothing.
        """
        if Method.on_stage:
            Method.on_stage(name, values, sys._getframe(1))

    def keep(self, epochs_done: int, when: Tensor | None = None) -> None:
        """Saves the present weights and buffers as the checkpoint that training ends on.

        Once there is a checkpoint, it is replaced only `when` that is true. A GPU decides this by itself.
        """
        if when is not None and self.checkpoint and not when.is_cpu:
            epoch, kept = self.checkpoint
            self.checkpoint = (
                torch.where(when, epochs_done, epoch),
                {name: torch.where(when, value, kept[name]) for name, value in self.state_dict().items()},
            )
        elif when is None or not self.checkpoint or when:
            self.checkpoint = epochs_done, {name: value.clone() for name, value in self.state_dict().items()}

    def scaled_features(self, scaling: features.Scaling, dense: bool = False) -> features.Features:
        """Returns the graph's features on the device. Another graph is scaled by the training graph's columns."""
        inputs, moments = self.given.graph.inputs, None
        if scaling in get_args(FittedScaling):
            moments = self.given.fit(COLUMN_MOMENTS, lambda: np.array(column_moments(inputs)))
        return features.on_device(inputs, scaling, self.device, dense, moments)

    def tensor(self, values: Any) -> Tensor:
        """Copies a number or an array to the method's device."""
        if isinstance(values, int | float):  # filling needs no copy from the host, which would wait for a GPU
            return torch.full((), values, device=self.device)
        return torch.tensor(values, device=self.device)


def once_per_snapshot(compute: Callable[[AnyMethod], Tensor]) -> Callable[[AnyMethod], Tensor]:
    """Caches a forward pass for the length of a snapshot, whose embedding, prediction and diagnostics all need it."""

    @wraps(compute)
    def shared(self: AnyMethod) -> Tensor:
        if self.snapshot is None:
            return compute(self)
        if compute.__qualname__ not in self.snapshot:
            self.snapshot[compute.__qualname__] = compute(self)
        return self.snapshot[compute.__qualname__]

    return shared
