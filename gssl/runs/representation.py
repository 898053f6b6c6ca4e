"""What the jobs behind Similarity and Embeddings start from."""

from typing import Generic

from gssl.data.stored import GraphRef
from gssl.runs.array_job import ArrayJob
from gssl.runs.graph_jobs import Backdrop, GraphBackdrop
from gssl.runs.job import Result, Watcher
from gssl.runs.run import Run
from gssl.runs.spec import RunSpec
from gssl.store.files import Matrix


class RepresentationJob(ArrayJob[Result], Generic[Result]):
    """About a recorded epoch of a run or, without a run, about the raw features."""

    graph: GraphRef
    run: RunSpec | None = None
    epoch: int = 0

    def sampled(self, report: Watcher) -> tuple[Backdrop, Matrix]:
        """With the rows of the backdrop's sample."""
        if self.run:
            return Run(self.run).backdrop(), Run(self.run).sample_rows(self.epoch)
        backdrop = GraphBackdrop(graph=self.graph).get(report)
        return backdrop, self.graph.open().items.inputs[backdrop.sample.nodes]

    def shown(self, report: Watcher) -> tuple[Backdrop, Matrix]:
        backdrop, rows = self.sampled(report)
        return backdrop, rows[backdrop.sample.shown]
