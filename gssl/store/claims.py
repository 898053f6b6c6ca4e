"""Who asked for a stored thing, and who wants it kept. Each claim is an empty file, so claims never collide."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from gssl.store import paths

HOST = "host"  # whoever uses the command, Python, or a dashboard that is not shared
_KEPT = ".kept"


@dataclass(frozen=True)
class Claims:
    key: str

    @property
    def _folder(self) -> Path:
        return paths.home() / "claims" / self.key

    def owners(self) -> set[str]:
        return {path.name.removesuffix(_KEPT) for path in self._folder.glob("*")}

    def keepers(self) -> set[str]:
        return {path.name.removesuffix(_KEPT) for path in self._folder.glob(f"*{_KEPT}")}

    def add(self, owner: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / owner).touch()

    def keep(self, owner: str, kept: bool = True) -> None:
        self.add(owner)
        marker = self._folder / f"{owner}{_KEPT}"
        marker.touch() if kept else marker.unlink(missing_ok=True)

    def withdraw(self, owner: str) -> None:
        for name in (owner, f"{owner}{_KEPT}"):
            (self._folder / name).unlink(missing_ok=True)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
