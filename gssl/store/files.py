"""JSON and array files that appear whole or not at all. Nothing here reads or writes a pickle."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar

import numpy as np
from pydantic import TypeAdapter
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array
Shape = TypeVar("Shape")


def fingerprint(value: Any) -> str:
    """A short, stable name for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def is_fingerprint(name: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{16}", name))


def is_folder(path: Path) -> bool:
    """A link to a folder does not count: gssl makes no links, so what lies behind one is someone else's."""
    return path.is_dir() and not path.is_symlink()


def listed(folder: Path) -> list[Path]:
    """What is in a folder, which another process may be deleting."""
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, then rename onto it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as file:
        file.write(json.dumps(value, indent=1, allow_nan=False).encode() + b"\n")


def read_json(path: Path) -> Any:
    """The file's value, or None if it is missing or unreadable."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def parse(text: bytes, shape: type[Shape]) -> Shape:
    """JSON as a value of this type. Anything else raises ValueError."""
    return _adapter(shape).validate_json(text)  # type: ignore[arg-type]


def read_as(path: Path, shape: type[Shape]) -> Shape | None:
    """The file's value, or None if it is missing, unreadable or of another type."""
    try:
        return parse(path.read_bytes(), shape)
    except (OSError, ValueError):
        return None


def write_arrays(path: Path, arrays: Mapping[str, Matrix | None]) -> None:
    """Save named dense or CSR arrays as one `.npz`; None is left out."""
    flat: dict[str, Any] = {}
    for name, array in arrays.items():
        if isinstance(array, np.ndarray):
            flat[name] = array
        elif array is not None:
            flat |= {f"{name}.{part}": getattr(array, part) for part in ("data", "indices", "indptr", "shape")}
    with atomic(path) as file:
        np.savez(file, allow_pickle=False, **flat)


def read_arrays(path: Path, *names: str) -> dict[str, Any]:
    """The named arrays of `write_arrays`, or all of them."""
    with path.open("rb") as stream, np.load(stream) as file:
        arrays = {key: file[key] for key in file if not names or key.partition(".")[0] in names}
    for name in [key.removesuffix(".indptr") for key in arrays if key.endswith(".indptr")]:
        *parts, shape = (arrays.pop(f"{name}.{part}") for part in ("data", "indices", "indptr", "shape"))
        arrays[name] = sparse.csr_array(tuple(parts), shape=tuple(shape))
    return arrays
