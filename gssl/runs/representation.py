"""What the jobs behind Similarity and Embeddings start from."""

from typing import Generic

from gssl.analysis.pairs import WHOLE_UP_TO
from gssl.data.stored import GraphRef
from gssl.jobs.array_job import ArrayJob
from gssl.jobs.job import Result, Watcher
from gssl.runs.graph_jobs import Backdrop, GraphBackdrop
from gssl.runs.run import Run
from gssl.runs.spec import RunSpec
from gssl.store.files import Matrix


class RepresentationJob(ArrayJob[Result], Generic[Result]):
    """About a recorded epoch of a run or, without a run, about the raw features."""

    graph: GraphRef
    run: RunSpec | None = None
    epoch: int = 0

    @property
    def final(self) -> bool:
        return not self.run or self.epoch == Run(self.run).outcome.frames[-1]

    @property
    def at_an_end(self) -> bool:
        """A run keeps everything from before and after training. In between it keeps only the sample's rows."""
        return self.final or self.epoch == 0

    @property
    def has_all_rows(self) -> bool:
        return self.at_an_end or (self.graph.graphs or self.graph.nodes) <= WHOLE_UP_TO

    def all_rows(self) -> Matrix:
        """Only if it `has_all_rows`."""
        if not self.run:
            return self.graph.open().items.inputs
        run = Run(self.run)
        return run.embedding(trained=self.final) if self.at_an_end else run.sample_rows(self.epoch)

    def sampled(self, report: Watcher) -> tuple[Backdrop, Matrix]:
        """With the rows of the backdrop's sample."""
        if self.run:
            return Run(self.run).backdrop(), Run(self.run).sample_rows(self.epoch)
        backdrop = GraphBackdrop(graph=self.graph).get(report)
        return backdrop, self.graph.open().items.inputs[backdrop.sample.nodes]

    def shown(self, report: Watcher) -> tuple[Backdrop, Matrix]:
        backdrop, rows = self.sampled(report)
        return backdrop, rows[backdrop.sample.shown]
