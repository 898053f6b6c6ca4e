"""Finds the method files, ours and plugins. A file `cur_mgae.py` that defines one `Method` is the method `cur-mgae`."""

import importlib.util
import inspect
import sys
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from gssl.errors import GsslError, spelling
from gssl.methods import plugins
from gssl.methods.card import Card
from gssl.settings import Record, describe
from gssl.store.files import fingerprint, read_json

if TYPE_CHECKING:
    from gssl.methods.base import Method

FOLDER = Path(__file__).parent
MANIFEST = FOLDER / "manifest.json"
ADDED = "added"  # stands in for embeddings that were trained elsewhere, and is in no list
_NOT_METHODS = {"__init__", ADDED, "base", "card", "fields", "given", "plugins", "registry"}
_imported_from: dict[str, str] = {}


def built_in() -> dict[str, Path]:
    return {
        path.stem.replace("_", "-"): path for path in sorted(FOLDER.glob("[!.]*.py")) if path.stem not in _NOT_METHODS
    }


@lru_cache(maxsize=256)
def _hash(path: Path, *stamp: int) -> str:
    return fingerprint(path.read_text(encoding="utf-8", errors="replace"))


def file_hashes() -> dict[str, str]:
    """By method name, as the files are on disk now. A plugin cannot take a built-in method's name."""
    found = ((name, path, path.stat()) for name, path in (plugins.files() | built_in()).items() if path.is_file())
    return {name: _hash(path, now.st_size, now.st_mtime_ns, now.st_ctime_ns) for name, path, now in found}


@cache
def shipped_cards() -> dict[str, Card]:
    return {name: Card.model_validate(card) for name, card in (read_json(MANIFEST) or {}).items()}


def _module_names() -> dict[str, str]:
    files = plugins.files()
    named = {name: f"gssl_plugin_{name.replace('-', '_')}" for name in files}
    named |= {name: module for name, (module, file) in plugins.installed().items() if file == files[name]}
    return named | {name: f"{__package__}.{name.replace('-', '_')}" for name in [*built_in(), ADDED]}


def _import(name: str, module_name: str) -> ModuleType:
    if module_name in sys.modules or not module_name.startswith("gssl_plugin_"):
        return importlib.import_module(module_name)
    module, file = ModuleType(module_name), plugins.files()[name]
    module.__file__, sys.modules[module_name] = str(file), module
    try:
        exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
    except BaseException:
        del sys.modules[module_name]
        raise
    return module


def _forget_edited(hashes: dict[str, str], modules: dict[str, str]) -> None:
    """A long-lived process gets the files as they are now, not as it first saw them."""
    edited = {name for name, before in _imported_from.items() if hashes.get(name, before) != before}
    for name, module in modules.items() if edited else ():
        if (name not in built_in() or edited & set(built_in())) and (stale := sys.modules.pop(module, None)):
            # Bytecode is matched by size and whole seconds, which a quick edit can leave unchanged.
            Path(importlib.util.cache_from_source(str(stale.__file__))).unlink(missing_ok=True)
            importlib.invalidate_caches()
    _imported_from.update(hashes)


def load(name: str) -> tuple[type["Method"], Card]:
    from gssl.methods.base import Method

    hashes, modules = file_hashes(), _module_names()
    _forget_edited(hashes, modules)
    try:
        defined = list(vars(_import(name, modules[name])).values())
    except (Exception, SystemExit) as error:
        raise plugins.blame(error) or error from None
    methods = {c for c in defined if isinstance(c, type) and issubclass(c, Method) and c.__module__ == modules[name]}
    if len(methods) != 1:
        raise GsslError(f"The file of {name} must define exactly one subclass of Method, not {len(methods)}.")
    (method,) = methods
    used = {getattr(value, "__module__", getattr(value, "__name__", None)) for value in (*defined, *method.__mro__)}
    sources = {other: hashes[other] for other, module in modules.items() if module in used and other in hashes}
    try:
        if not issubclass(method.Settings, Record):
            raise TypeError("Settings must be a subclass of gssl.settings.Record")
        own = {"epochs", *inspect.get_annotations(method.Settings)}  # these come first, before inherited ones
        settings = sorted(describe(method.Settings), key=lambda setting: setting.name not in own)
        about = dict(method.about)
        if name in plugins.files() and spelling(about["title"]) != name:  # a copy of another method keeps its title
            about["title"] += f" ({name})"
        return method, Card(**about, name=name, sources=sources, settings=tuple(settings))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise GsslError(
            f"{method.__name__} needs `about = About(...)`, and Settings that are numbers, switches or choices, "
            f"each with a default ({type(error).__name__}: {str(error).splitlines()[0]})."
        ) from None
