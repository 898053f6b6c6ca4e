"""Turns what Python was given for a sweep, with its classes and graph objects, into a checked `Sweep`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gssl.api.graphs import reference
from gssl.data.stored import GraphRef
from gssl.errors import GsslError, spelling
from gssl.experiments.file import Sweep, as_sweep, listed, read_sweep
from gssl.jobs.job import Watcher
from gssl.runs.own_class import method_name


def sweep_of(given: Mapping[str, Any] | str | Path, progress: Watcher) -> Sweep:
    """Reads a sweep's file, or checks a dict with the same keys.

    In a dict, a method may be a class, also as a key of `space`. A graph may be a `Graph` or a PyG `Data`, and
    `graphs` may be a dict that names them.
    """
    if isinstance(given, str | Path):
        return read_sweep(given)
    if not isinstance(given, Mapping):
        raise GsslError(f"A sweep is a dict or the path of a TOML file, not {type(given).__name__}.")
    methods: dict[Any, str] = {}
    objects: dict[str, GraphRef] = {}
    by_name: set[str] = set()

    def method(one: Any) -> str:
        if isinstance(one, str) or not callable(one):
            return method_name(one)
        methods[one] = methods.get(one) or method_name(one, methods.values())
        return methods[one]

    def graph(one: Any, name: str | None = None) -> str:
        if isinstance(one, str):
            by_name.add(spelling(one))
            return one
        ref = reference(one, progress)
        first = name = name or ref.name
        count = 1
        while objects.get(name, ref).digest != ref.digest:
            count += 1
            name = f"{first} {count}"
        objects[name] = ref.model_copy(update={"name": name})
        return name

    def named(key: str, value: Any) -> Any:
        if key == "methods":
            return list(map(method, listed(value)))
        if key == "graphs" and isinstance(value, dict):
            return [graph(one, str(name)) for name, one in value.items()]
        if key == "graphs":
            return list(map(graph, listed(value)))
        if key == "space" and isinstance(value, dict):
            return {method(one): space for one, space in value.items()}
        return [table(part) if isinstance(part, dict) else part for part in listed(value)] if key == "also" else value

    def table(parts: Mapping[str, Any]) -> dict[str, Any]:
        return {key: named(spelling(str(key)), value) for key, value in parts.items()}

    plain = table(given)
    if twice := by_name & set(map(spelling, objects)):
        raise GsslError(f'Two graphs are called {min(twice)}. Name them, as in graphs={{"mine": data}}.')
    return as_sweep(plain, objects)
