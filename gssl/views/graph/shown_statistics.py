"""A graph's statistics at a size that a page can read and draw on every rerun."""

from gssl.jobs.job import Watcher
from gssl.runs.graph_jobs import GraphStatistics
from gssl.store.entry import Entry

SHOWN_CLASSES = 30


class ShownStatistics(GraphStatistics):
    """Gives all measures, and the matrices of the largest classes alone."""

    def make(self, entry: Entry, report: Watcher) -> None:
        whole = GraphStatistics(graph=self.graph).get(report)
        entry.write_json("statistics", whole.of_largest_classes(SHOWN_CLASSES).model_dump())
