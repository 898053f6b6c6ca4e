"""Keeps the classes that were handed over in Python, sends them to workers, and finds a stored run's class again.

A class has one entry in `Card.sources`. Its key is `NAME:MODULE:CLASS`, and its value is the class's `Version`.
"""

import base64
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gssl.errors import GsslError
from gssl.methods import plugins
from gssl.methods.own import origins


@dataclass(frozen=True)
class OwnClass:
    """A user's class, with the keywords that are fixed for it."""

    kind: type
    fixed: Mapping[str, object]
    title: str
    key: str
    version: str
    functions: frozenset[tuple[str, str]]  # as in `Version`
    modules: frozenset[str]
    definitions: frozenset[tuple[str, str]]
    received: bool = False  # it is a worker's copy, which nothing can have edited

    @cached_property
    def pickled(self) -> str:
        """The class with all the user's code that it needs, for a worker. This never enters the store."""
        import cloudpickle

        with ExitStack() as stack:
            for name in self.modules & sys.modules.keys() - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            try:
                return base64.b64encode(cloudpickle.dumps(self)).decode()
            except (pickle.PicklingError, TypeError) as error:
                raise GsslError(
                    f"{self.title} cannot be sent to a worker, because of a global value that it uses: {error}."
                ) from None


_latest: dict[str, OwnClass] = {}  # by method name
_earlier: dict[str, OwnClass] = {}  # by version, for the results that a notebook still holds
_sent: dict[str, str] = {}  # in a worker, by method name; unpickling imports torch, so it waits until needed
_after_running: dict[str, str] = {}  # the hash that a class had after it ran, and its version before that


def names() -> list[str]:
    """Lists the method names of the classes that this process has, but for any that a plugin has taken since."""
    return [name for name in _latest | _sent if name not in plugins.files()]


def key_in(sources: Mapping[str, str]) -> str | None:
    """Returns the key of the class among a card's or a run's sources, or None if its method is a file."""
    return next((key for key in sources if key.count(":") >= 2), None)


def class_name(key: str) -> str:
    """Returns the class's own name, as in `MyModel`."""
    return key.split(":")[2].rpartition(".")[2]


def expression(key: str) -> str:
    """Returns the Python that names the class, with any fixed keywords."""
    variant = "".join(key.split(":", 3)[3:])
    return f"partial({class_name(key)}, {variant})" if variant else class_name(key)


def _examine(kind: type, fixed: Mapping[str, object], title: str, key: str) -> OwnClass:
    from gssl.methods.own.version import Version

    found = Version(kind, fixed)
    plugins.class_functions.update(found.functions)
    version = _after_running.get(found.hash, found.hash)
    used = frozenset(found.functions), frozenset(found.modules), frozenset(found.definitions)
    return OwnClass(kind, fixed, title, key, version, *used)


def add(name: str, title: str, kind: type, fixed: Mapping[str, object], variant: str) -> None:
    """Offers a class as the method `name`. Runs of its earlier versions in this script or notebook are outdated."""
    own = _examine(kind, fixed, title, f"{name}:{kind.__module__}:{kind.__qualname__}:{variant}".removesuffix(":"))
    _latest[name] = _earlier[own.version] = own
    _note_origin(own)


def _note_origin(own: OwnClass) -> None:
    def file_of(module: str) -> str:
        file = getattr(sys.modules.get(module), "__file__", None)
        # A notebook's `__main__` may have its launcher's file.
        return str(Path(file).resolve()) if file in dict(own.functions) else ""

    named = sorted((file, name) for module, name in own.definitions if "." not in name and (file := file_of(module)))
    definitions = tuple((file, name, found) for file, name in named if (found := origins.definition_hash(file, name)))
    file = file_of(own.kind.__module__)
    place = file or origins.notebook()
    before = origins.recall(own.key, place) or origins.Origin()
    versions = (*(version for version in before.versions if version != own.version), own.version)
    file = file if any(one[:2] == (file, own.kind.__qualname__) for one in definitions) else ""
    origins.remember(own.key, origins.Origin(file=file, versions=versions, definitions=definitions), place)


def outdated(key: str, version: str) -> bool:
    """Tells whether each script or notebook that had this version of a class has since replaced or edited it."""
    edited = []
    for origin in origins.of_version(key, version):
        if origin.versions[-1] != version:
            edited.append(True)
        elif not origin.file or origins.definition_hash(origin.file, class_name(key)):  # a lost class tells nothing
            edited.append(any(origins.definition_hash(*one[:2]) not in ("", one[2]) for one in origin.definitions))
    return bool(edited) and all(edited)


def latest(name: str) -> OwnClass:
    """Returns the class that was last handed over under a name, here or in the process that sent a job."""
    if name in _sent:
        _latest[name] = _unpickled(_sent.pop(name))
    return _latest[name]


def _unpickled(text: str) -> OwnClass:
    from gssl.methods.own.version import Version

    own = pickle.loads(base64.b64decode(text))
    found = Version(own.kind, own.fixed)
    for module in found.layer_modules:  # PyG looks there for the types in a layer's annotations, and it may be absent
        sys.modules.setdefault(module, sys.modules["torch_geometric.typing"])
    plugins.class_functions.update(found.functions)  # as they are now, since cloudpickle drops the files' names
    return replace(own, received=True)


def find(name: str, key: str, version: str) -> OwnClass:
    """Returns the class that trained a run: one that was handed over, is defined in this process, or is in its file."""
    if name in names() and latest(name).received and latest(name).version == version:
        return latest(name)
    changed = False
    for kind, fixed, title in _candidates(key, version):
        own = _examine(kind, fixed, title, key)
        if own.version == version:
            _earlier[version] = own
            return own
        changed = changed or bool(fixed) == (expression(key) != class_name(key))
    if changed:
        raise GsslError(f"{class_name(key)}, or something that it uses, differs from when this run was trained.")
    raise GsslError(
        f"This run needs the class {expression(key)}, which the store does not hold. In Python, define it and call "
        "gssl.train as before, which fetches the run. For a command, copy the class into a file and add --plugin FILE."
    )


def _candidates(key: str, version: str) -> Iterator[tuple[type, Mapping[str, object], str]]:
    if own := _earlier.get(version):
        yield own.kind, own.fixed, own.title
    module, name = key.split(":")[1], class_name(key)

    def namesakes() -> Iterator[Any]:
        yield from (vars(sys.modules[where]).get(name) for where in (module, "__main__") if where in sys.modules)
        for plugin in plugins.files():
            with suppress(Exception, SystemExit):  # a broken plugin is reported where methods are listed
                plugins.find_neighbours(plugin)
                yield vars(plugins.import_anew(plugin)).get(name)
        for file in filter(None, (origin.file for origin in origins.of_version(key, version))):
            with suppress(Exception, SystemExit):  # the file may be gone, or need more than its definitions
                yield origins.define(file, name, module)

    yield from ((kind, {}, name) for kind in namesakes() if isinstance(kind, type))


@contextmanager
def running(sources: Mapping[str, str]) -> Iterator[None]:
    """Keeps a class's version though it writes to a global value meanwhile, such as a list of its losses."""
    try:
        yield
    finally:
        if (key := key_in(sources)) and (own := _earlier.get(sources[key])):
            _after_running[_examine(own.kind, own.fixed, own.title, key).version] = own.version


def for_worker(request: str) -> dict[str, str]:
    """Returns the pickles of the classes whose names occur in a job's JSON."""
    return {name: latest(name).pickled for name in names() if f'"{name}' in request}


def receive(pickles: Mapping[str, str]) -> None:
    """Takes what `for_worker` gave in the process that started this one."""
    _sent.update(pickles)
