"""Keeps the store under its size cap by evicting what was used least recently."""

import contextlib
import math
import os
import time
from dataclasses import dataclass
from pathlib import Path

from gssl.errors import GsslError
from gssl.library.needs import CONTENT_FOLDERS, Needs
from gssl.store import paths
from gssl.store.entry import Entry, entries_in
from gssl.store.ownership import Ownership

DEFAULT_GB = 10.0
RECENT_SECONDS = 600  # whatever was used since may still be on someone's screen
TRIM_EVERY_SECONDS = 60
ABANDONED_UPLOAD_SECONDS = 24 * 3600


def cap() -> int:
    """Returns the store's size cap in bytes, which GSSL_STORE_GB sets."""
    given = os.environ.get("GSSL_STORE_GB") or DEFAULT_GB
    with contextlib.suppress(ValueError, OverflowError):
        if float(given) > 0:
            return int(float(given) * 1e9)
    raise GsslError(f"GSSL_STORE_GB must be a number above 0, not {given!r}.")


def size(folder: Path) -> int:
    """Returns the bytes in all files below a folder, without following links."""
    total = 0
    with contextlib.suppress(OSError), os.scandir(folder) as items:  # another process may be deleting it
        for item in items:
            is_folder = item.is_dir(follow_symlinks=False)
            total += size(Path(item.path)) if is_folder else item.stat(follow_symlinks=False).st_size
    return total


def sizes() -> dict[Path, int]:
    """Returns the bytes of each entry that counts towards the cap. Downloads and users' own files do not count."""
    kinds = ("runs", "derived", *CONTENT_FOLDERS)
    return {entry.folder: size(entry.folder) for kind in kinds for entry in entries_in(paths.home() / kind)}


def _age(folder: Path) -> float:
    try:
        return time.time() - folder.stat().st_mtime
    except OSError:
        return 0


@dataclass
class _LastTrim:
    at: float = -math.inf
    bytes_since: int = 0


_last_trim = _LastTrim()


def trim_after(written: Entry) -> None:
    """Trims the store if this process has written much or has not done so lately, since adding it up takes a while."""
    _last_trim.bytes_since += size(written.folder)
    if _last_trim.bytes_since > cap() / 100 or time.monotonic() - _last_trim.at > TRIM_EVERY_SECONDS:
        _last_trim.bytes_since = 0
        _last_trim.at = time.monotonic()
        trim()


def trim() -> None:
    """Evicts entries until the store is under its cap, but never a kept run or what an import or another run needs."""
    for upload in entries_in(paths.home() / "uploads"):
        if _age(upload.folder) > ABANDONED_UPLOAD_SECONDS:
            upload.remove()
    entry_sizes = sizes()
    excess = sum(entry_sizes.values()) - cap()
    if excess <= 0:
        return
    needs = Needs()
    # Graphs and embeddings come last, when the runs that needed them may have gone.
    for folder in sorted(entry_sizes, key=lambda folder: (_is_content(folder), -_age(folder))):
        if _age(folder) > RECENT_SECONDS and _evict(Entry(folder), needs):
            excess -= entry_sizes[folder]
            if excess <= 0:
                return


def keep_latest(folder: Path, count: int) -> None:
    """Evicts a folder's entries but for about the `count` used last, for results so many that they slow `trim`."""
    entries = list(folder.iterdir())
    if len(entries) > 1.1 * count:  # so that most calls need not sort them
        for path in sorted(entries, key=_age)[count:]:
            Entry(path).remove_if_idle()


def _is_content(folder: Path) -> bool:
    return any(folder.parent == paths.home() / kind for kind in CONTENT_FOLDERS)


def _evict(entry: Entry, needs: Needs) -> bool:
    """Removes an entry unless it is kept, needed or being written. Returns whether it did."""
    if entry.folder.parent != paths.home() / "runs":
        needed = _is_content(entry.folder) and entry in needs
        return not needed and entry.remove_if_idle()
    run_id = entry.folder.name
    if Ownership(run_id).keepers() or not entry.remove_if_idle():
        return False
    needs.forget_run(run_id)
    if not any((paths.home() / "results").glob(f"*/{run_id}")):  # a run's owners also own its scores in a sweep
        Ownership(run_id).clear()
    return True
