"""JSON and array files that appear whole or not at all. Nothing here reads or writes a pickle."""

import hashlib
import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array


def fingerprint(value: Any) -> str:
    """A short, stable name for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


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
