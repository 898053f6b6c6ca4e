"""Training as a job."""

import platform
import time
from functools import partial
from importlib import metadata
from typing import ClassVar

import numpy as np

import gssl
from gssl import sources
from gssl.data.matrices import column_moments
from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Watcher
from gssl.jobs.versions import training_code
from gssl.methods import registry
from gssl.runs.estimate import learn_pace, refuse_if_too_large
from gssl.runs.graph_jobs import GraphBackdrop
from gssl.runs.run import Outcome, Run
from gssl.runs.simrank_jobs import SimRankDiagonal
from gssl.runs.spec import RunSpec
from gssl.store.entry import Entry
from gssl.store.files import Matrix


class Train(Job[Run]):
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
        """Only the code that this run needs must match. Its plugin is checked when it is loaded."""
        here = sources.STARTED
        built_in = {name: version for name, version in self.spec.code.items() if name in registry.built_in(here)}
        return self.spec.engine == training_code(here) and registry.unchanged(built_in, here)

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.training.device import using

        with using(self.spec.device):
            self._train(entry, report)

    def _train(self, entry: Entry, report: Watcher) -> None:
        import torch

        from gssl.training import loop
        from gssl.training.device import PeakMemory, free_memory
        from gssl.training.recorder import Recorder

        spec, get = self.spec, partial(Job.get, watch=report)
        refuse_if_too_large(spec, get, free_memory(spec.device))
        graph = spec.graph.open()
        method, card = registry.load(spec.method, wanted=spec.code)
        if sorted(card.sources.values()) != sorted(spec.code.values()):  # on a cluster, the files lie elsewhere
            raise GsslError(f"The code of {spec.method} was edited while this run waited. Ask for it again.")
        entry.write_json("spec", spec.model_dump())
        backdrop = GraphBackdrop(graph=spec.graph).get(report)
        backdrop.write(entry)
        task = spec.task.make(graph)
        entry.write_json("task", {"novel_classes": task.novel_classes})
        recorder = Recorder(entry, spec.epochs, backdrop.sample, graph.items.labels)
        first_epoch, trials, memory = 0.0, len(task.trials), PeakMemory(torch.device(spec.device))

        def on_epoch(trial: int, done: int) -> None:
            nonlocal first_epoch
            memory.look()
            first_epoch, fraction = first_epoch or time.monotonic(), (trial + done / spec.epochs) / trials
            left = (time.monotonic() - first_epoch) * (1 / fraction - 1) if fraction else None
            message = f"Split {trial + 1} of {trials} · " * (trials > 1) + f"Epoch {done} of {spec.epochs}"
            report(Progress(message=message, fraction=fraction, seconds_left=left))

        def simrank_diagonal(decay: float) -> np.ndarray:
            return SimRankDiagonal(graph=spec.graph, decay=decay).get(report)

        trained = loop.train(method, spec.settings, task, spec.seed, spec.device, recorder, on_epoch, simrank_diagonal)
        arrays = {
            "node_ids": graph.items.node_ids,
            "trained": trained.embeddings[1],
            "trained_outputs": trained.outputs[1],
        }
        if spec.epochs:
            arrays |= {"untrained": trained.embeddings[0], "untrained_outputs": trained.outputs[0]}
        entry.write_arrays("embedding", arrays)
        versions = {name: metadata.version(name) for name in ("torch", "numpy", "scipy")}
        outcome = Outcome(
            seconds=trained.seconds,
            peak_bytes=memory.look(),
            finished=time.time(),
            frames=tuple(recorder.kept),
            chosen_epoch=trained.chosen_epoch,
            collapsed=_collapsed(trained.embeddings[1]),
            versions=versions | {"gssl": gssl.__version__, "python": platform.python_version()},
        )
        entry.write_json("outcome", outcome.model_dump())
        learn_pace(spec, get, trained.seconds)

    def result(self) -> Run:
        return Run(self.spec)


def _collapsed(embedding: Matrix) -> bool:
    """All nodes share one embedding, up to rounding."""
    mean, variance = column_moments(embedding)
    return bool(variance.sum() <= 1e-10 * (mean @ mean))
