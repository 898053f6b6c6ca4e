"""A hold tells other processes not to evict or delete a graph or embedding that this one is about to need.

It is an empty file named PROCESS-UNIQUE-RUN-DIGEST..., which counts only while its process has a lock, and so is alive.
"""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from gssl.store import files, paths


def _folder() -> Path:
    return paths.home() / "locks" / "holds"


@cache
def _process_lock(folder: Path) -> FileLock:
    """Returns one lock for all of this process's holds, since a sweep may queue more runs than it can open files."""
    lock = FileLock(folder / uuid.uuid4().hex[:16], thread_local=False)
    lock.acquire()
    return lock


class Hold:
    """Protects the stored graphs and embeddings with these digests, for a run if one is named, until released."""

    def __init__(self, digests: Iterable[str], run_id: str = "") -> None:
        folder = _folder()
        folder.mkdir(parents=True, exist_ok=True)
        process = Path(_process_lock(folder).lock_file).name
        self._path = folder / "-".join([process, uuid.uuid4().hex, run_id, *digests])
        self._path.touch()

    def release(self) -> None:
        self._path.unlink(missing_ok=True)


def _alive(lock: Path) -> bool:
    try:
        with FileLock(lock).acquire(blocking=False):
            return False
    except Timeout:
        return True


def held() -> dict[str, set[str]]:
    """Returns the digests that are held, by the id of the run that waits for them, or by "" for none."""
    found: dict[str, set[str]] = {}
    alive = cache(_alive)
    for path in files.listed(_folder()):
        with suppress(ValueError):  # the name of a process's lock has too few parts
            process, _, run_id, *digests = path.name.split("-")
            if alive(path.with_name(process)):
                found.setdefault(run_id, set()).update(digests)
            elif files.is_fingerprint(process):
                path.unlink(missing_ok=True)
    return found
