"""A feature file holds the nodes' features as a table, as JSON lists or as a matrix."""

import json
from itertools import chain

import numpy as np
import pyarrow as pa
from scipy import sparse

from gssl.data.matrices import one_hot
from gssl.errors import GsslError
from gssl.importing.columns.bipartite import with_typed_ids
from gssl.importing.columns.encoding import Block, encode_features, finite_matrix
from gssl.importing.columns.features import guess_feature_columns
from gssl.importing.columns.long_table import long_columns, node_column, read_long_table
from gssl.importing.columns.node_ids import first_row_of_each_id, id_column, rows_of, with_row_numbers_as_ids
from gssl.importing.columns.number_lists import NumberLists
from gssl.importing.files import File, reading_as
from gssl.importing.formats.matrices import MATRICES, read_matrix
from gssl.importing.formats.opening import open_rows_by_id
from gssl.importing.log import ImportLog, quoted
from gssl.importing.plan import ImportPlan
from gssl.importing.request import ImportRequest
from gssl.importing.tables.column import Column, names_of, numbered_ids
from gssl.importing.tables.table import Table


def read_feature_file(
    file: File, nodes: pa.Array, plan: ImportPlan, request: ImportRequest, log: ImportLog
) -> tuple[list[Block], Table | None]:
    """Returns the features in the order of the ids `nodes`, and their table if they were one."""
    if file.suffix in MATRICES:
        return [_rows_by_number(file, nodes, plan.declared, log)], None
    if file.suffix == ".json":
        table, matrix = _read_json_lists(file, request.feature_lists, log)
    else:
        table, matrix = open_rows_by_id(file, nodes, request.decimal, log), None
    id_name = next((c.name for c in table.columns if c.name.lower() == (request.id or "").lower()), None)
    if plan.kinds:
        table, id_name = with_typed_ids(table, id_name, nodes, plan.kinds, log)
    elif matrix is None:
        table, id_name = with_row_numbers_as_ids(table, "" if request.id == "" else id_name, nodes, log)
    if not id_name and len(table.columns) <= 3 and len(table) > len(nodes):
        id_name = node_column(table, nodes)
    key = id_column(table, id_name, nodes, log, "Check the ids, and name their column with --id.")
    ids = table.ids(key)
    log.leave_out(file.name, "row", "about no node of the graph", ids.filter(rows_of(ids, nodes) < 0))
    rows = rows_of(nodes, ids)
    absent = nodes.filter(rows < 0)
    long = long_columns(table, key) if matrix is None else None
    filling = "zeros" if long or matrix is not None else "typical values"
    log.note("filled", len(absent), f"Nodes missing from {file.name} got {filling}.", absent)
    if long:
        others = [column for column in table.columns if column not in (key, *long)]
        log.leave_out(file.name, "column", "not the node, the feature or its value", names_of(others))
        return [read_long_table(table, rows_of(ids, nodes), len(nodes), *long, log)], table
    first_row_of_each_id(table, ids, log)
    if matrix is not None:
        return [Block(one_hot(rows, len(table)) @ matrix)], None

    roles = {column.name.lower() for column in (plan.id, plan.label, plan.split) if column and table.named}
    others = [column for column in table.columns if column is not key]
    repeats = [column for column in others if column.name.lower() in roles]
    log.leave_out(file.name, "column", "named as the id, the label or the split", names_of(repeats))
    label = None
    if plan.label:  # it holds the classes of the first nodes
        places = rows_of(ids, nodes[: len(plan.label.cells)])
        label = Column.of(plan.label.name, plan.label.text.take(pa.array(places, mask=places < 0)))
    columns = guess_feature_columns(table, [c for c in others if c not in repeats], label, request, log)
    if not columns:
        raise GsslError(f"{file.name} has no column of numbers, categories or text beside its ids.")
    return encode_features(table, columns, rows, request, log), table


def _rows_by_number(file: File, nodes: pa.Array, declared: pa.Array, log: ImportLog) -> Block:
    """Reads a matrix whose rows are the nodes, counted from 0 unless the graph's own format counts them from 1."""
    matrix = sparse.csr_array(finite_matrix(read_matrix(file), log))
    start = int(declared.equals(numbered_ids(matrix.shape[0], 1)))
    rows = rows_of(nodes, numbered_ids(matrix.shape[0], start))
    if matrix.shape[0] != len(nodes) or rows.min() < 0:
        raise GsslError(
            f"{file.name} has no ids, so its {matrix.shape[0]:,} rows fit only nodes that are numbered from 0 to "
            f"{matrix.shape[0] - 1}. Save the features as a table with an id column."
        )
    log.note("read", matrix.shape[1], f"The columns of {file.name} are features; its first row is the node {start}.")
    return Block(matrix[rows])


def _read_json_lists(file: File, meaning: str | None, log: ImportLog) -> tuple[Table, sparse.csr_array]:
    """Reads `{id: [...]}`, where a list holds a node's values or the positions of its ones, as ids and a matrix."""
    with reading_as(file.name, "JSON"):
        pairs = json.loads(file.text(), object_pairs_hook=tuple)  # a dict would hide a repeated id
        if not isinstance(pairs, tuple) or not pairs:
            raise GsslError(f'{file.name} must give each node id a list of numbers, as in {{"a": [0, 7], "b": [3]}}.')
        for node, row in pairs:
            if not isinstance(row, list) or not all(map(_is_feature, row)):
                raise GsslError(f"{file.name}: the node {quoted([node])} has {quoted([row])}, not a list of numbers.")
        ids, lists = zip(*pairs, strict=True)
        hashes = [hash(tuple(row)) for row in lists]  # to tell whether a repeated id has the same list
        table = Table(file.name, [Column.of("id", ids), Column.of("list", hashes)], np.arange(len(ids)) + 1)
    rows = np.repeat(np.arange(len(ids)), [len(row) for row in lists])
    values = np.fromiter(chain.from_iterable(lists), np.float64)
    found = NumberLists(table, table.columns[0], values, rows, given=np.full(len(ids), True))
    meaning = found.meaning(meaning, log)
    matrix = found.as_positions(log) if meaning == "positions" else finite_matrix(found.as_values(), log)
    log.note("read", matrix.shape[1], f"The lists in {file.name} give the features, as {meaning}.")
    return table, sparse.csr_array(matrix)


def _is_feature(value: object) -> bool:
    """Returns whether a value is a number that fits float32, or a gap that can be filled."""
    return isinstance(value, int | float) and not 1e38 < abs(value) < np.inf
