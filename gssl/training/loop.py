"""The training loop of every method."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.methods.base import Method
from gssl.settings import Value
from gssl.store.files import Matrix
from gssl.training.device import reuse_freed_memory
from gssl.training.recorder import Recorder


@dataclass(frozen=True)
class Trained:
    untrained: Matrix
    embedding: Matrix
    seconds: float


class Curves:
    """Each epoch's scalars stay on the device until a snapshot needs them."""

    def __init__(self) -> None:
        self.waiting: dict[str, list[tuple[int, Tensor]]] = defaultdict(list)
        self.fetched: dict[str, np.ndarray] = {}  # (points, 2): epoch and value

    def add(self, epoch: int, scalars: dict[str, Tensor]) -> None:
        for name, value in scalars.items():
            self.waiting[name].append((epoch, value.detach()))

    def fetch(self) -> dict[str, np.ndarray]:
        for name, points in self.waiting.items():
            epochs, values = zip(*points, strict=True)
            new = np.column_stack([epochs, torch.stack(values).float().numpy(force=True)])
            if len(broken := new[~np.isfinite(new[:, 1])]):
                raise _diverged(name, int(broken[0, 0]))
            self.fetched[name] = np.vstack([self.fetched.get(name, new[:0]), new])
        self.waiting.clear()
        return self.fetched


def train(
    method_class: type[Method],
    settings: dict[str, Value],
    graph: Graph,
    seed: int,
    device_name: str,
    recorder: Recorder,
    on_epoch: Callable[[int, int], None],
) -> Trained:
    """`on_epoch` gets the epochs done and their total; it may raise to stop the run."""
    reuse_freed_memory()
    started, device, epochs = time.perf_counter(), torch.device(device_name), int(settings.get("epochs", 0))
    gpus = [device] if device.type == "cuda" else []

    def embed() -> Matrix:
        with torch.no_grad(), torch.random.fork_rng(gpus):  # recording must not use up training's randomness
            embedding = method.eval().embed()
        method.train()
        embedding = embedding.numpy(force=True).copy() if isinstance(embedding, Tensor) else embedding
        if not np.isfinite(embedding if isinstance(embedding, np.ndarray) else embedding.data).all():
            raise _diverged("embedding", epoch)
        return embedding

    try:
        with torch.random.fork_rng(gpus), torch.enable_grad():  # nor may training disturb the caller's
            torch.manual_seed(seed)
            method, curves, epoch = method_class(method_class.Settings(**settings), graph, device), Curves(), 0
            untrained = embedding = recorder.record(0, embed, {})
            for epoch in range(1, epochs + 1):
                on_epoch(epoch - 1, epochs)
                curves.add(epoch, method.step(epoch - 1))
                if recorder.due(epoch):
                    embedding = recorder.record(epoch, embed, curves.fetch())
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "allocate memory" not in str(error):
            raise
        raise GsslError(f"Out of memory on {device_name}. Try a lower width or a smaller graph.") from None
    return Trained(untrained, embedding, time.perf_counter() - started)


def _diverged(what: str, epoch: int) -> GsslError:
    return GsslError(
        f"Training diverged: the {what} was not finite at epoch {epoch}. Try a lower learning_rate or scaling=standard."
    )
