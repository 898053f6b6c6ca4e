"""The records that give imported graphs and added embeddings their names, one file each."""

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


@dataclass(frozen=True)
class Import:
    """A record as it was found. Empty files beside it are named after its contents, in case it becomes unreadable."""

    path: Path
    item: Item | None  # None if it is unreadable
    fault: str = ""  # without the path, which is not for visitors

    @staticmethod
    def path_of(owner: str, name: str, graph: GraphRef | None) -> Path:
        return paths.home() / "imports" / owner / f"{files.fingerprint([spelling(name), graph and graph.digest])}.json"

    @classmethod
    def read(cls, path: Path) -> "Import":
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
        path, written = cls.path_of(owner, item.name, item.parent), item.model_dump(mode="json")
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
        """The digests of all that has had this name. Empty only for a damaged record with no files beside it."""
        return {self.item.content, *self.item.earlier} if self.item else {path.suffix[1:] for path in self._beside}

    @property
    def needs(self) -> set[str]:
        """The digests that it is of no use without."""
        return {self.item.content, *self.item.graph.digests} if self.item else self.contents

    def remove(self) -> None:
        for path in (self.path, *self._beside):
            path.unlink(missing_ok=True)


def imports_of(owner: str) -> list[Import]:
    found = files.listed(paths.home() / "imports" / owner)
    return [Import.read(path) for path in found if path.suffix == ".json" and files.is_fingerprint(path.stem)]


def all_imports() -> list[Import]:
    return [found for folder in files.listed(paths.home() / "imports") for found in imports_of(folder.name)]
