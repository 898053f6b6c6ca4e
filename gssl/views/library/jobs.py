"""These jobs read what a visitor has uploaded."""

from typing import ClassVar, Generic

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.importing.choices import RowOrder
from gssl.importing.request import EmbeddingPreview, ImportRequest, Preview
from gssl.jobs.job import Job, Result, Watcher
from gssl.library.imports import Library
from gssl.library.records import Item
from gssl.settings import Record
from gssl.store.entry import Entry
from gssl.store.files import fingerprint


class UploadJob(Job[Result], Generic[Result]):
    """An upload job keeps its result in the upload's folder, so that it goes when the upload does."""

    lane: ClassVar[str] = "import"
    gives: ClassVar[type[Record]]
    upload: str  # its folder's name

    @property
    def entry(self) -> Entry:
        return Entry.at("uploads", self.upload, fingerprint([type(self).__name__, self.model_dump()]))

    def read(self) -> Record:
        raise NotImplementedError

    def make(self, entry: Entry, report: Watcher) -> None:
        entry.write_json("result", self.read().model_dump())

    def result(self) -> Result:
        return self.gives.model_validate(self.entry.read_json("result"))  # type: ignore[return-value]


class GuessFileRoles(UploadJob[ImportRequest]):
    gives: ClassVar = ImportRequest
    activity: ClassVar[str] = "Looking at the files"
    files: list[str]

    def read(self) -> ImportRequest:
        from gssl.importing.file_roles import guess_file_roles

        return guess_file_roles(self.files)


class PreviewImport(UploadJob[Preview]):
    gives: ClassVar = Preview
    activity: ClassVar[str] = "Guessing the columns"
    options: ImportRequest

    def read(self) -> Preview:
        from gssl.importing.reading import preview

        return preview(self.options)


class ImportGraph(UploadJob[Item]):
    gives: ClassVar = Item
    activity: ClassVar[str] = "Importing the graph"
    options: ImportRequest
    name: str
    owner: str
    replace: bool
    limits: tuple[int, int] | None  # the most nodes and edges that a shared server allows

    def read(self) -> Item:
        from gssl.importing.reading import read_graph

        graph, report = read_graph(self.options, self.name)
        if self.limits:
            nodes, edges = self.limits
            if report.nodes > nodes or report.edges > edges:
                raise GsslError(
                    f"This server is shared, so it allows at most {nodes:,} nodes and {edges:,} edges, "
                    f"not {report.nodes:,} and {report.edges:,}."
                )
        return Library(self.owner).add_graph(graph, report, self.replace)


class PreviewEmbedding(UploadJob[EmbeddingPreview]):
    gives: ClassVar = EmbeddingPreview
    activity: ClassVar[str] = "Matching the rows to the nodes"
    file: str
    graph: GraphRef
    id: str | None = None
    row_order: RowOrder | None = None

    def read(self) -> EmbeddingPreview:
        from gssl.importing.embeddings import preview_embedding

        return preview_embedding(self.file, self.graph.open(), self.id, self.row_order)


class AddEmbedding(UploadJob[Item]):
    gives: ClassVar = Item
    activity: ClassVar[str] = "Reading the embedding"
    file: str
    graph: GraphRef
    name: str
    owner: str
    replace: bool
    id: str | None = None
    row_order: RowOrder | None = None

    def read(self) -> Item:
        from gssl.importing.embeddings import read_embedding

        rows = read_embedding(self.file, self.graph.open(), self.id, self.row_order)
        return Library(self.owner).add_embedding(self.name, self.graph, rows, self.replace)
