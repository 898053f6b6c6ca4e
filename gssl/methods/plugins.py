"""Finds and imports plugins: files named with `--plugin`, and modules installed under an entry point."""

import importlib.util
import os
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType

from gssl.errors import GsslError, spelling
from gssl.methods import imports
from gssl.methods.own import origins

VARIABLE = "GSSL_PLUGINS"  # files or folders of them; this is how workers learn of them
GROUP = "gssl.methods"
class_functions: set[tuple[str, str]] = set()  # the file and name of each function that a class from Python uses
_added_folder: list[str] = []  # the last plugin's, if it had to be put on `sys.path`
_imported: dict[str, Path] = {}  # the last plugin's own modules, which the next must not find in memory
_LOOSE = "gssl_plugin_"  # begins the module's name of a plugin that is a file, and in no package


def add_plugin(path: str | Path) -> None:
    """Offers the method in this Python file. The file's name, with `-` for `_`, is the method's name."""
    file = Path(path).expanduser().absolute()
    if not file.is_dir() and not (file.is_file() and file.suffix == ".py"):
        raise GsslError(f"A plugin is a .py file or a folder of them, and {path} is neither.")
    os.environ[VARIABLE] = os.pathsep.join(dict.fromkeys([*_named(), str(file)]))


def _named() -> list[str]:
    return list(filter(None, os.environ.get(VARIABLE, "").split(os.pathsep)))


@cache
def installed() -> dict[str, tuple[str, Path]]:
    """Maps the name of each installed plugin to its module and that module's file."""
    return {
        spelling(point.name): (point.module, imports.source_file(point.module) or Path(f"{point.module}.py"))
        for point in metadata.entry_points(group=GROUP)
    }


def files() -> dict[str, Path]:
    """Maps each plugin's name to its file, which need not exist."""
    named = [
        file for path in map(Path, _named()) for file in (sorted(path.glob("[!._]*.py")) if path.is_dir() else [path])
    ]
    found = {name: file for name, (_, file) in installed().items()}
    return found | {spelling(file.stem): file for file in named if file.suffix == ".py"}


def file_of(name: str) -> Path | None:
    """Returns the file of a plugin that is on offer, or else where the plugin was last loaded from."""
    if name in files():
        return files()[name]
    origin = origins.recall(name)
    return Path(origin.file) if origin and Path(origin.file).is_file() else None


def module_name(name: str) -> str:
    module, file = installed().get(name, ("", None))
    return module if file == files()[name] else f"{_LOOSE}{name.replace('-', '_')}"


def own_modules(name: str) -> dict[str, Path]:
    """Gives a plugin's file and those that it imports from its author's project or package, by module name."""
    module = module_name(name)

    def find(other: str) -> Path | None:
        top = other.partition(".")[0]
        file = None if top in imports.FRAMEWORKS else imports.source_file(other)
        return file if file and (top == module.partition(".")[0] or not imports.in_library(file)) else None

    return imports.closure(module, files()[name], find, Path.read_bytes)


def _is_loose(name: str) -> bool:
    return module_name(name).startswith(_LOOSE)


def find_neighbours(name: str) -> None:
    """Makes the files that lie beside this plugin importable, in place of those beside the last one."""
    folder = str(files()[name].parent)
    # It comes last, so that a neighbour named like a library cannot replace that library for all of gssl.
    sys.path[:] = [other for other in sys.path if other not in _added_folder]
    _added_folder[:] = [folder] if _is_loose(name) and folder not in sys.path else []
    sys.path += _added_folder
    importlib.invalidate_caches()


def _forget(modules: Mapping[str, Path]) -> None:
    for module, path in modules.items():
        sys.modules.pop(module, None)
        with suppress(OSError):  # bytecode is matched by size and whole seconds, which a quick edit can leave unchanged
            Path(importlib.util.cache_from_source(str(path))).unlink()
    for package, _, child in (module.rpartition(".") for module in modules):
        with suppress(KeyError, AttributeError):  # a package without a file stays, and would hand out its old child
            delattr(sys.modules[package], child)


def import_anew(name: str) -> ModuleType:
    """Runs a plugin and its own modules as they are on disk."""
    module, file = module_name(name), files()[name]
    _forget(_imported | own_modules(name))
    try:
        if not _is_loose(name):
            return importlib.import_module(module)
        made = sys.modules[module] = ModuleType(module)
        made.__file__ = str(file)
        exec(compile(file.read_bytes(), str(file), "exec"), vars(made))
        return made
    finally:
        _imported.clear()
        _imported.update(own_modules(name))


def blame(error: BaseException) -> GsslError | None:
    """Words an error for a method's author, with the last line of their own code on the way to it, if there is one."""
    places = [(frame.filename, frame.lineno, frame.name) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno, ""))
    involved = [name for name, file in files().items() if file.is_file()]
    own = {str(file) for name in involved for file in own_modules(name).values()}
    for file, line, function in reversed(places):
        if file in own or (file, function) in class_functions:
            cause = str(error.msg if isinstance(error, SyntaxError) else error).strip().partition("\n")[0]
            place = Path(file).name if Path(file).is_file() and "ipykernel" not in file else f"In {function}"
            return GsslError(f"{place}, line {line}: {type(error).__name__}: {cause}")
    return None
