"""An entry is a folder in the store. It counts only once it is marked complete, and is deleted only if gssl made it."""

import contextlib
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from gssl.errors import GsslError
from gssl.store import files, paths

FORMAT = 1
MARKER = "complete.json"
# An empty file, the first to be written and the last to be deleted, that says who made the folder.
TAG = ".gssl"
# Holds what only matters while the entry is being made: progress and the newest live frame.
SCRATCH = "scratch"
# These files identify older, untagged folders: an interrupted job, an upload, a graph, a run or an embedding.
_UNTAGGED = ((f"{SCRATCH}/progress.json",), ("file0",), (MARKER, "graph.npz"), (MARKER, "embedding.npz"))


class Damaged(GsslError):
    """A stored file could not be read."""

    def __init__(self, name: str) -> None:
        super().__init__(f"The stored file {name} was damaged. Ask again and it will be made anew.")


@contextlib.contextmanager
def disk_faults(activity: str) -> Iterator[None]:
    """Turns an OSError, such as a full or read-only disk, into a GsslError that names the activity."""
    try:
        yield
    except OSError as error:
        raise GsslError(f"{activity} failed: {error.strerror or error} ({error.filename or paths.home()}).") from error


def check_format(version: object, subject: object) -> None:
    """Refuses anything that was stored in a later format than this gssl knows."""
    if isinstance(version, int) and version > FORMAT:
        raise GsslError(f"{subject} was written by a newer gssl. Upgrade gssl to open it.")


class _Marker(BaseModel):
    format: int
    files: dict[str, int] = {}  # their sizes
    checksums: dict[str, int] = {}  # of the JSON files; an `.npz` carries its own


@dataclass(frozen=True)
class Entry:
    """A folder of JSON and `.npz` files, whose methods take a file's name without its suffix."""

    folder: Path

    @classmethod
    def at(cls, *parts: str) -> "Entry":
        """Returns the entry at this path below GSSL_HOME."""
        return cls(paths.home().joinpath(*parts))

    @property
    def _marker(self) -> _Marker | None:
        return files.read_as(self.folder / MARKER, _Marker)

    @property
    def complete(self) -> bool:
        """Whether the entry is marked complete, and every file is still as it was then."""
        if not (marker := self._marker):
            return False
        check_format(marker.format, self.folder)
        try:
            return "files" in marker.model_fields_set and all(
                self._intact(name, size, marker.checksums.get(name)) for name, size in marker.files.items()
            )
        except (OSError, ValueError):
            return False

    def _intact(self, name: str, size: int, checksum: int | None) -> bool:
        path = self.folder / name
        if path.stat().st_size != size:
            return False
        if checksum is not None:
            return zlib.crc32(path.read_bytes()) == checksum
        return path.suffix != ".json" or bool(files.parse(path.read_bytes(), dict))

    @property
    def tagged(self) -> bool:
        """Whether the folder has the file that says that gssl made it."""
        return (self.folder / TAG).is_file()

    @property
    def own(self) -> bool:
        """Whether gssl made this folder. The store may share its place with a user's own `runs` or `uploads`."""
        try:
            if not files.is_folder(self.folder):
                return False
            if self.tagged or ((marker := self._marker) and marker.files):
                return True
            return any(all((self.folder / name).exists() for name in names) for names in _UNTAGGED)
        except PermissionError:
            return False

    def lock(self) -> FileLock:
        """Returns the lock that a process holds while it makes this entry. The system frees it if the process dies."""
        path = paths.home() / "locks" / files.fingerprint(str(self.folder.resolve()))
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(path)

    @property
    def being_made(self) -> bool:
        """Whether some process holds the entry's lock."""
        try:
            with self.lock().acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _clear(self) -> None:
        """Deletes the folder if gssl made it, and otherwise only the entries in it. No other code deletes entries."""
        if not self.own:
            if files.is_folder(self.folder):
                for entry in entries_in(self.folder):
                    entry._clear()
            return
        with contextlib.suppress(OSError):
            self._unmark()
            for path in set(self.folder.iterdir()) - {self.folder / TAG}:
                if files.is_folder(path):
                    shutil.rmtree(path)
                else:
                    path.unlink()
            shutil.rmtree(self.folder)

    def _unmark(self) -> None:
        """Makes the entry incomplete but still recognisable as gssl's, atomically and even on a full disk."""
        with contextlib.suppress(FileNotFoundError):
            if self.own:
                (self.folder / MARKER).replace(self.folder / TAG)

    def remove(self) -> None:
        """Deletes what gssl made here, and the folders that this leaves empty."""
        self._clear()
        for folder in (self.folder, *self.folder.parents):
            if folder.parent == paths.home() or not _groups_entries(folder):
                break
            files.remove_if_empty(folder)

    def remove_if_idle(self) -> bool:
        """Deletes the entry unless a process is making it. Returns whether it did."""
        try:
            with self.lock().acquire(blocking=False):
                self.remove()
        except Timeout:
            return False
        return True

    def touch(self) -> None:
        """Marks the entry as used, which puts off its eviction."""
        with contextlib.suppress(OSError):
            os.utime(self.folder)

    def create(self, write: Callable[["Entry"], None]) -> None:
        """Takes the lock and makes the entry with `write`, unless it is complete already."""
        with disk_faults("Storing it"), self.lock():
            if not self.complete:
                self.make(write)
            self.touch()

    def make(self, write: Callable[["Entry"], None]) -> None:
        """Fills the entry afresh with `write`, and leaves nothing if that fails. The caller holds the lock."""
        self._clear()
        self._begin()
        try:
            write(self)
            self.finish()
        except BaseException:
            self._clear()
            raise

    def _begin(self) -> None:
        """Creates and tags the folder. A tagged folder may be deleted whole, so one with other files is refused."""
        if self.own:
            return
        taken = self.folder.is_symlink() or self.folder.is_file()
        if taken or not all(map(files.is_folder, self.folder.rglob("*"))):
            raise GsslError(f"{self.folder} is in the way, and gssl cannot tell that it made it. Move or delete it.")
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / TAG).touch()

    def finish(self) -> None:
        """Marks the entry complete, with the sizes and checksums of its files."""
        found = {path.relative_to(self.folder).as_posix(): path for path in self.folder.rglob("*") if path.is_file()}
        made = {name: path for name, path in found.items() if name != TAG and not name.startswith(f"{SCRATCH}/")}
        marker = _Marker(
            format=FORMAT,
            files={name: path.stat().st_size for name, path in made.items()},
            checksums={name: zlib.crc32(path.read_bytes()) for name, path in made.items() if path.suffix == ".json"},
        )
        files.write_json(self.folder / MARKER, marker.model_dump())
        shutil.rmtree(self.folder / SCRATCH, ignore_errors=True)

    def write_json(self, name: str, value: Any) -> None:
        self._begin()
        files.write_json(self.folder / f"{name}.json", value)

    def read_json(self, name: str) -> Any:
        """Returns a JSON file's value, or None if the file is missing or unreadable."""
        return files.read_json(self.folder / f"{name}.json")

    def read_as(self, name: str, shape: type[files.Shape]) -> files.Shape | None:
        """Returns a JSON file's value, or None if the file is missing, unreadable or of another type."""
        return files.read_as(self.folder / f"{name}.json", shape)

    def read(self, name: str, shape: type[files.Shape]) -> files.Shape:
        """Returns a JSON file's value as the given type, or raises Damaged."""
        try:
            return files.parse((self.folder / f"{name}.json").read_bytes(), shape)
        except ValueError:
            if not self.tagged:  # a tagged entry's checksums decide, since another version may be able to read it
                self._unmark()
            raise Damaged(f"{name}.json") from None

    def write_arrays(self, name: str, arrays: Mapping[str, files.Matrix | None]) -> None:
        self._begin()
        files.write_arrays(self.folder / f"{name}.npz", arrays)

    def read_arrays(self, name: str, *arrays: str) -> dict[str, Any]:
        """Returns the named arrays of an `.npz` file, or all of them. Raises Damaged if it is unreadable."""
        try:
            return files.read_arrays(self.folder / f"{name}.npz", *arrays)
        except (zipfile.BadZipFile, EOFError, ValueError):
            self._unmark()
            raise Damaged(f"{name}.npz") from None


def _groups_entries(folder: Path) -> bool:
    return files.is_fingerprint(folder.name) or folder.name in ("derived", "other")


def entries_in(folder: Path) -> list[Entry]:
    """Returns the outermost entries below a folder. It enters only folders that gssl could have named, and no link."""
    found = (Entry(path) for path in files.listed(folder) if _groups_entries(path) and files.is_folder(path))
    return [entry for outer in found for entry in ([outer] if outer.own else entries_in(outer.folder))]
