"""Keeping the store under its cap, and deleting on request."""

import contextlib
import math
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from gssl.errors import GsslError
from gssl.store import paths
from gssl.store.claims import Claims
from gssl.store.entry import Entry
from gssl.store.files import read_json

DEFAULT_GB = 10.0
RECENT_SECONDS = 600  # whatever was used since may still be on someone's screen
TRIM_EVERY_SECONDS = 60
ABANDONED_SECONDS = 24 * 3600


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
            total += size(Path(item.path)) if item.is_dir(follow_symlinks=False) else item.stat().st_size
    return total


def _age(folder: Path) -> float:
    try:
        return time.time() - folder.stat().st_mtime
    except OSError:
        return 0


def sizes() -> dict[Path, int]:
    """What counts towards the cap. Downloads do not."""
    kinds = ("runs", "derived", "graphs", "embeddings")
    return {folder: size(folder) for kind in kinds for folder in (paths.home() / kind).glob("*/")}


def imported_contents() -> set[str] | None:
    """The digests of all that anyone has imported; None if a record is unreadable, and so nothing is known."""
    records = [read_json(path) for path in (paths.home() / "imports").glob("*/*.json")]
    return {record["content"] for record in records} if all(records) else None


def _graph_of(run: Path) -> dict[str, object]:
    return (read_json(run / "spec.json") or {}).get("graph", {})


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
    """Evict the least recently used, but never an import, a kept run, or the graph of a run that stays."""
    for folder in (paths.home() / "uploads").glob("*"):
        if _age(folder) > ABANDONED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
    found = sizes()
    if (excess := sum(found.values()) - cap()) <= 0 or (imported := imported_contents()) is None:
        return
    needs = {folder: _graph_of(folder).get("digest") for folder in found if folder.parent.name == "runs"}
    for folder in sorted(found, key=lambda folder: (folder.parent.name == "graphs", -_age(folder))):
        kind, entry = folder.parent.name, Entry(folder)
        wanted = (
            Claims(folder.name).keepers()
            if kind == "runs"
            else kind != "derived" and folder.name in {*imported, *needs.values()}
        )
        if excess > 0 and not wanted and _age(folder) > RECENT_SECONDS and entry.remove_if_idle():
            excess -= found[folder]
            if needs.pop(folder, None):
                Claims(folder.name).clear()


def delete_run(run_id: str) -> None:
    if not Entry.at("runs", run_id).remove_if_idle():
        raise GsslError(f"The run {run_id} is still training. Cancel it first.")
    Claims(run_id).clear()
    for folder in (paths.home() / "results").glob(f"*/{run_id}"):
        shutil.rmtree(folder, ignore_errors=True)


def runs_on(digest: str) -> list[str]:
    """The ids of the runs on an imported graph and on its rewirings."""
    graphs = {folder.name: _graph_of(folder) for folder in (paths.home() / "runs").glob("*")}
    return [
        run
        for run, graph in graphs.items()
        if digest in (graph.get("digest"), graph.get("origin")) and not graph.get("listed")
    ]


def delete_graph(digest: str) -> None:
    """With all that was derived from it, rewirings included."""
    for run_id in runs_on(digest):
        delete_run(run_id)
    for made in (paths.home() / "derived" / digest).glob("*/graph.json"):
        if (rewired := (read_json(made) or {}).get("digest")) not in (None, digest):
            made.unlink()
            delete_graph(rewired)
    for kind in ("results", "derived", "graphs"):
        Entry.at(kind, digest).remove()
