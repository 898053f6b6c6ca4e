"""What in the store needs what, and keeping it under its cap."""

import contextlib
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.library.records import all_imports
from gssl.methods.registry import ADDED
from gssl.settings import Value
from gssl.store import paths
from gssl.store.claims import Claims
from gssl.store.entry import Entry, entries_in
from gssl.store.holds import Hold, held

DEFAULT_GB = 10.0
RECENT_SECONDS = 600  # whatever was used since may still be on someone's screen
TRIM_EVERY_SECONDS = 60
ABANDONED_SECONDS = 24 * 3600
CONTENTS = ("graphs", "embeddings")  # the folders whose entries are named by digest


def cap() -> int:
    given = os.environ.get("GSSL_STORE_GB") or DEFAULT_GB
    with contextlib.suppress(ValueError, OverflowError):
        if float(given) > 0:
            return int(float(given) * 1e9)
    raise GsslError(f"GSSL_STORE_GB must be a number above 0, not {given!r}.")


def size(folder: Path) -> int:
    total = 0
    with contextlib.suppress(OSError), os.scandir(folder) as found:  # another process may be deleting it
        for item in found:
            is_folder = item.is_dir(follow_symlinks=False)
            total += size(Path(item.path)) if is_folder else item.stat(follow_symlinks=False).st_size
    return total


def _age(folder: Path) -> float:
    try:
        return time.time() - folder.stat().st_mtime
    except OSError:
        return 0


def sizes() -> dict[Path, int]:
    """What counts towards the cap: neither downloads nor anything that gssl did not make."""
    found = (entry.folder for kind in ("runs", "derived", *CONTENTS) for entry in entries_in(paths.home() / kind))
    return {folder: size(folder) for folder in found}


class Inputs(BaseModel):
    """The part of a run's spec that names other things in the store."""

    graph: GraphRef
    method: str
    settings: dict[str, Value]

    @property
    def _embedding(self) -> set[str]:
        return {str(self.settings.get("content"))} if self.method == ADDED else set()

    @property
    def digests(self) -> set[str]:
        return self.graph.digests | self._embedding

    @property
    def imported_digests(self) -> set[str]:
        return self.graph.imported_digests | self._embedding


def stored_inputs() -> dict[str, Inputs]:
    """Of each run that has a folder, by id."""
    folders = (paths.home() / "runs").glob("?" * 16)
    return {folder.name: inputs for folder in folders if (inputs := Entry(folder).read_as("spec", Inputs))}


class Queued(threading.Event):
    """The end of a job's wait and work. Until it is set, no process evicts or deletes what the job's run needs."""

    def __init__(self, job: Any) -> None:
        super().__init__()
        spec = getattr(job, "spec", None)
        self._hold = spec and Hold(Inputs.model_validate(spec, from_attributes=True).digests, spec.run_id)
        if spec:  # an eviction that is under way has not seen the hold
            spec.graph.entry.touch()

    def set(self) -> None:
        if self._hold:
            self._hold.release()
        super().set()


@contextlib.contextmanager
def queued(jobs: Iterable[Any]) -> Iterator[None]:
    """For jobs that wait elsewhere than with a job manager."""
    with contextlib.ExitStack() as stack:
        for job in jobs:
            stack.callback(Queued(job).set)
        yield


@contextlib.contextmanager
def holding_graphs(get: Callable[[Any], Any]) -> Iterator[Callable[[Any], Any]]:
    """A getter of jobs' results that holds each graph it gives, for work that loads many before it queues any run."""
    holds: dict[GraphRef, Hold] = {}

    def holding(job: Any) -> Any:
        if isinstance(result := get(job), GraphRef) and result not in holds:
            holds[result] = Hold(result.digests)
        return result

    try:
        yield holding
    finally:
        for graph, hold in holds.items():
            graph.entry.touch()
            hold.release()


class Needs:
    """Which stored graphs and embeddings an import, a stored run or a queued run has need of."""

    def __init__(self) -> None:
        imports = all_imports()
        self.runs = {run_id: inputs.digests for run_id, inputs in stored_inputs().items()}
        self._others = set[str]().union(*(found.needs for found in imports), *held().values())
        self._unknown = any(not found.needs for found in imports)

    def __contains__(self, entry: Entry) -> bool:
        digest = entry.folder.name
        # A damaged record that does not tell its contents is from before there were tags, and so are those contents.
        in_doubt = self._unknown and not entry.tagged and entry.own
        return in_doubt or digest in self._others or any(digest in digests for digests in self.runs.values())


@dataclass
class _SinceTrim:
    written: int = 0
    at: float = -math.inf


_since = _SinceTrim()


def trim_after(made: Entry) -> None:
    """Adding up the store takes a while, so a process does it only now and then, or once it has written much."""
    _since.written += size(made.folder)
    if _since.written > cap() / 100 or time.monotonic() - _since.at > TRIM_EVERY_SECONDS:
        _since.written, _since.at = 0, time.monotonic()
        trim()


def trim() -> None:
    """Evict the least recently used, but never a kept run, or what an import or a remaining or queued run needs."""
    home = paths.home()
    for upload in entries_in(home / "uploads"):
        if _age(upload.folder) > ABANDONED_SECONDS:
            upload.remove()
    found = sizes()
    if (excess := sum(found.values()) - cap()) <= 0:
        return
    needs, contents = Needs(), [home / kind for kind in CONTENTS]
    for folder in sorted(found, key=lambda folder: (folder.parent in contents, -_age(folder))):
        entry, is_run = Entry(folder), folder.parent == home / "runs"
        wanted = Claims(folder.name).keepers() if is_run else folder.parent in contents and entry in needs
        if not wanted and _age(folder) > RECENT_SECONDS and entry.remove_if_idle():
            needs.runs.pop(folder.name, None)
            if is_run and not any((home / "results").glob(f"*/{folder.name}")):  # claims cover a sweep's scores too
                Claims(folder.name).clear()
            if (excess := excess - found[folder]) <= 0:
                return
