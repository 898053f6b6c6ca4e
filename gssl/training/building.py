"""Builds a method and puts it in the mode for training or for evaluation. Only a network needs torch for that."""

from collections.abc import Iterator
from contextlib import contextmanager

from gssl.methods.contract import BaseMethod, is_network
from gssl.methods.given import Given
from gssl.settings import Value
from gssl.training.randomness import fork_rng, seed_everything


@contextmanager
def built(
    method_class: type[BaseMethod], settings: dict[str, Value], given: Given, seed: int, device: str
) -> Iterator[BaseMethod]:
    """Yields a new method. Within the block, random draws follow `seed` and gradients are on."""
    with fork_rng(device):
        seed_everything(seed)
        if method_class.uses_torch:
            import torch

            with torch.enable_grad():
                yield method_class(method_class.Settings(**settings), given, torch.device(device))
        else:
            yield method_class(method_class.Settings(**settings), given, device)


@contextmanager
def evaluation_mode(method: BaseMethod) -> Iterator[None]:
    """Turns off gradients and dropout. Random draws are undone, so that snapshots cannot change a run's result."""
    if not is_network(method):
        yield
        return
    import torch

    with torch.no_grad(), fork_rng(method.device):
        method.eval()
        method.snapshot = {}  # the cache of `once_per_snapshot`
        yield
    method.snapshot = None
    method.train()
