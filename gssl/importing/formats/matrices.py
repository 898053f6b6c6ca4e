"""A NumPy, SciPy or Matrix Market file holds one matrix: features, an embedding, or a graph's edges."""

import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from gssl.importing.files import File, check_limit, reading_as
from gssl.importing.log import ImportLog
from gssl.importing.tables.column import numbered_ids, with_node_type
from gssl.importing.tables.raw_cells import GraphTables

MATRICES = (".npy", ".npz", ".mtx")


def read_matrix(file: File, columns: str = "features", dtype: type = np.float32) -> Any:
    """Reads one of the `MATRICES` as a dense or COO matrix. `columns` names the limit on their number."""
    with reading_as(file.name, "a matrix of numbers"):
        if file.suffix == ".npz":
            matrix = sparse.load_npz(file.archive())
        elif file.suffix == ".mtx":
            matrix = _read_matrix_market(file)
        else:
            matrix = np.lib.format.read_array(io.BytesIO(file.read()), allow_pickle=False)
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or 0 in matrix.shape:
            raise ValueError(f"it holds {matrix.dtype} in the shape {matrix.shape}")
        if not (columns == "nodes" and is_edge_array(matrix)):
            check_limit(file.name, "nodes", matrix.shape[0])
            check_limit(file.name, columns, matrix.shape[1])
        with np.errstate(over="ignore"):
            return (checked_sparse(matrix) if sparse.issparse(matrix) else matrix).astype(dtype)


def checked_sparse(matrix: Any) -> sparse.coo_array:
    """Returns a sparse matrix as COO. SciPy trusts a file's indices, and bad ones would crash the process."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return sparse.coo_array(matrix)


def _read_matrix_market(file: File) -> Any:
    from scipy.io import mminfo, mmread

    # Some collections write the banner with one %.
    content = re.sub(r"(?i)\A\s*%+\s*MatrixMarket", "%%MatrixMarket", file.text()).encode().rstrip() + b"\n"
    rows, columns, entries, *_ = mminfo(io.BytesIO(content))
    check_limit(file.name, "nodes", max(rows, columns))
    check_limit(file.name, "rows", entries)
    if entries > len(content):  # SciPy would make room for them all
        raise ValueError(f"it announces {entries:,} entries and holds fewer")
    matrix = mmread(io.BytesIO(content), spmatrix=False)
    return abs(matrix) if matrix.dtype.kind == "c" else matrix


def is_edge_array(matrix: Any) -> bool:
    """Returns whether an array lists pairs of nodes in its rows or columns, unlike an adjacency matrix."""
    return isinstance(matrix, np.ndarray) and min(matrix.shape) == 2 < max(matrix.shape)


def tables_of_matrix(file: File, start: int, log: ImportLog) -> GraphTables:
    """Reads the edges from one of the `MATRICES`, with its rows and columns numbered from `start`."""
    matrix = read_matrix(file, "nodes", np.float64)
    if is_edge_array(matrix) and file.suffix == ".npy":
        sources, targets = matrix if len(matrix) == 2 else matrix.T
        check_limit(file.name, "rows", len(sources))
        return GraphTables.of_endpoints(file.name, pa.array(sources), pa.array(targets), np.arange(len(sources)))
    entries = sparse.coo_array(matrix)
    entries.eliminate_zeros()
    check_limit(file.name, "rows", entries.nnz)
    rows, columns = (numbered_ids(count, start) for count in entries.shape)
    if len(rows) != len(columns):
        rows, columns = with_node_type("row", rows), with_node_type("column", columns)
    log.note("read", entries.nnz, f"{file.name} is an adjacency matrix, with its nodes numbered from {start}.")
    nodes = pa.concat_arrays([rows, columns]).unique()
    sources, targets = rows.take(entries.row), columns.take(entries.col)
    return GraphTables.of_endpoints(file.name, sources, targets, entries.row + start, nodes, entries.data)
