"""What one person has brought in: graphs, and embeddings that were trained elsewhere. Each has a name."""

import hashlib
import time
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from gssl.data import catalogue, stored
from gssl.data.graph import Graph
from gssl.data.importing.request import Report
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose, spelling
from gssl.methods import registry
from gssl.runs import housekeeping
from gssl.settings import Record
from gssl.store import paths
from gssl.store.claims import HOST, Claims
from gssl.store.entry import FORMAT, Entry, check_format, disk_faults
from gssl.store.files import fingerprint, read_json, write_json

LONGEST_NAME = 60


class Item(Record):
    format: int = FORMAT
    kind: Literal["graph", "embedding"]
    name: str
    content: str  # the digest of the stored graph or embedding
    graph: GraphRef  # itself, or the one that it belongs to
    added: float  # Unix time
    shared: bool = False  # the host lets the visitors of a shared server see it
    report: Report | None = None
    earlier: tuple[str, ...] = ()  # the contents that it replaced, which go when it does

    @property
    def parent(self) -> GraphRef | None:
        return self.graph if self.kind == "embedding" else None


def _read(owner: str) -> list[Item]:
    found = ((path, read_json(path)) for path in (paths.home() / "imports" / owner).glob("*.json"))
    return [Item.model_validate(check_format(record, path)) for path, record in found if record]


@dataclass(frozen=True)
class Library:
    owner: str = HOST

    def own(self) -> list[Item]:
        return sorted(_read(self.owner), key=lambda item: item.added)

    def items(self) -> list[Item]:
        """A visitor also sees what the host has shared."""
        return [item for item in _read(HOST) if item.shared and self.owner != HOST] + self.own()

    def graphs(self) -> dict[str, GraphRef]:
        return {item.name: item.graph for item in self.items() if item.kind == "graph"}

    def embeddings(self, graph: GraphRef) -> dict[str, Item]:
        return {
            item.name: item
            for item in self.items()
            if item.kind == "embedding" and item.graph.digest == graph.digest and not self.reserved(item.name, graph)
        }

    def embedding_names(self) -> list[str]:
        return [
            item.name for item in self.items() if item.kind == "embedding" and not self.reserved(item.name, item.graph)
        ]

    def name_of(self, graph: GraphRef) -> str:
        """What its owner here calls a run's graph, which may have been replaced since, or imported by another."""
        own, (head, colon, options) = self.graphs(), graph.name.partition(":")
        if graph.listed:
            return graph.name
        same = [name for name, other in own.items() if other.digest == (graph.origin or graph.digest)]
        if same:
            return (head if head in same else same[0]) + colon + options
        return graph.name + " (other version)" * (spelling(head) in map(spelling, own))

    def _path(self, name: str, graph: GraphRef | None) -> Path:
        return paths.home() / "imports" / self.owner / f"{fingerprint([spelling(name), graph and graph.digest])}.json"

    def has(self, name: str, graph: GraphRef | None = None) -> bool:
        return self._path(name, graph).exists()

    def reserved(self, name: str, graph: GraphRef | None = None) -> bool:
        """A plugin that comes later wins its name from an embedding."""
        titles = (spelling(card.title) for card in registry.shipped_cards().values())
        return spelling(name) in ([*registry.file_hashes(), registry.ADDED, *titles] if graph else catalogue.listings())

    def share(self, item: Item, shared: bool) -> None:
        write_json(self._path(item.name, item.parent), item.model_copy(update={"shared": shared}).model_dump())

    def check_name(self, name: str, replace: bool, graph: GraphRef | None = None) -> str:
        """For a new graph or, given the graph that it belongs to, a new embedding. Gives the name, tidied."""
        name, kind = unicodedata.normalize("NFC", " ".join(name.split())), "embedding" if graph else "graph"
        if not 0 < len(name) <= LONGEST_NAME or set(name) & set(":|") or not name.isprintable():
            raise GsslError(f"A name has 1 to {LONGEST_NAME} characters, and neither : nor | among them.")
        if self.reserved(name, graph):
            raise GsslError(
                f"{name!r} is the name of a {'method' if graph else 'graph in the catalogue'}. Choose another."
            )
        if self.has(name, graph) and not replace:
            raise GsslError(
                f"There is already an imported {kind} named {name!r}. Choose another name, "
                "or replace it with --replace."
            )
        return name

    def add_graph(self, graph: Graph, report: Report, replace: bool = False, shared: bool = False) -> Item:
        ref = stored.store(graph)
        return self._add(
            Item(
                kind="graph",
                name=graph.name,
                content=ref.digest,
                graph=ref,
                added=time.time(),
                shared=shared,
                report=report,
            ),
            replace,
        )

    def add_embedding(
        self, name: str, graph: GraphRef, rows: np.ndarray, replace: bool = False, shared: bool = False
    ) -> Item:
        content = hashlib.sha256(f"{graph.digest} {rows.shape}".encode() + rows.tobytes()).hexdigest()[:16]
        Entry.at("embeddings", content).create(lambda entry: entry.write_arrays("embedding", {"rows": rows}))
        return self._add(
            Item(kind="embedding", name=name, content=content, graph=graph, added=time.time(), shared=shared), replace
        )

    def _add(self, item: Item, replace: bool) -> Item:
        """The name appears last, and in one step. What it replaces stays, with its runs, until evicted or deleted."""
        with disk_faults("Naming it"), Entry.at("imports", self.owner).lock():
            path = self._path(self.check_name(item.name, replace, item.parent), item.parent)
            if before := read_json(path):
                inherited = {
                    "earlier": (*before["earlier"], before["content"]),
                    "shared": item.shared or before["shared"],
                }
                item = item.model_copy(update=inherited)
            write_json(path, item.model_dump())
        return item

    def find(self, name: str, graph: GraphRef | None = None) -> Item:
        """One's own graph, or one's own embedding of `graph`."""
        kind = "embedding" if graph else "graph"
        items = {
            item.name: item
            for item in self.own()
            if item.kind == kind and (not graph or item.graph.digest == graph.digest)
        }
        return items[choose(f"imported {kind}", name, items)]

    def delete(self, item: Item) -> None:
        """With all that was derived from it, except for content that is still there under another name."""
        runs = {content: _runs_of(item, content) for content in (item.content, *item.earlier)}
        if any(Entry.at("runs", run).being_made for own in runs.values() for run in own):
            raise GsslError(f"A run on {item.name} is still training. Cancel it first.")
        self._path(item.name, item.parent).unlink(missing_ok=True)
        still_mine = {other.content for other in self.items()}
        for embedding in self.own():
            if (parent := embedding.parent) and (parent.origin or parent.digest) in runs.keys() - still_mine:
                self.delete(embedding)
        remaining = housekeeping.imported_contents()
        for content, own in runs.items():
            for run in own if content not in still_mine else ():
                Claims(run).withdraw(self.owner)
            if remaining is None or content in remaining:
                continue
            for run in own:
                housekeeping.delete_run(run)
            if item.parent:
                Entry.at("embeddings", content).remove()
            else:
                housekeeping.delete_graph(content)


def _runs_of(item: Item, content: str) -> list[str]:
    from gssl.runs.run import finished_runs

    if not item.parent:
        return housekeeping.runs_on(content)
    return [run.id for run in finished_runs(item.graph.digest) if run.spec.settings.get("content") == content]


def forget_visitors() -> None:
    """Delete all that the visitors of a shared server imported, and let go of the runs that they kept."""
    for folder in (paths.home() / "imports").glob("*/"):
        if (library := Library(folder.name)).owner != HOST:
            for item in library.own():
                library.delete(item)
    for claims in map(Claims, (folder.name for folder in (paths.home() / "claims").glob("*/"))):
        for owner in claims.owners() - {HOST}:
            claims.withdraw(owner)
