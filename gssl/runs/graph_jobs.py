"""These jobs compute what runs and commands need to know of a graph."""

from typing import TYPE_CHECKING, ClassVar

from gssl.data.links import split_links
from gssl.data.stored import GraphRef
from gssl.data.threads import one_blas_thread
from gssl.jobs.job import Job, Watcher
from gssl.store.entry import Entry
from gssl.tasks.spec import TaskSpec

if TYPE_CHECKING:
    from gssl.analysis.homophily import Statistics
    from gssl.training.snapshot import GraphSample


class GraphStatistics(Job["Statistics"]):
    """Measures a graph's size and homophily."""

    activity: ClassVar[str] = "Measuring homophily"
    graph: GraphRef

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.homophily import statistics

        entry.write_json("statistics", statistics(self.graph.open()).model_dump())

    def result(self) -> "Statistics":
        from gssl.analysis.homophily import Statistics

        return Statistics.model_validate(self.entry.read_json("statistics"))


class GraphProfile(Job[dict[str, float]]):
    """Measures the label-free statistics from which the `quick` preset is chosen."""

    activity: ClassVar[str] = "Looking at the graph's features"
    graph: GraphRef
    edge_seed: int | None = None  # in link prediction, held-out edges must not even sway a preset

    @classmethod
    def for_task(cls, graph: GraphRef, task: TaskSpec) -> "GraphProfile":
        return cls(graph=graph, edge_seed=task.edge_seed if task.kind.holds_out_edges else None)

    def compute(self, report: Watcher) -> dict[str, float]:
        from gssl.analysis.profile import profile

        graph = self.graph.open()
        if self.edge_seed is not None:
            graph = split_links(graph, self.edge_seed).visible
        return profile(graph)


class SampleGraph(Job["GraphSample"]):
    """Draws the sample of nodes and pairs that every snapshot on this graph is taken on."""

    activity: ClassVar[str] = "Projecting the raw features"
    graph: GraphRef

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.pairs import WHOLE_UP_TO, draw_sample
        from gssl.runs.related_pairs import RelatedPairs
        from gssl.training.snapshot import GraphSample

        graph = self.graph.open().items
        related = RelatedPairs(graph=self.graph).get(report) if graph.node_count > WHOLE_UP_TO else {}
        sample = draw_sample(graph, [relation.pairs for relation in related.values()])
        with one_blas_thread():
            GraphSample.of(graph, sample).write(entry)

    def result(self) -> "GraphSample":
        from gssl.training.snapshot import GraphSample

        return GraphSample.read(self.entry)
