"""Reads and writes the records that name imported graphs and added embeddings, one file each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gssl.data.stored import GraphRef
from gssl.errors import GsslError, spelling
from gssl.importing.request import Report
from gssl.settings import Record
from gssl.store import files, paths
from gssl.store.entry import FORMAT, check_format


class Item(Record):
    """An imported graph or an added embedding, under the name that its owner gave it."""

    format: int = FORMAT
    kind: Literal["graph", "embedding"]
    name: str
    content: str  # the digest of the stored graph or embedding
    graph: GraphRef  # the imported graph, or the graph that the embedding belongs to
    added: float  # Unix time
    shared: bool = False  # the host lets the visitors of a shared server see it
    report: Report | None = None
    earlier: tuple[str, ...] = ()  # the contents that it replaced, which go when it does

    @property
    def parent(self) -> GraphRef | None:
        """The graph of an embedding. It is None for an imported graph."""
        return self.graph if self.kind == "embedding" else None


@dataclass(frozen=True)
class Import:
    """An item's file, which may be damaged. For that case, empty files beside it are named after its contents."""

    path: Path
    item: Item | None  # None if it is unreadable
    fault: str = ""  # without the path, which is not for visitors

    @staticmethod
    def path_of(owner: str, name: str, graph: GraphRef | None) -> Path:
        """Returns the path of the record for a graph's name or, given `graph`, for an embedding's."""
        return paths.home() / "imports" / owner / f"{files.fingerprint([spelling(name), graph and graph.digest])}.json"

    @classmethod
    def read(cls, path: Path) -> "Import":
        """Reads a record. An unreadable one gives a `fault` in place of an `item`."""
        try:
            written = files.parse(path.read_bytes(), dict)
            check_format(written.get("format"), "The record of an import")
            if written.pop("checksum", None) in (None, files.fingerprint(written)):
                return cls(path, Item.model_validate(written))
        except GsslError as error:
            return cls(path, None, str(error))
        except (OSError, ValueError):
            pass
        return cls(path, None, "The record of an import is damaged.")

    @classmethod
    def write(cls, owner: str, item: Item) -> None:
        """Stores an item for an owner, replacing any of the same name."""
        path = cls.path_of(owner, item.name, item.parent)
        written = item.model_dump(mode="json")
        path.parent.mkdir(parents=True, exist_ok=True)
        for content in (item.content, *item.earlier):
            path.with_suffix(f".{content}").touch()
        files.write_json(path, written | {"checksum": files.fingerprint(written)})

    @property
    def owner(self) -> str:
        return self.path.parent.name

    @property
    def _beside(self) -> list[Path]:
        return [path for path in self.path.parent.glob(f"{self.path.stem}.*") if files.is_fingerprint(path.suffix[1:])]

    @property
    def contents(self) -> set[str]:
        """The digests of all that has had this name. A damaged record without its marker files has none."""
        return {self.item.content, *self.item.earlier} if self.item else {path.suffix[1:] for path in self._beside}

    @property
    def needs(self) -> set[str]:
        """The digests of the entries that the item cannot be used without."""
        return {self.item.content, *self.item.graph.digests} if self.item else self.contents

    def remove(self) -> None:
        for path in (self.path, *self._beside):
            path.unlink(missing_ok=True)


def imports_of(owner: str) -> list[Import]:
    """Returns one owner's records, readable or not."""
    found = files.listed(paths.home() / "imports" / owner)
    return [Import.read(path) for path in found if path.suffix == ".json" and files.is_fingerprint(path.stem)]


def all_imports() -> list[Import]:
    """Returns every owner's records, readable or not."""
    return [found for folder in files.listed(paths.home() / "imports") for found in imports_of(folder.name)]
