"""From a graph's name to a stored graph."""

from collections.abc import Mapping
from typing import ClassVar

from gssl.data import catalogue, download, rewiring, stored
from gssl.data.stored import GraphRef
from gssl.data.synthetic import Wiring
from gssl.errors import choose
from gssl.jobs.job import Getter, Job, Progress, Watcher
from gssl.library.imports import Library
from gssl.store.entry import Entry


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


class StoreGraph(Job[GraphRef]):
    def stored(self) -> GraphRef:
        raise NotImplementedError

    @property
    def done(self) -> bool:
        return self.entry.complete and self.result().entry.complete

    def make(self, entry: Entry, report: Watcher) -> None:
        entry.write_json("graph", self.stored().model_dump())

    def result(self) -> GraphRef:
        return self.entry.read("graph", GraphRef)


class ReadGraph(StoreGraph):
    name: str
    files: list[tuple[str, int, int, int]]  # path, size and times, so that an edited file is read again

    @classmethod
    def of(cls, recipe: catalogue.Recipe) -> "ReadGraph":
        found = ((str(path), path.stat()) for path in download.local_files(recipe).values())
        return cls(name=recipe.name, files=[(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found])

    @property
    def activity(self) -> str:
        return f"Reading {self.name}"

    def stored(self) -> GraphRef:
        recipe = catalogue.recipe(self.name)
        ref = stored.store(recipe.make(download.local_files(recipe)))
        return ref.model_copy(update={"listed": True, "altered": download.altered(recipe)})


class Rewire(StoreGraph):
    activity: ClassVar[str] = "Rewiring the graph"
    graph: GraphRef
    wiring: Wiring | None  # None shuffles

    def stored(self) -> GraphRef:
        graph = self.graph.open()
        return stored.store(rewiring.rewired(graph, self.wiring) if self.wiring else rewiring.shuffled(graph))

    def result(self) -> GraphRef:
        start = self.graph
        inherited = {"listed": start.listed, "altered": start.altered, "origin": start.origin or start.digest}
        return super().result().model_copy(update=inherited)


def check_name(name: str, own: Mapping[str, GraphRef]) -> tuple[GraphRef | catalogue.Recipe, Wiring | None, bool]:
    """What a name asks for: the graph to start from, how it is rewired, and whether it is then shuffled."""
    if name in own:
        return own[name], None, False
    family = choose("graph", name.partition(":")[0], [*catalogue.listings(), *own])
    base, wiring, shuffle = rewiring.split_name(name)
    return own.get(family) or catalogue.recipe(base), wiring, shuffle


def find_graph(name: str, get: Getter, own: Mapping[str, GraphRef] | None = None) -> GraphRef:
    """`own` holds the graphs that are in no catalogue; by default, the host's imports."""
    if own is None:
        Library().check_record(name.partition(":")[0])
    start, wiring, shuffle = check_name(name, Library().graphs() if own is None else own)
    if isinstance(start, catalogue.Recipe):
        get(Download(name=start.name))
    graph = get(ReadGraph.of(start)) if isinstance(start, catalogue.Recipe) else start
    graph.check()
    graph = get(Rewire(graph=graph, wiring=wiring)) if wiring else graph
    graph = get(Rewire(graph=graph, wiring=None)) if shuffle else graph
    graph.entry.touch()
    return graph
