"""The `Train` job runs the training loop and fills a run's folder."""

import platform
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import metadata
from typing import ClassVar

import numpy as np

import gssl
from gssl import sources
from gssl.data.matrices import column_moments
from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Watcher
from gssl.methods import plugins, registry
from gssl.methods.own import classes
from gssl.runs.estimate import learn_pace, refuse_if_too_large
from gssl.runs.graph_jobs import SampleGraph
from gssl.runs.run import Outcome, Run
from gssl.runs.simrank_jobs import SimRankDiagonal
from gssl.runs.spec import RunSpec
from gssl.runs.versions import training_code
from gssl.store.entry import Entry
from gssl.store.files import Matrix, write_tensors


class Train(Job[Run]):
    """Trains the run that `spec` describes."""

    lane: ClassVar[str] = "training"
    spec: RunSpec

    @property
    def activity(self) -> str:
        # Visitors share a job, and an embedding's name is its owner's alone.
        return "Reading the embedding" if self.spec.added_embedding else f"Training {self.spec.title}"

    @property
    def entry(self) -> Entry:
        return self.result().entry

    @property
    def runs_here(self) -> bool:
        """Whether this process has the code that the run needs. A plugin's code is checked when it is loaded."""
        here = sources.STARTED
        built_in = {name: version for name, version in self.spec.code.items() if name in registry.built_in(here)}
        return self.spec.engine == training_code(here, self.spec.task) and registry.unchanged(built_in, here)

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.training.device import using

        with using(self.spec.device), classes.running(self.spec.code):
            self._train(entry, report)

    def _train(self, entry: Entry, report: Watcher) -> None:
        from gssl.training import loop
        from gssl.training.device import PeakMemory, free_memory
        from gssl.training.recorder import Recorder

        spec = self.spec
        get = partial(Job.get, watch=report)
        refuse_if_too_large(spec, get, free_memory(spec.device))
        graph = spec.graph.open()
        method, card = registry.load(spec.method, wanted=spec.code)
        if sorted(card.sources.values()) != sorted(spec.code.values()):  # on a cluster, the files lie elsewhere
            raise GsslError(f"The code of {spec.method} was edited while this run waited. Ask for it again.")

        entry.write_json("spec", spec.model_dump())
        sample = SampleGraph(graph=spec.graph).get(report)
        sample.write(entry)
        task = spec.task.make(graph)
        if spec.joined:
            joined = Train(spec=spec.joined).get(report).embedding()
            task.trials = [replace(given, joined=joined) for given in task.trials]
        entry.write_json("task", {"novel_classes": task.novel_classes})

        recorder = Recorder(entry, spec.epochs, sample, graph.items.labels)
        memory = PeakMemory(spec.device)
        report_epoch = _epoch_reporter(report, len(task.trials), spec.epochs)

        def on_epoch(trial: int, done: int) -> None:
            memory.look()
            report_epoch(trial, done)

        def simrank_diagonal(decay: float) -> np.ndarray:
            return SimRankDiagonal(graph=spec.graph, decay=decay).get(report)

        started = time.perf_counter()
        result = loop.train(method, spec.settings, task, spec.seed, spec.device, recorder, on_epoch, simrank_diagonal)
        seconds = time.perf_counter() - started

        arrays = {
            "node_ids": graph.items.node_ids,
            "trained": result.trained,
            "trained_outputs": np.array(result.trained_outputs),
        }
        if spec.epochs:
            arrays |= {"untrained": result.untrained, "untrained_outputs": np.array(result.untrained_outputs)}
        entry.write_arrays("embedding", arrays)
        write_tensors(self.result().weights_file, result.weights)
        versions = {name: metadata.version(name) for name in ("torch", "numpy", "scipy")}
        outcome = Outcome(
            seconds=seconds,
            peak_bytes=memory.look(),
            finished=time.time(),
            frames=tuple(sorted(recorder.kept_epochs)),
            chosen_epoch=result.checkpoint_epoch,
            mix=task.trials[0].shared["mix"] if spec.mixes else None,
            collapsed=_collapsed(result.trained),
            versions=versions | {"gssl": gssl.__version__, "python": platform.python_version()},
        )
        entry.write_json("outcome", outcome.model_dump())
        learn_pace(spec, get, seconds)

    def result(self) -> Run:
        return Run(self.spec)

    def explain(self, error: Exception) -> GsslError | None:
        return plugins.blame(error)


def _epoch_reporter(report: Watcher, trials: int, epochs: int) -> Callable[[int, int], None]:
    """Returns a callback that reports the epoch, and the time left at the pace since its first call."""
    started = 0.0

    def report_epoch(trial: int, done: int) -> None:
        nonlocal started
        if not epochs:  # the first split does the work that all share, so it gives no pace
            return report(Progress(message=f"Split {trial + 1} of {trials}", fraction=trial / trials))
        started = started or time.monotonic()
        fraction = (trial + done / epochs) / trials
        seconds_left = (time.monotonic() - started) * (1 / fraction - 1) if fraction else None
        message = f"Epoch {done} of {epochs}"
        if trials > 1:
            message = f"Split {trial + 1} of {trials} · {message}"
        report(Progress(message=message, fraction=fraction, seconds_left=seconds_left))

    return report_epoch


def _collapsed(embedding: Matrix) -> bool:
    """Tells whether all nodes share one vector, up to rounding."""
    mean, variance = column_moments(embedding)
    return bool(variance.sum() <= 1e-10 * (mean @ mean))
