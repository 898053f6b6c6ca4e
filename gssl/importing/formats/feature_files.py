"""A feature file holds the nodes' features as a table, as JSON lists or as a matrix."""

import io
import json
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from gssl.data.matrices import one_hot
from gssl.errors import GsslError
from gssl.importing.columns.features import encode_features, guess_feature_columns
from gssl.importing.columns.node_ids import first_row_of_each_id, id_column, rows_of
from gssl.importing.columns.number_lists import NumberLists
from gssl.importing.files import File, check_limit, reading_as
from gssl.importing.formats.opening import MATRICES, open_rows_by_id
from gssl.importing.log import ImportLog, quoted
from gssl.importing.request import ImportRequest
from gssl.importing.tables.column import Column, numbered_ids
from gssl.importing.tables.table import Table


def read_feature_file(
    file: File, nodes: pa.Array, label: Column | None, reserved: set[str], request: ImportRequest, log: ImportLog
) -> tuple[sparse.csr_array, Table | None]:
    """Returns the features (nodes, features) in the order of the ids `nodes`, and their table if they were one.

    `label` holds the classes of the first nodes, so that a column that repeats them can be left out. `reserved` has the
    lower-case names of the id, label and split columns.
    """
    if file.suffix in MATRICES:
        matrix = sparse.csr_array(read_matrix(file))
        rows = rows_of(nodes, numbered_ids(matrix.shape[0]))
        if matrix.shape[0] != len(nodes) or rows.min() < 0:
            raise GsslError(
                f"{file.name} has no ids, so its {matrix.shape[0]:,} rows fit only nodes that are numbered from 0 to "
                f"{matrix.shape[0] - 1}. Save the features as a table with an id column."
            )
        log.note("read", matrix.shape[1], f"The columns of {file.name} are features; row i is the node i.")
        return matrix[rows], None
    if file.suffix == ".json":
        table, matrix = _read_json_lists(file, request.feature_lists, log)
    else:
        table, matrix = open_rows_by_id(file, nodes, request.decimal, log), None
    same_name = next((c.name for c in table.columns if c.name.lower() == (request.id or "").lower()), None)
    key = id_column(table, same_name, nodes, log, "Check the ids, and name their column with --id.")
    ids = table.ids(key)
    first_row_of_each_id(table, ids, log)
    rows = rows_of(nodes, ids)
    unknown_ids = ids.filter(rows_of(ids, nodes) < 0)
    log.note("ignored", len(unknown_ids), f"Rows of {file.name} are about no node of the graph.", unknown_ids)
    filling = "typical values" if matrix is None else "zeros"
    log.note("filled", np.sum(rows < 0), f"Nodes missing from {file.name} got {filling}.", nodes.filter(rows < 0))
    if matrix is not None:
        return one_hot(rows, len(table)) @ matrix, None
    candidates = [c for c in table.columns if c is not key and not (table.named and c.name.lower() in reserved)]
    if label:
        places = rows_of(ids, nodes[: len(label.cells)])
        label = Column.of(label.name, label.text.take(pa.array(places, mask=places < 0)))
    columns = guess_feature_columns(table, candidates, label, log)
    if not columns:
        raise GsslError(f"{file.name} has no column of numbers or categories beside its ids.")
    return encode_features(table, columns, rows, request, log), table


def read_matrix(file: File) -> Any:
    """Reads a `.npy` array or a SciPy `.npz` as a float32 matrix, and refuses NaN and infinite values."""
    with reading_as(file.name, "a matrix of numbers"):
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


def _read_json_lists(file: File, meaning: str | None, log: ImportLog) -> tuple[Table, sparse.csr_array]:
    """Reads `{id: [...]}`, where a list holds a node's values or the positions of its ones, as ids and a matrix."""
    with reading_as(file.name, "JSON"):
        pairs = json.loads(file.text(), object_pairs_hook=tuple)  # a dict would hide a repeated id
        if not isinstance(pairs, tuple) or not pairs:
            raise GsslError(f'{file.name} must give each node id a list of numbers, as in {{"a": [0, 7], "b": [3]}}.')
        for node, row in pairs:
            if not isinstance(row, list) or not all(isinstance(v, int | float) and abs(v) < 1e38 for v in row):
                raise GsslError(f"{file.name}: the node {quoted([node])} has {quoted([row])}, not a list of numbers.")
        ids, lists = zip(*pairs, strict=True)
        hashes = [hash(tuple(row)) for row in lists]  # to tell whether a repeated id has the same list
        table = Table(file.name, [Column.of("id", ids), Column.of("list", hashes)], np.arange(len(ids)) + 1)
    rows = np.repeat(np.arange(len(ids)), [len(row) for row in lists])
    values = np.fromiter(chain.from_iterable(lists), np.float64)
    found = NumberLists(table, table.columns[0], values, rows, given=np.full(len(ids), True))
    meaning = found.meaning(meaning, log)
    matrix = sparse.csr_array(found.as_values()) if meaning == "values" else found.as_positions(log)
    log.note("read", matrix.shape[1], f"The lists in {file.name} give the features, as {meaning}.")
    return table, matrix
