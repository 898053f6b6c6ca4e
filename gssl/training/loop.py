"""Every method is trained by this loop. `fit` runs the epochs, and `train` calls it once for each trial of a task."""

import gc
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gssl.errors import GsslError
from gssl.methods.contract import BaseMethod, is_network, on_host
from gssl.settings import Value
from gssl.store.files import Matrix
from gssl.tasks.base import Task
from gssl.training.building import built, evaluation_mode
from gssl.training.curves import Curves, diverged
from gssl.training.device import reuse_freed_memory
from gssl.training.memory import out_of_memory
from gssl.training.recorder import Recorder
from gssl.training.schedule import validates_at
from gssl.training.weights import weights_of

if TYPE_CHECKING:
    from gssl.methods.base import Method

STOP_CHECK_EVERY = 10  # epochs; on a GPU, asking whether a method has stopped waits for all its work
SEED_STRIDE = 1_000_003  # between trials, so that runs with nearby seeds share none
CHECK_AT = (0.25, 0.5)  # the shares of the epochs after which tuning may stop a poor run

# Is given the embedding and each trial's output so far. It may raise to stop the training.
Check = Callable[[Matrix, list[np.ndarray]], None]


@dataclass
class TrainingResult:
    """The first trial's embedding and every trial's task output, before and after training."""

    untrained: Matrix  # (nodes, hidden size)
    trained: Matrix
    untrained_outputs: list[np.ndarray]
    trained_outputs: list[np.ndarray]
    checkpoint_epoch: int | None  # of the first trial, if its method went back to a checkpoint
    weights: dict[str, np.ndarray] = field(default_factory=dict)  # of the trial that is recorded


def fit(
    method: BaseMethod,
    task: Task,
    epochs: int,
    recorder: Recorder | None,
    on_epoch: Callable[[int], None],
    check: Check | None = None,
) -> TrainingResult:
    """Trains a method for `epochs`, or until it stops early. It ends on its checkpoint if it has kept one."""
    curves = Curves()
    evaluate = partial(_evaluate, method, task, epochs, curves, recorder)

    untrained, untrained_output = evaluate(epoch=0, last=epochs == 0)
    if not is_network(method):
        return TrainingResult(untrained, untrained, [untrained_output], [untrained_output], None)

    epoch = 0
    while epoch < epochs and not _stopped_early(method, epoch):
        if epoch > 0 and recorder and recorder.due(epoch):
            evaluate(epoch)
        if epoch > 0 and check and epoch in (int(share * epochs) for share in CHECK_AT):
            embedding, output = evaluate(epoch)
            check(embedding, [output])
        on_epoch(epoch)
        losses = method.step(epoch)
        epoch += 1
        curves.add(epoch, losses)

    checkpoint_epoch = None
    if method.checkpoint:
        if recorder:
            evaluate(epoch, last=True)  # so that the curves end on the last epoch's own values
        checkpoint_epoch = int(method.checkpoint[0])
        method.load_state_dict(method.checkpoint[1])

    if epochs > 0 or method.checkpoint:
        trained, trained_output = evaluate(epoch, last=True, checkpoint_epoch=checkpoint_epoch)
    else:
        trained, trained_output = untrained, untrained_output
    return TrainingResult(untrained, trained, [untrained_output], [trained_output], checkpoint_epoch)


def train(
    method_class: type[BaseMethod],
    settings: dict[str, Value],
    task: Task,
    seed: int,
    device: str,
    recorder: Recorder | None,
    on_epoch: Callable[[int, int], None],
    simrank_diagonal: Callable[[float], np.ndarray],
    check: Check | None = None,
) -> TrainingResult:
    """Builds and fits the method once for each of the task's trials, and records the first.

    A method without labels has one trial, and one with labels has a trial for each split.
    `on_epoch` is called with the trial and the epochs done in it, and may raise to cancel the run.
    `check` is called between trials or, if there is only one, at `CHECK_AT`.
    """
    reuse_freed_memory()
    epochs = int(settings.get("epochs", 0))

    def fit_trial(trial: int) -> TrainingResult:
        given = replace(task.trials[trial], shared=task.trials[0].shared, simrank_diagonal=simrank_diagonal, fitted={})
        with built(method_class, settings, given, seed + trial * SEED_STRIDE, device) as method:
            within = check if len(task.trials) == 1 else None
            recording = recorder if trial == 0 else None
            result = fit(method, task, epochs, recording, partial(on_epoch, trial), within)
            return replace(result, weights=weights_of(method)) if recording else result

    try:
        result = fit_trial(0)
        for trial in range(1, len(task.trials)):
            if check:
                check(result.trained, result.trained_outputs)
            if not epochs:
                on_epoch(trial, 0)
            later = fit_trial(trial)
            result.untrained_outputs += later.untrained_outputs
            result.trained_outputs += later.trained_outputs
        return result
    except RuntimeError as error:
        if not out_of_memory(error):
            raise
    # Past the handler nothing refers to the failed run's tensors, so the next job finds the device empty.
    task.trials[0].shared.clear()
    gc.collect()
    alternative = "sample_nodes=10000" if "sample_nodes" in settings else "a smaller graph"
    raise GsslError(f"Out of memory on {device}. Try a lower width, or {alternative}.")


def _evaluate(
    method: BaseMethod,
    task: Task,
    epochs: int,
    curves: Curves,
    recorder: Recorder | None,
    epoch: int,
    last: bool = False,
    checkpoint_epoch: int | None = None,
) -> tuple[Matrix, np.ndarray]:
    """Returns the method's embedding and the task's output. With a recorder, it also records a snapshot."""
    curves_so_far = curves.fetch()  # refuses a trial that diverged, even one that has a checkpoint to go back to
    if recorder is None:
        with evaluation_mode(method):
            return _embed(method, task, epoch)
    with evaluation_mode(method), recorder.recording():
        embedding, output = _embed(method, task, epoch)
        panels = task.diagnostics(output) + method.diagnostics(task.truth)
        validation = task.validate(embedding, output) if validates_at(task, epoch, epochs) else np.nan
        recorder.record(epoch, embedding, validation, panels, curves_so_far, last, checkpoint_epoch)
    return embedding, output


def _embed(method: BaseMethod, task: Task, epoch: int) -> tuple[Matrix, np.ndarray]:
    embedding = on_host(method.embed())
    if not np.isfinite(embedding if isinstance(embedding, np.ndarray) else embedding.data).all():
        raise diverged("embedding", epoch)
    output = task.output(method, embedding)
    if not np.isfinite(output).all():
        raise diverged("prediction", epoch)
    return embedding, output


def _stopped_early(method: "Method", epoch: int) -> bool:
    on_gpu = not getattr(method.stopped, "is_cpu", True)
    if on_gpu and epoch % STOP_CHECK_EVERY != 0:
        return False
    return bool(method.stopped)
