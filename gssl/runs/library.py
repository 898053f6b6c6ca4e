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
from gssl.store.claims import HOST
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
            item.name: item for item in self.items() if item.kind == "embedding" and item.graph.digest == graph.digest
        }

    def embedding_names(self) -> list[str]:
        return [item.name for item in self.items() if item.kind == "embedding"]

    def _path(self, name: str, graph: GraphRef | None) -> Path:
        return paths.home() / "imports" / self.owner / f"{fingerprint([spelling(name), graph and graph.digest])}.json"

    def has(self, name: str, graph: GraphRef | None = None) -> bool:
        return self._path(name, graph).exists()

    def reserved(self, name: str, graph: GraphRef | None = None) -> bool:
        return spelling(name) in ([*registry.file_hashes(), registry.ADDED] if graph else catalogue.listings())

    def share(self, item: Item, shared: bool) -> None:
        self._add(item.model_copy(update={"shared": shared}), replace=True)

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
        """The name appears last, and in one step. A replaced graph's runs stay, until the cap evicts them."""
        parent = item.graph if item.kind == "embedding" else None
        with disk_faults("Naming it"), Entry.at("imports", self.owner).lock():
            write_json(self._path(self.check_name(item.name, replace, parent), parent), item.model_dump())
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
        """With all that was derived from it, unless the same content is still there under another name."""
        from gssl.runs.run import finished_runs

        if item.kind == "embedding":
            runs = [
                run.id for run in finished_runs(item.graph.digest) if run.spec.settings.get("content") == item.content
            ]
        else:
            runs = housekeeping.runs_on(item.content)
        if any(Entry.at("runs", run).being_made for run in runs):
            raise GsslError(f"A run on {item.name} is still training. Cancel it first.")
        self._path(item.name, item.graph if item.kind == "embedding" else None).unlink(missing_ok=True)
        if (remaining := housekeeping.imported_contents()) is None or item.content in remaining:
            return
        for run in runs:
            housekeeping.delete_run(run)
        if item.kind == "embedding":
            return Entry.at("embeddings", item.content).remove()
        for embedding in self.own():
            if embedding.kind == "embedding" and embedding.graph.digest == item.content:
                self.delete(embedding)
        housekeeping.delete_graph(item.content)
