"""One stored thing: a folder that counts only once it is marked complete."""

import contextlib
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gssl.errors import GsslError
from gssl.store import files, paths

FORMAT = 1
MARKER = "complete.json"
# Holds what only matters while the entry is being made: progress and the newest live frame.
SCRATCH = "scratch"


@contextlib.contextmanager
def disk_faults(activity: str) -> Iterator[None]:
    """A full or read-only disk, as a refusal."""
    try:
        yield
    except OSError as error:
        raise GsslError(f"{activity} failed: {error.strerror or error} ({error.filename or paths.home()}).") from error


def check_format(record: dict[str, Any], path: Path) -> dict[str, Any]:
    if record["format"] > FORMAT:
        raise GsslError(f"{path} was written by a newer gssl. Upgrade gssl to open it.")
    return record


@dataclass(frozen=True)
class Entry:
    folder: Path

    @classmethod
    def at(cls, *parts: str) -> "Entry":
        return cls(paths.home().joinpath(*parts))

    @property
    def complete(self) -> bool:
        """Marked complete, with every file still at the size it had then."""
        marker = files.read_json(self.folder / MARKER)
        if marker is None:
            return False
        check_format(marker, self.folder)
        try:
            return all((self.folder / name).stat().st_size == size for name, size in marker["files"].items())
        except FileNotFoundError:
            return False

    def lock(self) -> FileLock:
        """Held by whichever process is making this entry; the system frees it if that process dies."""
        path = paths.home() / "locks" / files.fingerprint(str(self.folder.resolve()))
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(path)

    @property
    def being_made(self) -> bool:
        try:
            with self.lock().acquire(blocking=False):
                return False
        except Timeout:
            return True

    def remove(self) -> None:
        (self.folder / MARKER).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def remove_if_idle(self) -> bool:
        try:
            with self.lock().acquire(blocking=False):
                self.remove()
        except Timeout:
            return False
        return True

    def touch(self) -> None:
        """Note its use, which puts off its eviction."""
        with contextlib.suppress(OSError):
            os.utime(self.folder)

    def create(self, write: Callable[["Entry"], None]) -> None:
        """Unless it is there already. If `write` fails, nothing is left."""
        with disk_faults("Storing it"), self.lock():
            if not self.complete:
                self.make(write)
            self.touch()

    def make(self, write: Callable[["Entry"], None]) -> None:
        """For whoever holds the lock."""
        self.remove()
        try:
            write(self)
            self.finish()
        except BaseException:
            self.remove()
            raise

    def finish(self) -> None:
        made = (path for path in self.folder.rglob("*") if path.is_file())
        sizes = {path.relative_to(self.folder).as_posix(): path.stat().st_size for path in made}
        kept = {name: size for name, size in sizes.items() if not name.startswith(f"{SCRATCH}/")}
        files.write_json(self.folder / MARKER, {"format": FORMAT, "files": kept})
        shutil.rmtree(self.folder / SCRATCH, ignore_errors=True)

    def write_json(self, name: str, value: Any) -> None:
        files.write_json(self.folder / f"{name}.json", value)

    def read_json(self, name: str) -> Any:
        return files.read_json(self.folder / f"{name}.json")

    def write_arrays(self, name: str, arrays: Mapping[str, files.Matrix | None]) -> None:
        files.write_arrays(self.folder / f"{name}.npz", arrays)

    def read_arrays(self, name: str, *arrays: str) -> dict[str, Any]:
        try:
            return files.read_arrays(self.folder / f"{name}.npz", *arrays)
        except (zipfile.BadZipFile, EOFError, ValueError):
            (self.folder / MARKER).unlink(missing_ok=True)
            raise GsslError(f"The stored file {name}.npz was damaged. Ask again and it will be made anew.") from None
