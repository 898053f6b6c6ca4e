"""Finds the methods: our files, plugins and classes from Python. The file `cur_mgae.py` is the method `cur-mgae`."""

import importlib
import inspect
import os
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from gssl import sources
from gssl.errors import GsslError, spelling
from gssl.methods import imports, plugins
from gssl.methods.about_file import read_about
from gssl.methods.card import About, Card
from gssl.methods.contract import BaseMethod
from gssl.methods.own import classes, origins
from gssl.settings import Record, Setting, describe
from gssl.sources import Sources

if TYPE_CHECKING:
    from gssl.methods.base import Method

ADDED = "added"  # stands in for embeddings that were trained elsewhere, and is in no list
_CONTRACT = {"about_file", "base", "card", "contract", "fields", "given"}
_NOT_METHODS = {"__init__", ADDED, "imports", "plugins", "registry", *_CONTRACT}

Loaded = tuple[type[BaseMethod], Card]
_last_plugin: dict[Path, Loaded] = {}


@lru_cache(maxsize=2)
def _method_files(code: Sources) -> dict[str, str]:
    stems = {Path(path).stem: path for path in code.texts if re.fullmatch(r"methods/[^/]+\.py", path)}
    return {stem.replace("_", "-"): path for stem, path in stems.items() if stem not in _NOT_METHODS}


def built_in(code: Sources | None = None) -> dict[str, str]:
    """Gives each built-in method's path within the package, by name."""
    return _method_files(code or sources.current())


def names() -> list[str]:
    """Lists the methods on offer. A plugin cannot take a built-in method's name."""
    present = (name for name, file in plugins.files().items() if name != ADDED and file.is_file())
    return list(dict.fromkeys([*built_in(), *present, *classes.names()]))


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
    file = plugins.file_of(name)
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


def edited(name: str, recorded: Mapping[str, str], code: Sources) -> bool:
    """Tells whether a run's method is known to have changed. One that this machine has never seen has not."""
    if key := classes.key_in(recorded):
        return classes.outdated(key, recorded[key])
    return (name in built_in(code) or plugins.file_of(name) is not None) and not unchanged(recorded, code)


def load(name: str, wanted: Mapping[str, str] | None = None) -> Loaded:
    """Imports a method and describes it.

    A plugin is read anew if any of its files was edited, unless the copy in memory has the `wanted` sources.
    With those of a stored run, a plugin or class that is not on offer is looked for where it was last seen.
    """
    if name in built_in(sources.STARTED) or name == ADDED:
        return _load_built_in(name)
    key = classes.key_in(wanted or {})
    if key or (name in classes.names() and not wanted):
        own = classes.find(name, key, wanted[key]) if key and wanted else classes.latest(name)
        return _describe(name, own.kind, {own.key: own.version}, own.fixed, own.title)
    file = plugins.file_of(name)
    if file is None or not file.is_file():
        raise GsslError(f"The file of the plugin {name} is not there. Name it with --plugin or gssl.add_plugin.")
    if name not in plugins.files():
        plugins.add_plugin(file)
    origins.remember(name, origins.Origin(file=str(file)))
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
    _last_plugin[file] = _describe(name, _class_in(name, module), hashes)
    return _last_plugin[file]


def network(name: str, wanted: Mapping[str, str] | None = None) -> type["Method"]:
    """Loads a method whose training steps are needed, and refuses one that has none."""
    method, card = load(name, wanted)
    if not method.uses_torch:
        raise GsslError(f"{card.title} trains no network, so it has no steps.")
    return cast("type[Method]", method)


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
    return _describe(name, _class_in(name, module), _hashes(keys))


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


def _class_in(name: str, module: ModuleType) -> type:
    """Returns a file's one method or, if it has none, its one torch module with a `loss`."""
    named = {value for value in vars(module).values() if isinstance(value, type)}
    found: set[type] = {kind for kind in named if issubclass(kind, BaseMethod) and kind.__module__ == module.__name__}
    if not found:
        from torch import nn

        named = {kind for kind in named if issubclass(kind, nn.Module)}
        defined = {kind for kind in named if kind.__module__ == module.__name__}
        imported = {kind for kind in named if kind.__module__.partition(".")[0] not in imports.FRAMEWORKS}
        found = {kind for kind in defined if hasattr(kind, "loss")} or {one for one in imported if hasattr(one, "loss")}
        namesakes = {kind for kind in found if spelling(kind.__name__).replace("-", "") == name.replace("-", "")}
        found = namesakes or found - {base for kind in found for base in kind.__mro__[1:]}
    if len(found) == 1:
        return found.pop()
    if found and not any(issubclass(kind, BaseMethod) for kind in found):
        listed = " and ".join(sorted(kind.__name__ for kind in found))
        raise GsslError(f"{listed} each have a loss. Name the file of {name} after the one to train.")
    raise GsslError(
        f"The file of {name} must define a torch module with loss(x, edge_index), "
        f"or exactly one subclass of Method, not {len(found)}."
    )


def as_method(kind: Any, fixed: Mapping[str, object]) -> tuple[type[BaseMethod], tuple[Setting, ...]]:
    """Returns the method that a class is or that trains it, and its settings."""
    if not issubclass(kind, BaseMethod):
        from gssl.methods.own.adapter import adapt

        adapted = adapt(kind, fixed)
        return adapted, adapted.settings
    try:
        if not issubclass(kind.Settings, Record) or not isinstance(kind.about, About):
            raise TypeError("Settings must be a subclass of gssl.settings.Record, and about an About")
        if "epochs" in kind.Settings.model_fields and not kind.uses_torch:
            raise GsslError(f"{kind.__name__} has the setting epochs, so it must be a subclass of Method.")
        own = {"epochs", *inspect.get_annotations(kind.Settings)}  # these come first, before inherited ones
        return kind, tuple(sorted(describe(kind.Settings), key=lambda setting: setting.name not in own))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise GsslError(
            f"{kind.__name__} needs `about = About(...)`, and Settings that are numbers, switches or choices, "
            f"each with a default ({type(error).__name__}: {str(error).splitlines()[0]})."
        ) from None


def _describe(
    name: str, kind: type, hashes: dict[str, str], fixed: Mapping[str, object] | None = None, title: str = ""
) -> Loaded:
    method, settings = as_method(kind, fixed or {})
    about = dict(method.about)
    is_ours = name in built_in(sources.STARTED) or name == ADDED
    if title:
        about["title"] = title
    elif not is_ours and spelling(about["title"]).replace("-", "") != name.replace("-", ""):
        about["title"] += f" ({name})"  # a copy of another method keeps that method's title
    return method, Card(**about, name=name, sources=hashes, settings=settings, uses_torch=method.uses_torch)
