"""Methods draw from the global generators of torch, NumPy and Python. These functions seed and protect all three.

They never import torch. A method that draws from it has done so already.
"""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch.types import Device


def seed_everything(seed: int) -> None:
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    np.random.seed(seed % 2**32)
    random.seed(seed)


@contextmanager
def fork_rng(device: "Device") -> Iterator[None]:
    """Restores the generators' states on exit, so that draws inside the block change none outside it."""
    torch = sys.modules.get("torch")
    numpy_state = np.random.get_state()
    python_state = random.getstate()
    try:
        with torch.random.fork_rng([device] if str(device).startswith("cuda") else []) if torch else nullcontext():
            yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
