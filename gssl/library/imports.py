"""A library holds one person's imported graphs, and their embeddings that were trained elsewhere, by name."""

import hashlib
import time
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from gssl.data import catalogue, stored
from gssl.data.graph import Graph
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose, spelling
from gssl.importing.request import ImportRequest, Report
from gssl.library.deleting import Deletion, imports_lock
from gssl.library.records import Import, Item, imports_of
from gssl.methods import registry
from gssl.store.entry import Entry, disk_faults
from gssl.store.ownership import HOST

LONGEST_NAME = 60
OTHER_VERSION = " (other version)"


@dataclass(frozen=True)
class Names:
    """One person's names for graphs and embeddings. A stored run has its first owner's, which others must not see."""

    owner: str
    items: list[Item]

    def _of(self, content: str, preferred: str) -> tuple[str, str] | None:
        """Returns the name for a digest, and a suffix if that version has been replaced."""
        if current := [item.name for item in self.items if item.content == content]:
            return preferred if preferred in current else current[0], ""
        return next(((item.name, OTHER_VERSION) for item in self.items if content in item.earlier), None)

    def embedding(self, content: str, stored_as: str) -> str:
        """Returns this person's name for the embedding with the digest `content`."""
        found = self._of(content, stored_as)
        return "".join(found) if found else "Added embedding"

    def graph(self, graph: GraphRef) -> str:
        """Returns this person's name for a graph, which may have been replaced since or be another's import."""
        if graph.listed:
            return graph.name
        head, colon, options = graph.name.removesuffix(OTHER_VERSION).partition(":")
        digest = graph.origin or graph.digest
        if found := self._of(digest, head):
            head, suffix = found
        elif self.owner == HOST:  # it came from Python or from a visitor, and must not pass for an import of that name
            taken = spelling(head) in (spelling(item.name) for item in self.items if item.kind == "graph")
            suffix = OTHER_VERSION if taken else ""
        else:
            head, suffix = f"private graph {digest[:6]}", ""
        return head + colon + options + suffix


@dataclass(frozen=True)
class Library:
    """The imports of one owner. Where a method takes a name and a `graph`, it means an embedding of that graph."""

    owner: str = HOST

    def own(self) -> list[Item]:
        """Returns the owner's readable items, the oldest first."""
        return sorted((found.item for found in imports_of(self.owner) if found.item), key=lambda item: item.added)

    def unreadable(self) -> list[Import]:
        """Returns the owner's damaged records."""
        return [found for found in imports_of(self.owner) if not found.item]

    def items(self) -> list[Item]:
        """Returns the items that the owner can use: their own, and those that the host has shared."""
        if self.owner == HOST:
            return self.own()
        return [item for item in Library(HOST).own() if item.shared] + self.own()

    def graphs(self) -> dict[str, GraphRef]:
        """Returns the usable graphs by name."""
        return {item.name: item.graph for item in self.items() if item.kind == "graph"}

    def embeddings(self, graph: GraphRef) -> dict[str, Item]:
        """Returns the usable embeddings of one graph by name."""
        return {
            item.name: item
            for item in self.items()
            if item.kind == "embedding" and item.graph.digest == graph.digest and not self.reserved(item.name, graph)
        }

    def embedding_names(self) -> list[str]:
        """Returns the names of the usable embeddings of all graphs."""
        return [
            item.name for item in self.items() if item.kind == "embedding" and not self.reserved(item.name, item.graph)
        ]

    def names(self) -> Names:
        return Names(self.owner, self.items())

    def name_of(self, graph: GraphRef) -> str:
        """Returns the owner's name for a run's graph."""
        return graph.name if graph.listed else self.names().graph(graph)

    def record(self, name: str, graph: GraphRef | None = None) -> Import | None:
        """Returns the owner's record of this name, readable or not, or None if there is none."""
        path = Import.path_of(self.owner, name, graph)
        return Import.read(path) if path.exists() else None

    def has(self, name: str, graph: GraphRef | None = None) -> bool:
        return self.record(name, graph) is not None

    def check_record(self, name: str, graph: GraphRef | None = None) -> None:
        """Raises a GsslError if the record of this name is damaged, since the name would otherwise seem unknown."""
        if (found := self.record(name, graph)) and not found.item:
            raise GsslError(f"{found.fault} Import {name} again with --replace, or delete it.")

    def reserved(self, name: str, graph: GraphRef | None = None) -> bool:
        """Tells whether a graph's name is in the catalogue, or an embedding's is a method's, even a later plugin's."""
        if graph is None:
            return spelling(name) in catalogue.listings()
        titles = [spelling(about.title) for about in registry.descriptions().values()]
        return spelling(name) in [*registry.names(), registry.ADDED, *titles]

    def name_for(self, request: ImportRequest) -> str:
        """Returns the name that a graph gets if none is given."""
        return f"my {request.title}" if self.reserved(request.title) else request.title

    def share(self, item: Item, shared: bool) -> None:
        """Sets whether visitors can use one of the host's items."""
        Import.write(self.owner, item.model_copy(update={"shared": shared}))

    def check_name(self, name: str, replace: bool, graph: GraphRef | None = None) -> str:
        """Returns the name for a new item, tidied, or raises a GsslError if it is invalid or taken."""
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        kind = "embedding" if graph else "graph"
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
        """Stores a graph under its own name, with the report of how it was read."""
        with disk_faults("Importing it"), imports_lock():
            self.check_name(graph.name, replace)
            ref = stored.store(graph)
            return self._add_record(
                kind="graph", name=graph.name, content=ref.digest, graph=ref, shared=shared, report=report
            )

    def add_embedding(
        self, name: str, graph: GraphRef, rows: np.ndarray, replace: bool = False, shared: bool = False
    ) -> Item:
        """Stores an embedding of a graph under a name. `rows` has shape (nodes, dimensions)."""
        content = hashlib.sha256(f"{graph.digest} {rows.shape}".encode() + rows.tobytes()).hexdigest()[:16]
        with disk_faults("Adding it"), imports_lock():
            self.check_name(name, replace, graph)
            Entry.at("embeddings", content).create(lambda entry: entry.write_arrays("embedding", {"rows": rows}))
            return self._add_record(kind="embedding", name=name, content=content, graph=graph, shared=shared)

    def _add_record(self, **fields: Any) -> Item:
        """Names stored content, atomically. What it replaces stays, with its runs, until evicted or deleted."""
        item = Item(added=time.time(), **fields)
        if before := self.record(item.name, item.parent):
            item = item.model_copy(update={"earlier": tuple(sorted(before.contents - {item.content}))})
        Import.write(self.owner, item)
        return item

    def deletion(self, name: str, graph: GraphRef | None = None) -> Deletion:
        """Returns the deletion of one of the owner's items, without carrying it out."""
        if not self.has(name, graph):
            if graph:
                known = [item.name for item in self.own() if item.parent and item.parent.digest == graph.digest]
            else:
                known = [item.name for item in self.own() if item.kind == "graph"]
            name = choose(f"imported {'embedding' if graph else 'graph'}", name, known)
        return Deletion([self.owner], [Import.read(Import.path_of(self.owner, name, graph))])

    def delete(self, item: Item) -> None:
        """Deletes an item, with all that was derived from it and that nobody else owns."""
        self.deletion(item.name, item.parent).carry_out()
