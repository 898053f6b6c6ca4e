"""The training loop of every method."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gssl.errors import GsslError
from gssl.methods.base import Method
from gssl.settings import Value
from gssl.store.files import Matrix
from gssl.training.device import reuse_freed_memory
from gssl.training.recorder import Recorder, Snapshot
from gssl.training.tasks.base import Task

# Hears the trial and the epochs done in it, and may raise to stop the run.
OnEpoch = Callable[[int, int], None]


@dataclass(frozen=True)
class Trained:
    """Before and after training: the first trial's embedding, and every trial's output."""

    embeddings: tuple[Matrix, Matrix]
    outputs: tuple[np.ndarray, np.ndarray]
    chosen_epoch: int | None  # of the first trial, if its method went back to a checkpoint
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
    task: Task,
    seed: int,
    device_name: str,
    recorder: Recorder,
    on_epoch: OnEpoch,
    simrank_diagonal: Callable[[float], np.ndarray],
) -> Trained:
    reuse_freed_memory()
    started, device, epochs = time.perf_counter(), torch.device(device_name), int(settings.get("epochs", 0))
    before, after, shared, chosen_epoch = [], [], task.trials[0].shared, None
    try:
        for trial, given in enumerate(task.trials):
            with _own_randomness(device), torch.enable_grad():
                torch.manual_seed(seed + trial * 1_000_003)
                given = replace(given, shared=shared, simrank_diagonal=simrank_diagonal)
                method = method_class(method_class.Settings(**settings), given, device)
                before.append(_observe(method, task, 0))
                last = _fit(method, task, epochs, None if trial else recorder, partial(on_epoch, trial))
                after.append(_observe(method, task, last) if epochs else before[-1])
            if trial:  # only the first embedding is kept
                before[-1], after[-1] = (before[0][0], before[-1][1]), (after[0][0], after[-1][1])
            elif method.checkpoint:
                chosen_epoch = method.checkpoint[0]
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "allocate memory" not in str(error):
            raise
        raise GsslError(f"Out of memory on {device_name}. Try a lower width or a smaller graph.") from None
    first, last_outputs = (np.array([output for _, output in found]) for found in (before, after))
    return Trained((before[0][0], after[0][0]), (first, last_outputs), chosen_epoch, time.perf_counter() - started)


def _fit(method: Method, task: Task, epochs: int, recorder: Recorder | None, on_epoch: Callable[[int], None]) -> int:
    """Gives the number of epochs run."""
    curves, epoch = Curves(), 0

    def snapshot() -> Snapshot:
        embedding, output = _observe(method, task, epoch)
        with _observing(method):
            panels = task.diagnostics(output) + method.diagnostics(task.truth)
        return Snapshot(embedding, task.validate(embedding, output) if epochs else np.nan, panels)

    while True:
        last = epoch == epochs or method.stopped
        if recorder and (last or recorder.due(epoch)):
            recorder.record(epoch, snapshot, curves.fetch(), last)
        if last:
            break
        on_epoch(epoch)
        curves.add(epoch + 1, method.step(epoch))
        epoch += 1
    curves.fetch()  # refuses a trial that diverged, even one that has a checkpoint to go back to
    if method.checkpoint:
        method.load_state_dict(method.checkpoint[1])
        if recorder:
            recorder.record(epoch, snapshot, curves.fetch(), last=True)
    return epoch


def _own_randomness(device: torch.device) -> AbstractContextManager[None]:
    return torch.random.fork_rng([device] if device.type == "cuda" else [])


@contextmanager
def _observing(method: Method) -> Iterator[None]:
    with torch.no_grad(), _own_randomness(method.device):
        method.eval()
        yield
    method.train()


def _observe(method: Method, task: Task, epoch: int) -> tuple[Matrix, np.ndarray]:
    """The embedding and the task's output."""
    with _observing(method):
        embedding = method.embed()
        embedding = embedding.numpy(force=True).copy() if isinstance(embedding, Tensor) else embedding
        if not np.isfinite(embedding if isinstance(embedding, np.ndarray) else embedding.data).all():
            raise _diverged("embedding", epoch)
        output = task.output(method, embedding)
    if not np.isfinite(output).all():
        raise _diverged("prediction", epoch)
    return embedding, output


def _diverged(what: str, epoch: int) -> GsslError:
    return GsslError(
        f"Training diverged: the {what} was not finite at epoch {epoch}. Try a lower learning_rate or scaling=standard."
    )
