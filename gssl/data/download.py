"""This module finds a catalogue graph's raw files, and downloads the missing ones from pinned addresses."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from gssl.data.catalogue import Recipe
from gssl.errors import GsslError
from gssl.store import paths

STALL_SECONDS = 20.0
CHUNK_BYTES = 64 * 1024

OnProgress = Callable[[float | None], None]  # gets the share that is done, or None if the size is unknown


@dataclass(frozen=True)
class Source:
    """A source is one raw file of a catalogue graph, as `sources.json` lists it."""

    path: str  # in PyG's layout, under GSSL_DATA or the downloads folder
    url: str
    size: int | None = None
    sha256: str | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def download_path(self) -> Path:
        return paths.home() / "downloads" / self.path

    def find(self) -> dict[str, Path]:
        """Returns `{file name: path}` if the file is on this machine, or a zip's contents if PyG unpacked it."""
        folder = paths.data_folder()
        for place in [folder / self.path, self.download_path] if folder else [self.download_path]:
            if place.is_file():
                return {self.name: place}
            if place.suffix == ".zip" and (unpacked := sorted(place.parent.glob(f"{place.stem}_*.txt"))):
                return {path.name: path for path in unpacked}
        return {}

    def differs(self, path: Path) -> bool:
        """Returns whether the file at `path` is known to differ from the published one."""
        return self.sha256 is not None and hashlib.sha256(path.read_bytes()).hexdigest() != self.sha256


@cache
def _source_table() -> dict[str, list[list[Any]]]:
    return json.loads(Path(__file__).with_name("sources.json").read_bytes())


def sources(recipe: Recipe) -> list[Source]:
    """Returns the raw files that a graph is read from. A built-in graph has none."""
    return [Source(*row) for row in _source_table()[recipe.source_key]] if recipe.listing.reader else []


def local_files(recipe: Recipe) -> dict[str, Path]:
    """Returns the paths of a graph's raw files that are on this machine, by file name."""
    return {name: path for source in sources(recipe) for name, path in source.find().items()}


def altered(recipe: Recipe) -> tuple[str, ...]:
    """Returns the names of local files that differ from the published ones. They are used all the same."""
    return tuple(source.name for source in sources(recipe) if any(map(source.differs, source.find().values())))


def missing(recipe: Recipe) -> list[Source]:
    """Returns the files to download before the graph can be read."""
    absent = [source for source in sources(recipe) if not source.find()]
    # PyG keeps Planetoid's extra splits in a folder that its users often lack; they are not worth a refusal.
    return absent if any("/geom-gcn/raw/" not in source.path for source in absent) else []


def fetch(recipe: Recipe, report: OnProgress) -> None:
    """Downloads a graph's missing files. A file gets its name only after it has passed its check."""
    wanted = missing(recipe)
    if wanted and paths.offline():
        raise GsslError(
            f"{recipe.name} is not on this machine ({wanted[0].path} is missing) and GSSL_OFFLINE forbids downloads. "
            "Unset it, or point GSSL_DATA at a folder that has the file."
        )
    total = sum(source.size or 0 for source in wanted)
    done = 0
    for source in wanted:
        _fetch_file(recipe, source, _ProgressBar(report, done, total))
        done += source.size or 0


@dataclass
class _ProgressBar:
    """Adapts the progress bar interface that pooch drives to reports on all of a graph's files."""

    report: OnProgress
    done: int
    graph_bytes: int
    total: int = 0  # of this file; pooch sets it
    finished: bool = False

    def update(self, count: int) -> None:
        if not self.finished:
            self.done += count
            whole = self.graph_bytes or self.total
            self.report(min(self.done / whole, 1.0) if whole else None)

    def reset(self) -> None:
        self.finished = True

    def close(self) -> None:
        pass


def _fetch_file(recipe: Recipe, source: Source, progress_bar: _ProgressBar) -> None:
    import pooch
    import requests

    def download_and_check(url: str, partial: str, _: object) -> None:
        pooch.HTTPDownloader(progressbar=progress_bar, chunk_size=CHUNK_BYTES, timeout=STALL_SECONDS)(
            url, partial, None
        )
        if source.differs(Path(partial)):
            raise GsslError(f"The download of {source.name} has the wrong SHA-256 digest and was discarded.")
        if source.sha256 is None:
            _check_counts(recipe, source, Path(partial))

    pooch.get_logger().setLevel("ERROR")
    try:
        pooch.retrieve(source.url, None, source.name, source.download_path.parent, downloader=download_and_check)
    except requests.RequestException as error:
        raise GsslError(
            f"Could not download {source.name}: {_cause(error)}. Nothing partial was kept; try again."
        ) from error


def _check_counts(recipe: Recipe, source: Source, path: Path) -> None:
    """Checks a file without a digest by its node and class counts. Such a graph comes as one file."""
    graph = recipe.make({source.name: path})
    listing = recipe.listing
    if (graph.node_count, graph.items.class_count) != (listing.nodes, listing.classes):
        raise GsslError(
            f"The download of {source.name} has {graph.node_count:,} nodes and {graph.items.class_count} classes "
            f"instead of {listing.nodes:,} and {listing.classes}, and was discarded."
        )


def _cause(error: Exception) -> str:
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, exceptions.SSLError):
        return "the server's TLS certificate could not be verified"
    if isinstance(error, exceptions.ChunkedEncodingError):
        return "the connection was cut off"
    if isinstance(error, exceptions.Timeout) or "timed out" in str(error):
        return f"the server stalled for {STALL_SECONDS:g} s"
    return "the server could not be reached"
