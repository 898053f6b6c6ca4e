"""Hashes a class as it is in memory, with all that it uses, since a notebook's or a prompt's class has no file.

The hash follows the bytecode to the user's other classes, functions and global values. It leaves out comments,
docstrings, line numbers and where the code was typed. A library's objects count by their names alone.
"""

import dis
import hashlib
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import torch

from gssl.methods import imports

_PLAIN = (type(None), bool, int, float, complex, str, bytes, type(...))
# Python compiles the same text to other instructions in a cell than in a file, or when it is laid out differently.
_IDLE = {"NOP", "EXTENDED_ARG", "PUSH_NULL"}
_SAME = {"LOAD_METHOD": "LOAD_ATTR"}
# PyG adds these to a subclass of `MessagePassing` when it is first built.
_GENERATED = re.compile("(_orig_|_jinja_)?(propagate|edge_updater)|(edge_)?collect")


class Version:
    """The hash of a class and of the keywords that are fixed for it, and the user's code that went into it."""

    def __init__(self, kind: type, fixed: Mapping[str, object]) -> None:
        self.functions: set[tuple[str, str]] = set()  # each by its file and name, as a traceback has them
        self.modules: set[str] = set()
        self.definitions: set[tuple[str, str]] = set()  # the module and qualified name of each class and function
        self.layer_modules: set[str] = set()  # those that define a subclass of PyG's `MessagePassing`
        self.tensors: set[int] = set()  # the ids of those that exist before the class is built
        self._package = kind.__module__.partition(".")[0]
        self._digest = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}  # it keeps each object alive, so that no id is used twice
        self._add(kind, sorted(fixed.items()))
        self.hash = self._digest.hexdigest()[:16]
        self._seen.clear()

    def _is_own(self, module: str) -> bool:
        """Tells whether a module is the user's, and not part of Python or of a library."""
        top = module.partition(".")[0]
        if top in imports.FRAMEWORKS or top in sys.builtin_module_names:
            return False
        names = vars(sys.modules[top]) if top in sys.modules else {}
        place = names.get("__file__") or next(iter(names.get("__path__", ())), None)
        return top in ("__main__", self._package) or not (place and imports.in_library(Path(place)))

    def _add(self, *values: Any) -> None:
        for value in values:
            if type(value) in _PLAIN:
                self._digest.update(f"{value!r};".encode())
            elif type(value) is tuple:
                self._add("tuple", len(value), *value)
            elif type(value) is frozenset:
                self._add("frozenset", *sorted(value, key=repr))
            elif id(value) in self._seen:
                self._add("again", self._seen[id(value)][0])
            else:
                self._seen[id(value)] = len(self._seen), value
                self._add(type(value).__name__)
                self._add_object(value)

    def _add_object(self, value: Any) -> None:
        if isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, ModuleType):
            constants = vars(value).items() if self._is_own(value.__name__) else ()  # `getattr(config, name)` reads any
            self._add(value.__name__, *(pair for pair in constants if type(pair[1]) in _PLAIN and pair[0][0] != "_"))
        elif isinstance(value, property):
            self._add(value.fget, value.fset)
        elif isinstance(value, cached_property):
            self._add(value.func)
        elif isinstance(value, torch.jit.ScriptFunction):
            self._add(value.code)
        elif isinstance(value, torch.Tensor) and not torch.nn.parameter.is_lazy(value):
            self.tensors.add(id(value))
            self._add_tensor(value.detach().cpu())
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self._add(value.shape, str(value.dtype))
            self._digest.update(value.tobytes())
        elif type(value) in (list, set, dict):
            self._add(
                frozenset(value) if type(value) is set else tuple(value.items() if type(value) is dict else value)
            )
        else:
            with suppress(Exception):  # an open file or a lock cannot be taken apart, and counts by its type
                if hasattr(type(value), "__get__") and hasattr(value, "__wrapped__"):  # staticmethod, lru_cache
                    return self._add(value.__wrapped__)
                parts = value.__reduce_ex__(4)
                self._add(*(tuple(part) if isinstance(part, Iterator) else part for part in parts))

    def _add_tensor(self, tensor: torch.Tensor) -> None:
        self._add(tuple(tensor.shape), str(tensor.dtype))
        if tensor.layout != torch.strided:
            entries = tensor.to_sparse_coo().coalesce()
            self._add(entries.indices(), entries.values())
        else:
            self._add((tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy())

    def _add_class(self, kind: type) -> None:
        # A class that `exec` made in a bare namespace claims to be built in.
        if not self._is_own(kind.__module__) and vars(kind).get("__module__") != "builtins":
            return self._add(kind.__module__, kind.__qualname__)
        self.modules.add(kind.__module__)
        self.definitions.add((kind.__module__, kind.__qualname__))
        if hasattr(kind, "propagate"):
            self.layer_modules.add(kind.__module__)
        self._add(kind.__name__, kind.__bases__)
        for name, value in sorted(vars(kind).items()):
            if _GENERATED.fullmatch(name) and getattr(value, "__qualname__", "") != f"{kind.__qualname__}.{name}":
                self.modules.update(filter(self._is_own, [getattr(value, "__module__", "builtins")]))
            elif isinstance(value, FunctionType) or not name.startswith(("__", "_abc_")):
                self._add(name, value)

    def _add_function(self, function: FunctionType) -> None:
        module = function.__globals__.get("__name__", "__main__")
        if not self._is_own(module):  # it may be a library's decorator around the user's function
            return self._add(module, function.__code__.co_qualname, getattr(function, "__wrapped__", None))
        self.modules.add(module)
        self.definitions.add((module, function.__code__.co_qualname))
        used, attributes = [], list[str]()
        for code in _nested(function.__code__):
            self.functions.add((code.co_filename, code.co_name))
            steps = [step for step in dis.get_instructions(code) if step.opname not in _IDLE]
            self._add_code(code, steps)
            used += [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
            attributes += code.co_names
            self._add(*(self._imported(step.argval, module) for step in steps if step.opname == "IMPORT_NAME"))

        values = [function.__globals__[name] for name in dict.fromkeys(used) if name in function.__globals__]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # the variable has no value yet
                values.append(cell.cell_contents)
        followed = set()
        for value in values:  # the list grows, to follow `helpers.augment` and `package.helpers.augment`
            if isinstance(value, ModuleType) and value not in followed and self._is_own(value.__name__):
                followed.add(value)
                self.modules.add(value.__name__)
                values += [vars(value)[name] for name in dict.fromkeys(attributes) if name in vars(value)]
        self._add(function.__defaults__, function.__kwdefaults__, *values)

    def _add_code(self, code: CodeType, steps: list[dis.Instruction]) -> None:
        self._add(code.co_varnames, code.co_argcount, code.co_kwonlyargcount)
        for step in steps:
            argument = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
            if step.opcode in dis.hasjrel:
                argument = sum(other.offset < step.argval for other in steps)
            self._add(_SAME.get(step.opname, step.opname), None if isinstance(argument, CodeType) else argument)

    def _imported(self, name: str, importer: str) -> tuple[bytes, ...]:
        """Returns the text of the user's files that an `import` inside a function leads to."""

        def find(other: str) -> Path | None:
            file = None if other.partition(".")[0] in imports.FRAMEWORKS else imports.source_file(other)
            return None if not file or imports.in_library(file) else file

        for module in (name, f"{importer.rpartition('.')[0]}.{name}"):  # the second for a relative import
            if module.partition(".")[0] and (file := find(module)):
                return tuple(
                    sorted(map(Path.read_bytes, imports.closure(module, file, find, Path.read_bytes).values()))
                )
        return ()


def _nested(code: CodeType) -> Iterator[CodeType]:
    """Yields a function's code, and that of the functions and comprehensions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
