"""Who asked for a run, and who wants it kept. Each claim is an empty file, so claims never collide."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gssl.store import files, paths

HOST = "host"  # whoever uses the command, Python, or a dashboard that is not shared
_KEPT = ".kept"


@dataclass(frozen=True)
class Claims:
    key: str

    @classmethod
    def every(cls) -> list["Claims"]:
        return [cls(path.name) for path in files.listed(paths.home() / "claims") if files.is_fingerprint(path.name)]

    @property
    def _folder(self) -> Path:
        return paths.home() / "claims" / self.key

    def _names(self) -> set[str]:
        """A file with anything in it is no claim, but someone else's."""
        names = set()
        for path in files.listed(self._folder) if files.is_folder(self._folder) else []:
            with suppress(FileNotFoundError):
                names |= set() if path.lstat().st_size else {path.name}
        return names

    def owners(self) -> set[str]:
        return {name.removesuffix(_KEPT) for name in self._names()}

    def keepers(self) -> set[str]:
        return {name.removesuffix(_KEPT) for name in self._names() if name.endswith(_KEPT)}

    def add(self, owner: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / owner).touch()

    def keep(self, owner: str, kept: bool = True) -> None:
        self.add(owner)
        marker = self._folder / f"{owner}{_KEPT}"
        marker.touch() if kept else marker.unlink(missing_ok=True)

    def withdraw(self, *owners: str) -> None:
        for name in self._names():
            if name.removesuffix(_KEPT) in owners:
                (self._folder / name).unlink(missing_ok=True)
        files.remove_if_empty(self._folder)

    def clear(self) -> None:
        self.withdraw(*self.owners())
