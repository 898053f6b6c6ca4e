"""Stores a typed value in an entry: arrays and dataclasses as one `.npz` file, and anything else as JSON."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from gssl.store import files
from gssl.store.entry import Entry


def write_value(entry: Entry, name: str, value: Any, kind: Any) -> None:
    """Writes a value of type `kind`.

    That is a pydantic model, plain JSON, an array, or dataclasses and dictionaries that nest arrays and scalars.
    A nested array may be None.
    """
    if _has_arrays(kind):
        entry.write_arrays(name, dict(_flatten(value, name)))
    else:
        entry.write_json(name, files.adapter(kind).dump_python(value, mode="json"))


def read_value(entry: Entry, name: str, kind: Any) -> Any:
    """Reads what `write_value` wrote with the same name and type."""
    if _has_arrays(kind):
        return _unflatten(kind, entry.read_arrays(name), name)
    return entry.read(name, kind)


def _has_arrays(kind: Any) -> bool:
    if get_origin(kind) is dict:
        return _has_arrays(get_args(kind)[1])
    return kind is np.ndarray or is_dataclass(kind)


def _flatten(value: Any, path: str) -> Iterator[tuple[str, np.ndarray]]:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _flatten(part, f"{path}/{name}")
    elif value is not None:
        yield path, np.asarray(value)


def _unflatten(kind: Any, arrays: dict[str, np.ndarray], path: str) -> Any:
    if get_origin(kind) is dict:
        below = (key.removeprefix(f"{path}/") for key in arrays if key.startswith(f"{path}/"))
        names = dict.fromkeys(key.partition("/")[0] for key in below)
        return {name: _unflatten(get_args(kind)[1], arrays, f"{path}/{name}") for name in names}
    if kind == np.ndarray | None:
        return arrays.get(path)
    if path not in arrays:
        return kind(**{name: _unflatten(part, arrays, f"{path}/{name}") for name, part in get_type_hints(kind).items()})
    return arrays[path] if kind is np.ndarray else arrays[path].item()
