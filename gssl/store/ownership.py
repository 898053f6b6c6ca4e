"""Records a run's owners, who asked for it, and which of them keep it from eviction.

Each owner is an empty file in the store's `claims/RUN` folder, so that processes never write to the same file.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gssl.store import files, paths

HOST = "host"  # whoever uses the command, Python, or a dashboard that is not shared
_FOLDER = "claims"
_KEPT = ".kept"


@dataclass(frozen=True)
class Ownership:
    """The ownership of one run."""

    run_id: str

    @classmethod
    def every(cls) -> list["Ownership"]:
        """Returns the ownership of every run that has an owner."""
        return [cls(path.name) for path in files.listed(paths.home() / _FOLDER) if files.is_fingerprint(path.name)]

    def owners(self) -> set[str]:
        return {name.removesuffix(_KEPT) for name in self._file_names()}

    def keepers(self) -> set[str]:
        """Returns the owners who keep the run from eviction."""
        return {name.removesuffix(_KEPT) for name in self._file_names() if name.endswith(_KEPT)}

    def add(self, owner: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / owner).touch()

    def keep(self, owner: str, kept: bool = True) -> None:
        """Adds an owner, and sets whether they keep the run from eviction."""
        self.add(owner)
        marker = self._folder / f"{owner}{_KEPT}"
        if kept:
            marker.touch()
        else:
            marker.unlink(missing_ok=True)

    def withdraw(self, *owners: str) -> None:
        """Removes these owners. The run itself stays."""
        for name in self._file_names():
            if name.removesuffix(_KEPT) in owners:
                (self._folder / name).unlink(missing_ok=True)
        files.remove_if_empty(self._folder)

    def clear(self) -> None:
        """Removes all owners."""
        self.withdraw(*self.owners())

    @property
    def _folder(self) -> Path:
        return paths.home() / _FOLDER / self.run_id

    def _file_names(self) -> set[str]:
        names: set[str] = set()
        if files.is_folder(self._folder):
            for path in files.listed(self._folder):
                with suppress(FileNotFoundError):
                    if path.lstat().st_size == 0:  # a file with anything in it is not gssl's
                        names.add(path.name)
        return names
