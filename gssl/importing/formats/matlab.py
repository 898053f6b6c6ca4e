"""A MATLAB file holds named arrays, as an `.npz` does."""

import pickle
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from gssl.errors import GsslError
from gssl.importing.files import File
from gssl.importing.formats.matrices import checked_sparse

HEADER_BYTES, COMPRESSED = 128, 15
_LOAD = """
import io, pickle, sys
from scipy.io import loadmat
content = io.BytesIO(sys.stdin.buffer.read())
pickle.dump(loadmat(content, simplify_cells=True, spmatrix=False), sys.stdout.buffer)
"""


def read_matlab(file: File) -> dict[str, Any]:
    """Returns the variables by name, with vectors flattened and each field of a struct as a variable."""
    content = file.read()
    if content.startswith(b"MATLAB 7.3"):
        raise GsslError(f"{file.name} is in MATLAB's format 7.3, which is not read. Save it with the option -v7.")
    if content.startswith(b"MATLAB"):
        _check_unpacked(file, content)
    return dict(_arrays(_load(content)))


def _load(content: bytes) -> dict[str, Any]:
    """Runs SciPy's reader in a process of its own, since a damaged array header can crash it."""
    done = subprocess.run([sys.executable, "-P", "-W", "ignore", "-c", _LOAD], input=content, capture_output=True)
    if done.returncode:
        raised = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].partition(": ")[2]
        raise ValueError(raised if done.returncode == 1 and raised else "it is damaged")
    return pickle.loads(done.stdout)  # written by the lines of `_LOAD`, and never by the user


def _arrays(variables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _arrays(value)
        elif sparse.issparse(value):
            yield name, checked_sparse(value)
        elif not name.startswith("__"):
            array = np.asarray(value, object if isinstance(value, list) else None)
            is_text = array.dtype == object and all(isinstance(cell, str) for cell in array.flat)
            yield name, array.astype(str) if is_text else array


def _check_unpacked(file: File, content: bytes) -> None:
    """Measures the compressed variables a piece at a time, since SciPy would unpack them whole."""
    order = "<" if content[HEADER_BYTES - 2 : HEADER_BYTES] == b"IM" else ">"
    start, size = HEADER_BYTES, 0
    while start + 8 <= len(content):
        kind, length = struct.unpack_from(f"{order}II", content, start)
        packed, start = content[start + 8 : start + 8 + length], start + 8 + length
        stream = zlib.decompressobj()
        for piece in range(0, len(packed) if kind == COMPRESSED else 0, 2**14):
            size += len(stream.decompress(packed[piece : piece + 2**14]))
            file.check_unpacked(size)
