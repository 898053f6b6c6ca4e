"""From a graph's name to a stored graph, and what is derived from a graph alone."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gssl.data import catalogue, download, stored
from gssl.data.links import split_links
from gssl.data.stored import GraphRef
from gssl.runs.job import Getter, Job, Progress, Watcher
from gssl.store.entry import Entry
from gssl.training.tasks.choice import TaskSpec

if TYPE_CHECKING:
    from gssl.analysis.homophily import Statistics
    from gssl.analysis.pairs import Sample
    from gssl.training.pictures import Picture


class Download(Job[None]):
    lane: ClassVar[str] = "download"
    name: str

    @property
    def activity(self) -> str:
        return f"Downloading {self.name}"

    @property
    def done(self) -> bool:
        return not download.missing(catalogue.recipe(self.name))

    def make(self, entry: Entry, report: Watcher) -> None:
        download.fetch(
            catalogue.recipe(self.name), lambda fraction: report(Progress(message=self.activity, fraction=fraction))
        )

    def result(self) -> None:
        return None


class ReadGraph(Job[GraphRef]):
    name: str
    files: list[tuple[str, int, int, int]]  # path, size and times, so that an edited file is read again

    @classmethod
    def of(cls, recipe: catalogue.Recipe) -> "ReadGraph":
        found = ((str(path), path.stat()) for path in download.local_files(recipe).values())
        return cls(name=recipe.name, files=[(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found])

    @property
    def activity(self) -> str:
        return f"Reading {self.name}"

    @property
    def done(self) -> bool:
        return self.entry.complete and self.result().entry.complete

    def make(self, entry: Entry, report: Watcher) -> None:
        recipe = catalogue.recipe(self.name)
        ref = stored.store(recipe.make(download.local_files(recipe)))
        entry.write_json(
            "graph", ref.model_copy(update={"listed": True, "altered": download.altered(recipe)}).model_dump()
        )

    def result(self) -> GraphRef:
        return GraphRef.model_validate(self.entry.read_json("graph"))


def find_graph(name: str, get: Getter) -> GraphRef:
    recipe = catalogue.recipe(name)
    get(Download(name=recipe.name))
    return get(ReadGraph.of(recipe))


class GraphStatistics(Job["Statistics"]):
    graph: GraphRef

    @property
    def activity(self) -> str:
        return "Measuring homophily"

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.homophily import statistics

        entry.write_json("statistics", statistics(self.graph.open()).model_dump())

    def result(self) -> "Statistics":
        from gssl.analysis.homophily import Statistics

        return Statistics.model_validate(self.entry.read_json("statistics"))


class GraphProfile(Job[dict[str, float]]):
    graph: GraphRef
    edge_seed: int | None = None  # in link prediction, held-out edges must not even sway a preset

    @classmethod
    def for_task(cls, graph: GraphRef, task: TaskSpec) -> "GraphProfile":
        return cls(graph=graph, edge_seed=task.edge_seed if task.name == "links" else None)

    @property
    def activity(self) -> str:
        return "Looking at the graph's features"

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
    graph: GraphRef

    @property
    def activity(self) -> str:
        return "Drawing the raw features"

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.analysis.pairs import draw_sample
        from gssl.training.pictures import Picture

        graph = self.graph.open().items
        sample = draw_sample(graph)
        shown = sample.nodes[sample.shown]
        raw = Picture.take(graph.inputs[sample.nodes], sample, graph.labels[sample.nodes], 0, None)
        Backdrop(sample, graph.node_ids[shown], graph.labels[shown], graph.class_names, raw).write(entry)

    def result(self) -> Backdrop:
        return Backdrop.read(self.entry)
