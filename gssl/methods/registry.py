"""Finds the method files. A file `cur_mgae.py` that defines one `Method` is the method `cur-mgae`."""

import importlib.util
import inspect
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from gssl.methods.card import Card
from gssl.settings import describe
from gssl.store.files import fingerprint, read_json

if TYPE_CHECKING:
    from gssl.methods.base import Method

FOLDER = Path(__file__).parent
MANIFEST = FOLDER / "manifest.json"
_NOT_METHODS = {"__init__", "base", "card", "fields", "given", "registry"}
_imported_from: dict[str, str] = {}


def file_hashes() -> dict[str, str]:
    """By method name, as the files are on disk now."""
    found = (path for path in sorted(FOLDER.glob("[!.]*.py")) if path.stem not in _NOT_METHODS)
    return {path.stem.replace("_", "-"): fingerprint(path.read_text(encoding="utf-8")) for path in found}


@cache
def shipped_cards() -> dict[str, Card]:
    return {name: Card.model_validate(card) for name, card in (read_json(MANIFEST) or {}).items()}


def load(name: str) -> tuple[type["Method"], Card]:
    """Import a method. A long-lived process gets the files as they are now, not as it first saw them."""
    from gssl.methods.base import Method

    hashes = file_hashes()
    modules = {other: f"{__package__}.{other.replace('-', '_')}" for other in hashes}
    if _imported_from and hashes != _imported_from:
        for module in modules.values():
            if stale := sys.modules.pop(module, None):
                # Bytecode is matched by size and whole seconds, which a quick edit can leave unchanged.
                Path(importlib.util.cache_from_source(str(stale.__file__))).unlink(missing_ok=True)
        importlib.invalidate_caches()
    _imported_from.clear()
    _imported_from.update(hashes)

    defined = vars(importlib.import_module(modules[name])).values()
    (method,) = (c for c in defined if isinstance(c, type) and issubclass(c, Method) and c.__module__ == modules[name])
    used = {getattr(value, "__module__", None) for value in (*defined, *method.__mro__)}
    sources = {other: hashes[other] for other, module in modules.items() if module in used}
    own = {"epochs", *inspect.get_annotations(method.Settings)}  # these come first, before inherited ones
    settings = sorted(describe(method.Settings), key=lambda setting: setting.name not in own)
    return method, Card(**dict(method.about), name=name, sources=sources, settings=tuple(settings))
