"""A trial trains one choice of settings and measures its validation score. It keeps nothing else, and is not a run."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean, median
from typing import Literal, NamedTuple

import numpy as np

from gssl.data.threads import one_blas_thread
from gssl.errors import Cancelled, FatalToProcess, GsslError
from gssl.jobs.job import Job, Watcher
from gssl.methods import plugins, registry
from gssl.runs.estimate import refuse_if_too_large
from gssl.runs.simrank_jobs import SimRankDiagonal
from gssl.runs.spec import RunSpec
from gssl.settings import Record, Value
from gssl.store.files import Matrix
from gssl.tasks.base import Protocol, Task

FEWEST_TO_PRUNE = 5  # earlier trials that must have reached a check before their median stops another


class Trial(Record):
    """The outcome of one trial."""

    settings: dict[str, Value]  # those that the search varies
    state: Literal["complete", "pruned", "failed"]
    validation: float | None = None  # of a complete trial
    checks: tuple[float, ...] = ()  # rough validation scores on the way
    seconds: float = 0
    failure: str = ""

    @property
    def score(self) -> float | None:
        """The validation score or, if the trial was pruned, its last check."""
        return self.checks[-1] if self.state == "pruned" else self.validation


class Leader(NamedTuple):
    """The settings with the best mean validation score, with the positions of the complete trials that had them."""

    settings: dict[str, Value]
    validation: float
    positions: tuple[int, ...]


def leaders(trials: Sequence[Trial]) -> Iterator[Leader | None]:
    """Yields the leader after each trial. The earliest wins a tie, and settings that failed on a seed come last."""
    found: dict[frozenset[tuple[str, Value]], Leader] = {}
    merits: dict[frozenset[tuple[str, Value]], tuple[bool, float]] = {}
    for position, trial in enumerate(trials):
        key = frozenset(trial.settings.items())
        if trial.validation is not None:
            positions = (*found[key].positions, position) if key in found else (position,)
            found[key] = Leader(trial.settings, fmean(trials[one].validation or 0 for one in positions), positions)
        if key in found:
            merits[key] = trial.state != "failed", round(found[key].validation, 9)
        yield found[max(merits, key=merits.__getitem__)] if merits else None


def leader(trials: Sequence[Trial]) -> Leader | None:
    """Returns the leader after all the trials, or None if none is complete."""
    return [None, *leaders(trials)][-1]


class _Pruned(Exception):
    """The trial is doing too poorly to go on."""


def run_trial(
    base: RunSpec, settings: dict[str, Value], task: Task, protocol: Protocol, earlier: Sequence[Trial], report: Watcher
) -> Trial:
    """Trains `base` with other `settings`, unless a check falls below the `earlier` trials' median at that point.

    Each trial has its own seed, and one that repeats another's settings is never stopped.
    A trial that diverges, runs out of memory or makes a plugin raise an error has failed, and the search goes on.
    """
    from gssl.training.device import using

    checks: list[float] = []
    repeats = any(trial.settings == settings for trial in earlier)

    def validation(embedding: Matrix, outputs: list[np.ndarray], rough: bool) -> float:
        with one_blas_thread():
            return task.validation_score(embedding, np.array(outputs), protocol, rough)

    def check(embedding: Matrix, outputs: list[np.ndarray]) -> None:
        others = [trial.checks[len(checks)] for trial in earlier if len(trial.checks) > len(checks)]
        if np.isfinite(score := validation(embedding, outputs, rough=True)):
            checks.append(score)
            if not repeats and len(others) >= FEWEST_TO_PRUNE and score < median(others):
                raise _Pruned

    def ended(**outcome: object) -> Trial:
        seconds = time.perf_counter() - started
        return Trial.model_validate({"settings": settings, "checks": checks, "seconds": seconds} | outcome)

    spec = base.model_copy(update={"settings": base.settings | settings, "seed": (base.seed + len(earlier)) % 2**32})
    started = time.perf_counter()
    try:
        with using(spec.device):
            score = validation(*_train(spec, task, protocol.check_cancelled, check, report), rough=False)
    except _Pruned:
        return ended(state="pruned")
    except (Cancelled, FatalToProcess):
        raise
    except Exception as error:
        known = GsslError("Out of memory.") if isinstance(error, MemoryError) else error
        if not (cause := known if isinstance(known, GsslError) else plugins.blame(error)):
            raise
        return ended(state="failed", failure=str(cause))
    if np.isnan(score):
        raise GsslError(f"{spec.graph.name} has too few labels for a validation score, so there is nothing to tune on.")
    return ended(state="complete", validation=score)


def _train(
    spec: RunSpec, task: Task, on_epoch: Callable[[], None], check: Callable[..., None], report: Watcher
) -> tuple[Matrix, list[np.ndarray]]:
    from gssl.training import loop
    from gssl.training.device import free_memory

    def simrank_diagonal(decay: float) -> np.ndarray:
        return SimRankDiagonal(graph=spec.graph, decay=decay).get(report)

    refuse_if_too_large(spec, partial(Job.get, watch=report), free_memory(spec.device))
    method, _ = registry.load(spec.method, wanted=spec.code)
    result = loop.train(
        method, spec.settings, task, spec.seed, spec.device, None, lambda *_: on_epoch(), simrank_diagonal, check=check
    )
    return result.trained, result.trained_outputs
