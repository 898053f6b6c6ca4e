"""A long table has a row for each node and feature: the node, the feature's name, and perhaps a value."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gssl.importing.columns.encoding import Block, finite_matrix
from gssl.importing.columns.node_ids import CLOSE_FIT, rows_of
from gssl.importing.files import check_limit
from gssl.importing.log import ImportLog
from gssl.importing.tables import column_names
from gssl.importing.tables.column import TEXT, Column, index_in, natural_order
from gssl.importing.tables.column_names import has_word, is_named
from gssl.importing.tables.table import Table

FEATURE = r"feat(ure)?|attr(ibute)?|variable|property|key|word|term|token|tag"
# With fewer rows for each node, repeated ids are more likely a mistake.
ROWS_PER_NODE = 1.3


def node_column(table: Table, nodes: pa.Array) -> str | None:
    """Names the column that holds most nodes if the first holds none, as in a table of word, node and value."""
    found = [np.mean(rows_of(nodes, column.text.unique()) >= 0) for column in table.columns[:3]]
    return table.columns[np.argmax(found)].name if not found[0] and max(found) >= CLOSE_FIT else None


def long_columns(table: Table, key: Column) -> tuple[Column, Column | None] | None:
    """Returns the column that names the features and the one with their values, or None if the table is not long."""
    others = [c for c in table.columns if c is not key and not is_named(c.name, column_names.ROW_NUMBER)]
    if not others or key.distinct == len(table):
        return None
    names = min(others, key=lambda c: (not has_word(c.name, FEATURE), c.is_fractional, c.is_numeric))
    others.remove(names)
    values = min(others, key=lambda c: not has_word(c.name, "|".join(column_names.WEIGHTS)), default=None)
    if len(others) > 1 and not has_word(names.name, FEATURE):
        return None
    pairs = len(pa.table({"node": key.text, "name": names.text}).group_by(["node", "name"]).aggregate([]))
    least = key.distinct * (1 if has_word(names.name, FEATURE) else ROWS_PER_NODE)
    return (names, values) if pairs > least and not names.is_fractional else None


def read_long_table(
    table: Table, positions: np.ndarray, nodes: int, names: Column, values: Column | None, log: ImportLog
) -> Block:
    """Returns the features, with 0 where a node has no row. `positions` has each row's node, or -1.

    A value that is no number is a category, and gives a 0/1 feature of its own.
    """
    titles, numbers = names.text, np.ones(len(table))
    if values:
        is_category = np.isnan(values.numbers) & ~values.missing
        is_measured = index_in(titles, titles.filter(~np.isnan(values.numbers))) >= 0
        table.refuse(values, is_category & is_measured, "is not a number, as that feature's other values are.")
        titles = pc.if_else(is_category, pc.binary_join_element_wise(titles, values.text, pa.scalar("=", TEXT)), titles)
        numbers = np.where(is_category, 1, values.numbers)
    kept = positions >= 0
    titles = titles.filter(kept)
    features = titles.unique()
    check_limit(table.name, "features", len(features))
    features = features.take(natural_order(features))
    entries = sparse.coo_array((numbers[kept], (positions[kept], index_in(titles, features))), (nodes, len(features)))
    matrix = finite_matrix(entries, log).tocsr()
    text = f"Each row of {table.name} gives a node one of the features in {names.name!r}; the others are 0."
    log.note("read", len(features), text, features)
    log.note("merged", entries.nnz - matrix.nnz, f"Rows of {table.name} that repeat a node's feature add up.")
    return Block(matrix, features.to_pylist())
