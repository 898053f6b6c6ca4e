"""A job whose result is a dataclass of arrays and numbers, which it stores and reads back by itself."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, ClassVar, Generic, get_args, get_origin, get_type_hints

import numpy as np

from gssl.jobs.job import Job, Result, Watcher
from gssl.store.entry import Entry


class ArrayJob(Job[Result], Generic[Result]):
    gives: ClassVar[Any]  # the result's type; dataclasses and dictionaries may nest

    def compute(self, report: Watcher) -> Result:
        raise NotImplementedError

    def make(self, entry: Entry, report: Watcher) -> None:
        entry.write_arrays("result", dict(_flattened(self.compute(report), "result")))

    def result(self) -> Result:
        return _rebuilt(self.gives, self.entry.read_arrays("result"), "result")


def _flattened(value: Any, path: str) -> Iterator[tuple[str, np.ndarray]]:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _flattened(part, f"{path}/{name}")
    else:
        yield path, np.asarray(value)


def _rebuilt(kind: Any, arrays: dict[str, np.ndarray], path: str) -> Any:
    if get_origin(kind) is dict:
        names = dict.fromkeys(key[len(path) :].split("/")[1] for key in arrays if key.startswith(f"{path}/"))
        return {name: _rebuilt(get_args(kind)[1], arrays, f"{path}/{name}") for name in names}
    if path not in arrays:
        return kind(**{name: _rebuilt(part, arrays, f"{path}/{name}") for name, part in get_type_hints(kind).items()})
    return arrays[path] if kind is np.ndarray else arrays[path].item()
