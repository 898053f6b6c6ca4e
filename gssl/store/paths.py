"""Locates gssl's files. The environment is read on every call, so that it can change at run time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the dashboard inside the package; a checkout has it at the top level.
APP = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP / "assets"


def home() -> Path:
    """Returns the writable folder for runs, graphs and downloads."""
    return Path(os.environ.get("GSSL_HOME") or platformdirs.user_data_dir("gssl")).expanduser().absolute()


@contextmanager
def home_at(folder: str) -> Iterator[None]:
    """Switches this whole process, and those that it starts, to another store until the block ends."""
    before = os.environ.get("GSSL_HOME", "")
    os.environ["GSSL_HOME"] = folder
    try:
        yield
    finally:
        os.environ["GSSL_HOME"] = before


def data_folder() -> Path | None:
    """Returns the read-only folder of raw datasets that GSSL_DATA names, if it is set."""
    folder = os.environ.get("GSSL_DATA")
    return Path(folder).expanduser().absolute() if folder else None


def offline() -> bool:
    """Tells whether GSSL_OFFLINE forbids downloads."""
    return os.environ.get("GSSL_OFFLINE", "").strip().lower() not in ("", "0", "false", "no")


def compiled_code() -> Path:
    """Returns the folder of Numba's cache. It belongs to the installation, so it stays when GSSL_HOME changes."""
    return Path(platformdirs.user_cache_dir("gssl")) / "numba"
