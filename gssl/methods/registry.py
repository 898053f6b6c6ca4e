"""Finds the method files, ours and plugins. A file `cur_mgae.py` that defines one `Method` is the method `cur-mgae`."""

import importlib
import inspect
import os
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from gssl import sources
from gssl.errors import GsslError, spelling
from gssl.methods import imports, plugins
from gssl.methods.about_file import read_about
from gssl.methods.card import About, Card
from gssl.settings import Record, describe
from gssl.sources import Sources

if TYPE_CHECKING:
    from gssl.methods.base import Method

ADDED = "added"  # stands in for embeddings that were trained elsewhere, and is in no list
_NOT_METHODS = {"__init__", ADDED, "about_file", "base", "card", "fields", "given", "imports", "plugins", "registry"}

Loaded = tuple[type["Method"], Card]
_last_plugin: dict[Path, Loaded] = {}


@lru_cache(maxsize=2)
def _method_files(code: Sources) -> dict[str, str]:
    stems = {Path(path).stem: path for path in code.texts if Path(path).match("methods/*.py")}
    return {stem.replace("_", "-"): path for stem, path in stems.items() if stem not in _NOT_METHODS}


def built_in(code: Sources | None = None) -> dict[str, str]:
    """Gives each built-in method's path within the package, by name."""
    return _method_files(code or sources.current())


def names() -> list[str]:
    """Lists the methods whose files exist. A plugin cannot take a built-in method's name."""
    present = (name for name, file in plugins.files().items() if name != ADDED and file.is_file())
    return list(dict.fromkeys([*built_in(), *present]))


@cache
def descriptions() -> dict[str, About]:
    """Reads the built-in methods' TOML files, which needs no torch. They come in the order for lists."""
    found = {name: read_about(f"{Path(path).stem}.toml") for name, path in built_in(sources.STARTED).items()}
    return dict(sorted(found.items(), key=lambda item: (item[1].order, item[0])))


@lru_cache(maxsize=256)
def _file_hash(path: Path, stamp: sources.Stamp) -> str:
    return sources.text_hash(path.read_bytes())


def source_path(key: str) -> Path | None:
    """Finds a plugin's file in `Card.sources`. Its key is `NAME`, or `NAME/PATH` for a file that the plugin imports."""
    name, _, relative = key.partition("/")
    file = plugins.files().get(name)
    return file.parent / relative if file and relative else file


def source_hash(key: str, code: Sources) -> str | None:
    """Hashes one of `Card.sources` as it is now. A file that is gone gives None."""
    if key in built_in(code):
        return code.hashes[built_in(code)[key]]
    path = source_path(key)
    return _file_hash(path, sources.stamp(path.stat())) if path and path.is_file() else None


def unchanged(recorded: Mapping[str, str], code: Sources) -> bool:
    """Tells whether the files of a card's `sources` still have these hashes."""
    return all(source_hash(key, code) == before for key, before in recorded.items())


def load(name: str, wanted: Mapping[str, str] | None = None) -> Loaded:
    """Imports a method and describes it.

    A plugin is read anew if any of its files was edited, unless the copy in memory has the `wanted` sources.
    """
    if name in built_in(sources.STARTED) or name == ADDED:
        return _load_built_in(name)
    file = plugins.files().get(name)
    if file is None or not file.is_file():
        raise GsslError(f"The file of the plugin {name} is not there.")
    last = _last_plugin.get(file)
    plugins.find_neighbours(name)
    before = _plugin_sources(name)
    if last and last[1].sources in (wanted, before):
        return last
    _last_plugin.clear()
    try:
        module = plugins.import_anew(name)
    except (Exception, SystemExit) as error:
        raise plugins.blame(error) or error from None
    # The import may have added to `sys.path`. A file that was saved meanwhile keeps its earlier hash.
    hashes = {key: before.get(key, version) for key, version in _plugin_sources(name).items()}
    _last_plugin[file] = _describe(name, module, hashes)
    return _last_plugin[file]


def _hashes(keys: list[str]) -> dict[str, str]:
    return {key: source_hash(key, sources.STARTED) or "" for key in sorted(keys)}


def _plugin_sources(name: str) -> dict[str, str]:
    file, own = plugins.files()[name], plugins.own_modules(name)
    keys = [
        name if path == file else f"{name}/{Path(os.path.relpath(path, file.parent)).as_posix()}"
        for path in own.values()
    ]
    return _hashes(keys + [key for other, path in own.items() for key in _built_in_imports(other, path)])


@cache
def _load_built_in(name: str) -> Loaded:
    module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
    keys = [] if name == ADDED else [name, *_built_in_imports(module.__name__, Path(str(module.__file__)))]
    return _describe(name, module, _hashes(keys))


def _built_in_imports(module: str, file: Path) -> list[str]:
    """Names the built-in methods whose files a module imports, directly or not."""
    ours = {f"{__package__}.{Path(path).stem}": (name, path) for name, path in built_in(sources.STARTED).items()}
    texts = {sources.PACKAGE / path: sources.STARTED.texts[path] for _, path in ours.values()}
    found = imports.closure(
        module,
        file,
        lambda other: sources.PACKAGE / ours[other][1] if other in ours else None,
        lambda path: texts.get(path) or path.read_bytes(),
    )
    return [ours[other][0] for other in found if other in ours]


def _describe(name: str, module: ModuleType, hashes: dict[str, str]) -> Loaded:
    from gssl.methods.base import Method

    classes = (value for value in vars(module).values() if isinstance(value, type))
    methods = {kind for kind in classes if issubclass(kind, Method) and kind.__module__ == module.__name__}
    if len(methods) != 1:
        raise GsslError(f"The file of {name} must define exactly one subclass of Method, not {len(methods)}.")
    (method,) = methods
    try:
        if not issubclass(method.Settings, Record):
            raise TypeError("Settings must be a subclass of gssl.settings.Record")
        own = {"epochs", *inspect.get_annotations(method.Settings)}  # these come first, before inherited ones
        settings = sorted(describe(method.Settings), key=lambda setting: setting.name not in own)
        about = dict(method.about)
        if not module.__name__.startswith(f"{__package__}.") and spelling(about["title"]) != name:
            about["title"] += f" ({name})"  # a copy of another method keeps that method's title
        return method, Card(**about, name=name, sources=hashes, settings=tuple(settings))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise GsslError(
            f"{method.__name__} needs `about = About(...)`, and Settings that are numbers, switches or choices, "
            f"each with a default ({type(error).__name__}: {str(error).splitlines()[0]})."
        ) from None
