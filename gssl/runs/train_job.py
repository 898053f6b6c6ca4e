"""Training as a job."""

import platform
import time
from importlib import metadata
from typing import ClassVar

import gssl
from gssl.data.matrices import column_moments
from gssl.errors import GsslError
from gssl.methods import registry
from gssl.runs.graph_jobs import GraphBackdrop
from gssl.runs.job import Job, Progress, Watcher
from gssl.runs.run import Outcome, Run
from gssl.runs.spec import RunSpec
from gssl.store.entry import Entry
from gssl.store.files import Matrix


class Train(Job[Run]):
    lane: ClassVar[str] = "training"
    spec: RunSpec

    @property
    def activity(self) -> str:
        return f"Training {self.spec.title}"

    @property
    def entry(self) -> Entry:
        return self.result().entry

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.training import loop
        from gssl.training.recorder import Recorder
        from gssl.training.tasks import NodeTask

        spec, graph = self.spec, self.spec.graph.open()
        method, card = registry.load(spec.method)
        if card.sources != spec.code:
            raise GsslError(f"The code of {spec.method} changed after this run was requested. Request it again.")
        entry.write_json("spec", spec.model_dump())
        backdrop = GraphBackdrop(graph=spec.graph).get(report)
        backdrop.write(entry)
        task = NodeTask(graph)
        recorder = Recorder(entry, spec.epochs, backdrop.sample, graph.labels, task.validate)
        first_epoch = 0.0

        def on_epoch(done: int, total: int) -> None:
            nonlocal first_epoch
            first_epoch = first_epoch or time.monotonic()
            left = (time.monotonic() - first_epoch) / done * (total - done) if done else None
            report(Progress(message=f"Epoch {done} of {total}", fraction=done / total, seconds_left=left))

        trained = loop.train(method, spec.settings, task.visible, spec.seed, spec.device, recorder, on_epoch)
        untrained = trained.untrained if spec.epochs else None
        entry.write_arrays(
            "embedding", {"node_ids": graph.node_ids, "trained": trained.embedding, "untrained": untrained}
        )
        versions = {name: metadata.version(name) for name in ("torch", "numpy", "scipy")}
        outcome = Outcome(
            seconds=trained.seconds,
            finished=time.time(),
            frames=tuple(sorted(recorder.kept_epochs)),
            collapsed=_collapsed(trained.embedding),
            versions=versions | {"gssl": gssl.__version__, "python": platform.python_version()},
        )
        entry.write_json("outcome", outcome.model_dump())

    def result(self) -> Run:
        return Run(self.spec)


def _collapsed(embedding: Matrix) -> bool:
    """All nodes share one embedding, up to rounding."""
    mean, variance = column_moments(embedding)
    return bool(variance.sum() <= 1e-10 * (mean @ mean))
