"""What runs and commands need to know of a graph."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gssl.data.links import split_links
from gssl.data.stored import GraphRef
from gssl.jobs.job import Job, Watcher
from gssl.store.entry import Entry
from gssl.tasks.choice import TaskSpec

if TYPE_CHECKING:
    from gssl.analysis.homophily import Statistics
    from gssl.analysis.pairs import Sample
    from gssl.training.pictures import Picture


class GraphStatistics(Job["Statistics"]):
    activity: ClassVar[str] = "Measuring homophily"
    graph: GraphRef

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.homophily import statistics

        entry.write_json("statistics", statistics(self.graph.open()).model_dump())

    def result(self) -> "Statistics":
        from gssl.analysis.homophily import Statistics

        return Statistics.model_validate(self.entry.read_json("statistics"))


class GraphProfile(Job[dict[str, float]]):
    activity: ClassVar[str] = "Looking at the graph's features"
    graph: GraphRef
    edge_seed: int | None = None  # in link prediction, held-out edges must not even sway a preset

    @classmethod
    def for_task(cls, graph: GraphRef, task: TaskSpec) -> "GraphProfile":
        return cls(graph=graph, edge_seed=task.edge_seed if task.name == "links" else None)

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.profile import profile

        graph = self.graph.open()
        entry.write_json(
            "profile", profile(graph if self.edge_seed is None else split_links(graph, self.edge_seed).visible)
        )

    def result(self) -> dict[str, float]:
        return self.entry.read_json("profile")


@dataclass(frozen=True)
class Backdrop:
    """What every picture of a graph is drawn against: its fixed sample, and the raw features' own picture."""

    sample: "Sample"
    node_ids: np.ndarray  # of the shown nodes
    labels: np.ndarray  # of the shown nodes
    class_names: tuple[str, ...]
    raw: "Picture"

    def write(self, entry: Entry) -> None:
        nodes = {"node_ids": self.node_ids, "labels": self.labels, "class_names": np.array(self.class_names, dtype=str)}
        entry.write_arrays("backdrop", asdict(self.sample) | nodes | self.raw.arrays())

    @classmethod
    def read(cls, entry: Entry) -> "Backdrop":
        from gssl.analysis.pairs import Sample
        from gssl.training.pictures import Picture

        arrays = entry.read_arrays("backdrop")
        sample = Sample(arrays["nodes"], arrays["shown"], arrays["linked"], arrays["random"])
        return cls(
            sample,
            arrays["node_ids"],
            arrays["labels"],
            tuple(arrays["class_names"].tolist()),
            Picture.from_arrays(arrays),
        )


class GraphBackdrop(Job[Backdrop]):
    activity: ClassVar[str] = "Drawing the raw features"
    graph: GraphRef

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.pairs import WHOLE_UP_TO, draw_sample
        from gssl.runs.related_pairs import RelatedPairs
        from gssl.training.pictures import Picture

        graph = self.graph.open().items
        related = RelatedPairs(graph=self.graph).get(report) if graph.node_count > WHOLE_UP_TO else {}
        sample = draw_sample(graph, [relation.pairs for relation in related.values()])
        shown = sample.nodes[sample.shown]
        raw = Picture.take(graph.inputs[sample.nodes], sample, graph.labels[sample.nodes], 0, None)
        Backdrop(sample, graph.node_ids[shown], graph.labels[shown], graph.class_names, raw).write(entry)

    def result(self) -> Backdrop:
        return Backdrop.read(self.entry)
