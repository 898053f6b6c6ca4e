"""What a process is about to need, made known to every other so that none evicts or deletes it meanwhile.

A hold is an empty file whose name says all. It counts while its process has a lock, and so not after its death.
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
    """One for all of a process's holds, since a sweep may queue more runs than a process may open files."""
    lock = FileLock(folder / uuid.uuid4().hex[:16], thread_local=False)
    lock.acquire()
    return lock


class Hold:
    """On stored graphs and embeddings, by digest, and for the sake of a run if one is named."""

    def __init__(self, digests: Iterable[str], run_id: str = "") -> None:
        (folder := _folder()).mkdir(parents=True, exist_ok=True)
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
    """The digests that are held, by the id of the run that waits for them, or by "" for none."""
    found, alive = dict[str, set[str]](), cache(_alive)
    for path in files.listed(_folder()):
        with suppress(ValueError):  # a process's lock
            process, _, run_id, *digests = path.name.split("-")
            if alive(path.with_name(process)):
                found.setdefault(run_id, set()).update(digests)
            elif files.is_fingerprint(process):
                path.unlink(missing_ok=True)
    return found
