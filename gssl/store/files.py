"""Reads and writes JSON and array files, which appear whole or not at all. Nothing here uses pickle."""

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
    """Returns a stable hash of a JSON value, as 16 hexadecimal digits."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_fingerprint(name: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{16}", name))


def is_folder(path: Path) -> bool:
    """Tells whether a path is a folder and not a link. gssl makes no links, so what one leads to is someone else's."""
    return path.is_dir() and not path.is_symlink()


def listed(folder: Path) -> list[Path]:
    """Returns a folder's contents in order, or nothing if it is gone."""
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """Opens a temporary file for writing, and renames it to `path` if the block succeeds."""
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
    """Returns a JSON file's value, or None if the file is missing or unreadable."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


@cache
def adapter(shape: Any) -> TypeAdapter[Any]:
    """Returns pydantic's validator and serialiser for a type."""
    return TypeAdapter(shape)


def parse(text: bytes, shape: type[Shape]) -> Shape:
    """Parses JSON as a value of the given type, or raises ValueError."""
    return adapter(shape).validate_json(text)  # type: ignore[arg-type]


def read_as(path: Path, shape: type[Shape]) -> Shape | None:
    """Returns a JSON file's value, or None if the file is missing, unreadable or of another type."""
    try:
        return parse(path.read_bytes(), shape)
    except (OSError, ValueError):
        return None


def write_arrays(path: Path, arrays: Mapping[str, Matrix | None]) -> None:
    """Saves named dense or CSR arrays as one `.npz`; None is left out."""
    flat: dict[str, Any] = {}
    for name, array in arrays.items():
        if isinstance(array, np.ndarray):
            flat[name] = array
        elif array is not None:
            flat |= {f"{name}.{part}": getattr(array, part) for part in ("data", "indices", "indptr", "shape")}
    with atomic(path) as file:
        np.savez(file, allow_pickle=False, **flat)


def write_tensors(path: Path, tensors: Mapping[str, np.ndarray]) -> None:
    """Saves named arrays as a safetensors file, which needs no torch."""
    from safetensors.numpy import save

    with atomic(path) as file:
        file.write(save({name: np.asarray(array, order="C") for name, array in tensors.items()}))


def read_arrays(path: Path, *names: str) -> dict[str, Any]:
    """Reads the named arrays from a file that `write_arrays` wrote, or all of them if none is named."""
    with path.open("rb") as stream, np.load(stream) as file:
        arrays = {key: file[key] for key in file if not names or key.partition(".")[0] in names}
    for name in [key.removesuffix(".indptr") for key in arrays if key.endswith(".indptr")]:
        *parts, shape = (arrays.pop(f"{name}.{part}") for part in ("data", "indices", "indptr", "shape"))
        arrays[name] = sparse.csr_array(tuple(parts), shape=tuple(shape))
    return arrays
