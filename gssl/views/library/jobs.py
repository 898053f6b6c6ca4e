"""These jobs read what a visitor has uploaded."""

from pathlib import Path
from typing import ClassVar, Generic

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.importing.option_values import RowOrder
from gssl.importing.request import EmbeddingPreview, ImportRequest, Preview
from gssl.jobs.job import Job, Result, Watcher
from gssl.library.imports import Library
from gssl.library.records import Item
from gssl.store.entry import Entry
from gssl.store.files import fingerprint


class UploadJob(Job[Result], Generic[Result]):
    """An upload job keeps its result in the upload's folder, so that it goes when the upload does."""

    lane: ClassVar[str] = "import"
    upload: str  # its folder's name

    @property
    def entry(self) -> Entry:
        return Entry.at("uploads", self.upload, fingerprint([type(self).__name__, self.model_dump()]))


class GuessFileRoles(UploadJob[ImportRequest]):
    activity: ClassVar[str] = "Looking at the files"
    files: list[str]

    def compute(self, report: Watcher) -> ImportRequest:
        from gssl.importing.file_roles import guess_file_roles

        return guess_file_roles(self.files)


class PreviewImport(UploadJob[Preview]):
    activity: ClassVar[str] = "Guessing the columns"
    options: ImportRequest

    def compute(self, report: Watcher) -> Preview:
        from gssl.importing.reading import preview

        return preview(self.options)


class ImportGraph(UploadJob[Item]):
    activity: ClassVar[str] = "Importing the graph"
    options: ImportRequest
    name: str
    owner: str
    replace: bool
    limits: tuple[int, int] | None  # the most nodes and edges that a shared server allows

    def compute(self, report: Watcher) -> Item:
        from gssl.importing.reading import read_graph

        graph, summary = read_graph(self.options, self.name)
        if self.limits:
            nodes, edges = self.limits
            if summary.nodes > nodes or summary.edges > edges:
                raise GsslError(
                    f"This server is shared, so it allows at most {nodes:,} nodes and {edges:,} edges, "
                    f"not {summary.nodes:,} and {summary.edges:,}."
                )
        return Library(self.owner).add_graph(graph, summary, self.replace)


class PreviewEmbedding(UploadJob[EmbeddingPreview]):
    activity: ClassVar[str] = "Matching the rows to the nodes"
    file: str
    graph: GraphRef
    id: str | None = None
    row_order: RowOrder | None = None

    def compute(self, report: Watcher) -> EmbeddingPreview:
        from gssl.importing.embeddings import preview_embedding

        return preview_embedding(self.file, self.graph.open(), self.id, self.row_order)


class AddEmbedding(UploadJob[Item]):
    activity: ClassVar[str] = "Reading the embedding"
    file: str
    graph: GraphRef
    name: str
    owner: str
    replace: bool
    id: str | None = None
    row_order: RowOrder | None = None

    def compute(self, report: Watcher) -> Item:
        from gssl.importing.embeddings import read_embedding

        rows = read_embedding(self.file, self.graph.open(), self.id, self.row_order)
        return Library(self.owner).add_embedding(self.name, self.graph, rows, self.replace)


class Unpack(UploadJob[dict[str, bool]]):
    activity: ClassVar[str] = "Unpacking"
    file: str

    def compute(self, report: Watcher) -> dict[str, bool]:
        from gssl.runs.unpacking import unpack

        return unpack(Path(self.file))
