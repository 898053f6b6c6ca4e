"""A MATLAB file holds named arrays, as an `.npz` does."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from gssl.errors import GsslError
from gssl.importing.files import File
from gssl.importing.formats.matrices import checked_sparse

HEADER_BYTES, COMPRESSED = 128, 15


def read_matlab(file: File) -> dict[str, Any]:
    """Returns the variables by name, with vectors flattened and each field of a struct as a variable."""
    from scipy.io import loadmat

    content = file.read()
    if content.startswith(b"MATLAB 7.3"):
        raise GsslError(f"{file.name} is in MATLAB's format 7.3, which is not read. Save it with the option -v7.")
    if content.startswith(b"MATLAB"):
        _check_unpacked(file, content)
    return dict(_arrays(loadmat(io.BytesIO(content), simplify_cells=True, spmatrix=False)))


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
