"""Turns a graph's name into a stored graph, by jobs that download, read and rewire it."""

from collections.abc import Mapping
from typing import ClassVar

from gssl.data import catalogue, download, rewiring, stored
from gssl.data.stored import GraphRef
from gssl.data.synthetic import EdgeOptions
from gssl.errors import choose
from gssl.jobs.job import Getter, Job, Progress, Watcher
from gssl.library.imports import Library
from gssl.sources import stamp
from gssl.store.entry import Entry


class Download(Job[None]):
    """Downloads the raw files of a graph in the catalogue."""

    lane: ClassVar[str] = "download"
    name: str

    @property
    def activity(self) -> str:
        return f"Downloading {self.name}"

    @property
    def done(self) -> bool:
        return not download.missing(catalogue.recipe(self.name))

    def make(self, entry: Entry, report: Watcher) -> None:
        def report_fraction(fraction: float | None) -> None:
            report(Progress(message=self.activity, fraction=fraction))

        download.fetch(catalogue.recipe(self.name), report_fraction)

    def result(self) -> None:
        return None


class StoreGraph(Job[GraphRef]):
    """A job whose `compute` stores a graph. It is done only as long as that graph has not been evicted."""

    @property
    def done(self) -> bool:
        return self.entry.complete and self.result().entry.complete

    def make(self, entry: Entry, report: Watcher) -> None:
        # Deleting a graph finds its rewired copies by this file.
        entry.write_json("graph", self.compute(report).model_dump())

    def result(self) -> GraphRef:
        return self.entry.read("graph", GraphRef)


class ReadGraph(StoreGraph):
    """Reads or generates a graph in the catalogue."""

    name: str
    files: list[tuple[str, int, int, int]]  # path, size and times, so that an edited file is read again

    @classmethod
    def of(cls, recipe: catalogue.Recipe) -> "ReadGraph":
        """Returns the job for a recipe, with its raw files as they are now."""
        files = [(str(path), *stamp(path.stat())) for path in download.local_files(recipe).values()]
        return cls(name=recipe.name, files=files)

    @property
    def activity(self) -> str:
        return f"Reading {self.name}"

    def compute(self, report: Watcher) -> GraphRef:
        recipe = catalogue.recipe(self.name)
        ref = stored.store(recipe.make(download.local_files(recipe)))
        return ref.model_copy(update={"listed": True, "altered": download.altered(recipe)})


class Rewire(StoreGraph):
    """Rewires a graph to a given homophily, or shuffles its edges."""

    activity: ClassVar[str] = "Rewiring the graph"
    graph: GraphRef
    wiring: EdgeOptions | None  # None shuffles

    def compute(self, report: Watcher) -> GraphRef:
        graph = self.graph.open()
        return stored.store(rewiring.rewired(graph, self.wiring) if self.wiring else rewiring.shuffled(graph))

    def result(self) -> GraphRef:
        start = self.graph
        inherited = {"listed": start.listed, "altered": start.altered, "origin": start.origin or start.digest}
        return super().result().model_copy(update=inherited)


def check_name(name: str, own: Mapping[str, GraphRef]) -> tuple[GraphRef | catalogue.Recipe, EdgeOptions | None, bool]:
    """Parses a graph's name into the graph to start from, how it is rewired, and whether it is then shuffled."""
    if name in own:
        return own[name], None, False
    family = choose("graph", name.partition(":")[0], [*catalogue.listings(), *own])
    base, wiring, shuffle = rewiring.parse_name(name)
    return own.get(family) or catalogue.recipe(base), wiring, shuffle


def find_graph(name: str, get: Getter, own: Mapping[str, GraphRef] | None = None) -> GraphRef:
    """Returns the stored graph of this name. `own` holds imported graphs by name, and defaults to the host's."""
    if own is None:
        Library().check_record(name.partition(":")[0])
        own = Library().graphs()
    start, wiring, shuffle = check_name(name, own)
    if isinstance(start, catalogue.Recipe):
        get(Download(name=start.name))
        graph = get(ReadGraph.of(start))
    else:
        graph = start
    graph.check()
    if wiring:
        graph = get(Rewire(graph=graph, wiring=wiring))
    if shuffle:
        graph = get(Rewire(graph=graph, wiring=None))
    graph.entry.touch()
    return graph
