"""Methods from outside the package: files named with `--plugin`, and modules installed under an entry point."""

import os
import traceback
from functools import cache
from importlib import metadata, util
from pathlib import Path

from gssl.errors import GsslError, spelling

VARIABLE = "GSSL_PLUGINS"  # files or folders of them; this is how workers learn of them
GROUP = "gssl.methods"


def add_plugin(path: str | Path) -> None:
    """Offer the method in this Python file. The file's name, with `-` for `_`, is the method's name."""
    file = Path(path).expanduser().absolute()
    if not file.is_dir() and not (file.is_file() and file.suffix == ".py"):
        raise GsslError(f"A plugin is a .py file or a folder of them, and {path} is neither.")
    os.environ[VARIABLE] = os.pathsep.join(dict.fromkeys([*_named(), str(file)]))


def _named() -> list[str]:
    return list(filter(None, os.environ.get(VARIABLE, "").split(os.pathsep)))


def _source(module: str) -> Path:
    """Without importing the packages above it, which may import torch."""
    top, *rest = module.split(".")
    found = util.find_spec(top)
    if found and found.origin and not rest:
        return Path(found.origin)
    inside = [Path(folder, *rest) for folder in (found and found.submodule_search_locations) or ()]
    files = [file for path in inside for file in (path.with_suffix(".py"), path / "__init__.py")]
    return next((file for file in files if file.is_file()), Path(f"{module}.py"))


@cache
def installed() -> dict[str, tuple[str, Path]]:
    """Each entry point's module and its file, by method name."""
    return {spelling(point.name): (point.module, _source(point.module)) for point in metadata.entry_points(group=GROUP)}


def files() -> dict[str, Path]:
    """By method name. They need not exist."""
    named = [
        file for path in map(Path, _named()) for file in (sorted(path.glob("[!._]*.py")) if path.is_dir() else [path])
    ]
    found = {name: file for name, (_, file) in installed().items()}
    return found | {spelling(file.stem): file for file in named if file.suffix == ".py"}


def blame(error: BaseException) -> GsslError | None:
    """The error as its plugin's author needs to hear it, if a plugin's code was on the way to it."""
    own = {str(file): file.name for file in files().values()}
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    for file, line in reversed(places):
        if file in own:
            cause = str(error.msg if isinstance(error, SyntaxError) else error).strip().partition("\n")[0]
            return GsslError(f"{own[file]}, line {line}: {type(error).__name__}: {cause}")
    return None
