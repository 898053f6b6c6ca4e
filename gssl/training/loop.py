"""The training loop of every method."""

import gc
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gssl.errors import GsslError
from gssl.methods.base import Method
from gssl.settings import Value
from gssl.store.files import Matrix
from gssl.tasks.base import Task
from gssl.training.device import out_of_memory, reuse_freed_memory
from gssl.training.recorder import Recorder, Snapshot

# Hears the trial and the epochs done in it, and may raise to stop the run.
OnEpoch = Callable[[int, int], None]
STOP_CHECK_EVERY = 10  # epochs; on a GPU, asking whether a method has stopped waits for all its work


@dataclass(frozen=True)
class Trained:
    """Before and after training: the first trial's embedding, and every trial's output."""

    embeddings: tuple[Matrix, Matrix]
    outputs: tuple[np.ndarray, np.ndarray]
    chosen_epoch: int | None  # of the first trial, if its method went back to a checkpoint
    seconds: float


class Seen(NamedTuple):
    embedding: Matrix
    output: np.ndarray  # the task's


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

    def run_trial(trial: int) -> tuple[Seen, Seen, int | None]:
        with _own_randomness(device), torch.enable_grad():
            _seed_everything(seed + trial * 1_000_003)
            given = replace(task.trials[trial], shared=task.trials[0].shared, simrank_diagonal=simrank_diagonal)
            method = method_class(method_class.Settings(**settings), given, device)
            ends = _fit(method, task, epochs, None if trial else recorder, partial(on_epoch, trial))
            return *ends, method.checkpoint and int(method.checkpoint[0])

    try:
        before, after, chosen_epoch = run_trial(0)
        outputs = [(before.output, after.output)]
        outputs += [(first.output, last.output) for first, last, _ in map(run_trial, range(1, len(task.trials)))]
        first, last = map(np.array, zip(*outputs, strict=True))
        return Trained((before.embedding, after.embedding), (first, last), chosen_epoch, time.perf_counter() - started)
    except RuntimeError as error:
        if not out_of_memory(error):
            raise
    # Past the handler nothing refers to the failed run's tensors any more, so the next job finds the device empty.
    task.trials[0].shared.clear()
    gc.collect()
    advice = (
        "a lower width, or sample_nodes=10000" if "sample_nodes" in settings else "a lower width or a smaller graph"
    )
    raise GsslError(f"Out of memory on {device_name}. Try {advice}.")


def _fit(
    method: Method, task: Task, epochs: int, recorder: Recorder | None, on_epoch: Callable[[int], None]
) -> tuple[Seen, Seen]:
    """What the method gives before and after training."""
    curves, epoch = Curves(), 0

    def look(last: bool, checkpoint: int | None = None) -> Seen:
        """One pass over the graph serves the result, the frame and its diagnostics."""
        fetched = curves.fetch()  # refuses a trial that diverged, even one that has a checkpoint to go back to
        with _observing(method), recorder.recording() if recorder else nullcontext():
            seen = _observe(method, task, epoch)
            if recorder:
                panels = task.diagnostics(seen.output) + method.diagnostics(task.truth)
                snapshot = Snapshot(
                    seen.embedding,
                    task.validate(*seen) if task.validates_at(epoch, epochs) else np.nan,
                    panels,
                    checkpoint,
                )
                recorder.record(epoch, snapshot, fetched, last)
        return seen

    before = look(last=not epochs)
    while epoch < epochs and not _stopped(method, epoch):
        if epoch and recorder and recorder.due(epoch):
            look(last=False)
        on_epoch(epoch)
        curves.add(epoch + 1, method.step(epoch))
        epoch += 1
    if method.checkpoint:
        if recorder:
            look(last=True)  # so that the curves end on the last epoch's own values
        method.load_state_dict(method.checkpoint[1])
        return before, look(last=True, checkpoint=int(method.checkpoint[0]))
    return before, look(last=True) if epochs else before


def _stopped(method: Method, epoch: int) -> bool:
    free_to_ask = not isinstance(method.stopped, Tensor) or method.stopped.is_cpu
    return (free_to_ask or epoch % STOP_CHECK_EVERY == 0) and bool(method.stopped)


def _seed_everything(seed: int) -> None:
    torch.manual_seed(seed)
    np.random.seed(seed % 2**32)
    random.seed(seed)


@contextmanager
def _own_randomness(device: torch.device) -> Iterator[None]:
    """Puts the global generators of torch, NumPy and Python back as they were."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


@contextmanager
def _observing(method: Method) -> Iterator[None]:
    with torch.no_grad(), _own_randomness(method.device):
        method.eval().snapshot = {}
        yield
    method.train().snapshot = None


def _observe(method: Method, task: Task, epoch: int) -> Seen:
    embedding = method.embed()
    embedding = embedding.numpy(force=True).copy() if isinstance(embedding, Tensor) else embedding
    if not np.isfinite(embedding if isinstance(embedding, np.ndarray) else embedding.data).all():
        raise _diverged("embedding", epoch)
    output = task.output(method, embedding)
    if not np.isfinite(output).all():
        raise _diverged("prediction", epoch)
    return Seen(embedding, output)


def _diverged(what: str, epoch: int) -> GsslError:
    return GsslError(
        f"Training diverged: the {what} was not finite at epoch {epoch}. Try a lower learning_rate or scaling=standard."
    )
