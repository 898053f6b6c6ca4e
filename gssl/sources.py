"""Reads gssl's own source files, as this process started with them and as they are on disk.

Stored results are named after the code that made them, so a process must know which code it runs. It therefore
imports every module from the text that it started with, whatever has been edited since.
"""

import hashlib
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

PACKAGE = Path(__file__).absolute().parent
Stamp = tuple[int, int, int]  # a file's size, and its times of modification and change


def text_hash(text: bytes) -> str:
    """Hashes source text, whichever line endings it was checked out with."""
    return hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest()[:16]


def stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Sources:
    """The package's Python and TOML files at one moment, by their paths within it."""

    def __init__(self, stamps: dict[str, Stamp]) -> None:
        self.stamps, self.texts = stamps, dict[str, bytes]()
        for name in stamps:
            with suppress(FileNotFoundError):  # an editor may be replacing it
                self.texts[name] = (PACKAGE / name).read_bytes()
        self.hashes = {name: text_hash(text) for name, text in self.texts.items()}
        self._fingerprints: dict[tuple[tuple[str, ...], ...], str] = {}

    def fingerprint(self, within: tuple[str, ...], without: tuple[str, ...] = ()) -> str:
        """Hashes the files whose paths begin with one of `within` and with none of `without`."""
        if (within, without) not in self._fingerprints:
            chosen = [item for item in self.hashes.items() if item[0].startswith(within)]
            self._fingerprints[within, without] = text_hash(
                repr([item for item in chosen if not item[0].startswith(without)]).encode()
            )
        return self._fingerprints[within, without]


def _stamps(folder: str = "") -> Iterator[tuple[str, Stamp]]:
    with os.scandir(f"{PACKAGE}/{folder}") as found:
        for item in found:
            if item.name.endswith((".py", ".toml")) and not item.name.startswith("."):
                with suppress(FileNotFoundError):
                    yield folder + item.name, stamp(item.stat())
            elif item.name[0].isalpha() and item.is_dir():
                yield from _stamps(f"{folder}{item.name}/")


@lru_cache(maxsize=1)
def _read(stamps: tuple[tuple[str, Stamp], ...]) -> Sources:
    return Sources(dict(stamps))


def _scan() -> tuple[float, Sources]:
    return time.monotonic(), _read(tuple(sorted(_stamps())))


_last_scan = _scan()
STARTED = _last_scan[1]
_within_job = ContextVar("within_job", default=False)


def current(max_age: float = 0.5) -> Sources:
    """Gives the code that a new request means: that on disk, except that a job keeps to the code it began with.

    A page asks hundreds of times, so a look at the disk serves for `max_age` seconds.
    """
    global _last_scan
    if _within_job.get():
        return STARTED
    if time.monotonic() - _last_scan[0] >= max_age:
        _last_scan = _scan()
    return _last_scan[1]


@contextmanager
def as_started() -> Iterator[None]:
    """Makes `current` the code of this process, for the length of a job."""
    token = _within_job.set(True)
    try:
        yield
    finally:
        _within_job.reset(token)


class _StartedLoader(SourceFileLoader):
    """Compiles the text that the process started with, in place of the edited file."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(STARTED.texts[_within_package(self.path)], self.path, "exec", dont_inherit=True)


class _StartedFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith("gssl.") else None
        if spec and spec.origin:
            now = stamp(Path(spec.origin).stat())
            if STARTED.stamps.get(_within_package(spec.origin), now) != now:
                spec.loader = _StartedLoader(name, spec.origin)
        return spec


def _within_package(path: str) -> str:
    return os.path.relpath(path, PACKAGE).replace(os.sep, "/")


sys.meta_path.insert(0, _StartedFinder)
