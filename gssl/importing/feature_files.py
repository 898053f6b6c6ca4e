"""Features in a file of their own: a table, JSON lists, or a matrix."""

import io
import json
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from gssl.data.matrices import one_hot
from gssl.errors import GsslError
from gssl.importing import features
from gssl.importing.column import Column, counting
from gssl.importing.files import File, check_limit, refusing
from gssl.importing.findings import Findings, quoted
from gssl.importing.lists import Lists
from gssl.importing.request import ImportRequest
from gssl.importing.roles import id_column, one_row_each, rows_of
from gssl.importing.sources import MATRICES, open_rows_by_id
from gssl.importing.table import Table


def read_features(
    file: File, nodes: pa.Array, label: Column | None, reserved: set[str], request: ImportRequest, findings: Findings
) -> tuple[sparse.csr_array, Table | None]:
    """A row for each node, and the table that it came from, if any.

    `label` holds the classes of the first nodes, and `reserved` names the label and split columns.
    """
    if file.suffix in MATRICES:
        matrix = sparse.csr_array(read_matrix(file))
        rows = rows_of(nodes, counting(matrix.shape[0]))
        if matrix.shape[0] != len(nodes) or rows.min() < 0:
            raise GsslError(
                f"{file.name} has no ids, so its {matrix.shape[0]:,} rows fit only nodes that are numbered from 0 to "
                f"{matrix.shape[0] - 1}. Save the features as a table with an id column."
            )
        findings.note("read", matrix.shape[1], f"The columns of {file.name} are features; row i is the node i.")
        return matrix[rows], None
    if file.suffix == ".json":
        table, matrix = _lists(file, request.feature_lists, findings)
    else:
        table, matrix = open_rows_by_id(file, nodes, request.decimal, findings), None
    same_name = next((c.name for c in table.columns if c.name.lower() == (request.id or "").lower()), None)
    key = id_column(table, same_name, nodes, findings, "Check the ids, and name their column with --id.")
    ids = table.ids(key)
    one_row_each(table, ids, findings)
    rows, strangers = rows_of(nodes, ids), ids.filter(rows_of(ids, nodes) < 0)
    findings.note("ignored", len(strangers), f"Rows of {file.name} are about no node of the graph.", strangers)
    filling = "typical values" if matrix is None else "zeros"
    findings.note("filled", np.sum(rows < 0), f"Nodes missing from {file.name} got {filling}.", nodes.filter(rows < 0))
    if matrix is not None:
        return one_hot(rows, len(table)) @ matrix, None
    free = [c for c in table.columns if c is not key and not (table.named and c.name.lower() in reserved)]
    if label:
        places = rows_of(ids, nodes[: len(label.cells)])
        label = Column.of(label.name, label.text.take(pa.array(places, mask=places < 0)))
    columns = features.feature_columns(table, free, label, findings)
    if not columns:
        raise GsslError(f"{file.name} has no column of numbers or categories beside its ids.")
    return features.encode(table, columns, rows, request, findings), table


def read_matrix(file: File) -> Any:
    """A .npy array or a SciPy .npz, of finite numbers."""
    with refusing(file.name, "a matrix of numbers"):
        if file.suffix == ".npz":
            matrix = sparse.load_npz(file.archive())
            check_limit(file.name, "nodes", matrix.shape[0])
            if hasattr(matrix, "check_format"):  # SciPy trusts the indices, and bad ones would crash the process
                matrix.check_format(full_check=True)
        else:
            matrix = np.lib.format.read_array(io.BytesIO(file.read()), allow_pickle=False)
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or 0 in matrix.shape:
            raise ValueError(f"it holds {matrix.dtype} in the shape {matrix.shape}")
        check_limit(file.name, "features", matrix.shape[1])
        with np.errstate(over="ignore"):
            matrix = matrix.astype(np.float32)
        if isinstance(matrix, np.ndarray):
            bad = np.flatnonzero(~np.isfinite(matrix).all(axis=1))
        else:
            matrix = matrix.tocoo()
            bad = matrix.row[~np.isfinite(matrix.data)]
    if len(bad):
        raise GsslError(f"{file.name} holds NaN or infinite values, first in row {bad.min()} (counted from 0).")
    return matrix


def _lists(file: File, meaning: str | None, findings: Findings) -> tuple[Table, sparse.csr_array]:
    """`{id: [...]}`, where a list holds either a node's values or the positions of its ones."""
    with refusing(file.name, "JSON"):
        pairs = json.loads(file.text(), object_pairs_hook=tuple)  # a dict would hide a repeated id
        if not isinstance(pairs, tuple) or not pairs:
            raise GsslError(f'{file.name} must give each node id a list of numbers, as in {{"a": [0, 7], "b": [3]}}.')
        for node, row in pairs:
            if not isinstance(row, list) or not all(isinstance(v, int | float) and abs(v) < 1e38 for v in row):
                raise GsslError(f"{file.name}: the node {quoted([node])} has {quoted([row])}, not a list of numbers.")
        ids, lists = zip(*pairs, strict=True)
        table = Table(
            file.name, [Column.of("id", ids), Column.of("list", map(hash, map(tuple, lists)))], np.arange(len(ids)) + 1
        )
    rows = np.repeat(np.arange(len(ids)), [len(row) for row in lists])
    found = Lists(
        table, table.columns[0], np.fromiter(chain.from_iterable(lists), np.float64), rows, np.full(len(ids), True)
    )
    meaning = found.meaning(meaning, findings)
    matrix = sparse.csr_array(found.as_values()) if meaning == "values" else found.as_positions(findings)
    findings.note("read", matrix.shape[1], f"The lists in {file.name} give the features, as {meaning}.")
    return table, matrix
