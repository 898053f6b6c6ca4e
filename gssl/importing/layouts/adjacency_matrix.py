"""An adjacency matrix has a row and a column for each node, and an edge wherever a cell is not zero."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from gssl.errors import GsslError
from gssl.importing.log import ImportLog
from gssl.importing.tables import column_names
from gssl.importing.tables.column import FALSE, TRUE, Column, are_row_numbers, numbered_ids, with_node_type
from gssl.importing.tables.column_names import is_named, names_both_ends
from gssl.importing.tables.raw_cells import GraphTables, Match, RawCells, with_header_row
from gssl.importing.tables.table import Table

# An edge table seldom has this many columns of numbers.
WIDE = 5


@dataclass
class NamedMatrix:
    """A table is taken apart into its values and, where it has them, the names of its rows and columns."""

    body: Table
    values: np.ndarray  # NaN where a cell is no number
    row_names: pa.Array | None
    column_names: pa.Array | None

    @property
    def names_match(self) -> bool:
        rows, columns = self.row_names, self.column_names
        return rows is not None and columns is not None and rows.sort().equals(columns.sort())


def is_adjacency_matrix(raw: RawCells) -> Match:
    """Tests whether the cells are an adjacency matrix, by their first rows and then by their shape and values."""
    top = raw.top
    width = max(map(len, top))
    if width < 3 or any(map(names_both_ends, top[:3])):
        return "no"
    # Whatever its shape, such a file would give an edge table only the two nodes 0 and 1.
    is_bits = width > 3 and len(top) > 2 and min(_share_of_bits(top, 1, 2), _share_of_bits(top, 1, width)) >= 0.7
    only_bits = is_bits or _share_of_bits(top[1:], 0, width) == 1
    if not only_bits and (len(top) > width + 3 or abs(len(raw.rows) - width) > 3):  # far from square
        return "no"
    match = _by_shape(raw)
    return "perhaps" if match == "no" and is_bits else match


def _share_of_bits(rows: list[list[str]], start: int, stop: int) -> float:
    cells = [cell for row in rows for cell in row[start : min(stop, 200)]]
    return sum(cell in ("0", "1", "0.0", "1.0") for cell in cells) / max(len(cells), 1)


def _by_shape(raw: RawCells) -> Match:
    try:
        matrix = _named_matrix(raw.table, None)
    except GsslError:  # its rows differ in length
        return "no"
    values = matrix.values
    if np.isnan(values).any() or min(values.shape) < 2:
        return "no"
    if matrix.names_match:
        return "yes"
    is_binary = bool(np.isin(values, (0, 1)).all())
    if len(values) != values.shape[1]:
        return "perhaps" if is_binary and min(values.shape) > 2 else "no"
    if len(values) < 3:
        return "no"
    if is_binary or np.array_equal(values, values.T):
        has_both_names = matrix.row_names is not None and matrix.column_names is not None
        return "perhaps" if has_both_names and not are_row_numbers(matrix.row_names) else "yes"
    has_zero_diagonal = not values.diagonal().any()
    if len(values) >= WIDE:
        return "yes" if has_zero_diagonal or 2 * np.count_nonzero(values) < values.size else "perhaps"
    return "perhaps" if has_zero_diagonal else "no"


def read_adjacency_matrix(raw: RawCells, header: bool | None, log: ImportLog) -> GraphTables:
    """Returns an edge for each non-zero cell. Rows and columns that differ in number or name are two node types."""
    matrix = _named_matrix(raw.table, header)
    for column, values in zip(matrix.body.columns, matrix.values.T, strict=True):
        matrix.body.refuse(column, np.isnan(values), "is not a number, as the cells of an adjacency matrix must be.")
    rows, columns = matrix.row_names, matrix.column_names
    height, width = matrix.values.shape
    if height == width and not matrix.names_match:
        if rows is None or (columns is not None and are_row_numbers(rows)):
            rows = columns = numbered_ids(width) if columns is None else columns
        elif columns is None or are_row_numbers(columns):
            columns = rows
    if rows is None:
        rows = numbered_ids(height)
    if columns is None:
        columns = numbered_ids(width)
    if not rows.sort().equals(columns.sort()) and Column("", rows).is_whole and Column("", columns).is_whole:
        rows, columns = with_node_type("row", rows), with_node_type("column", columns)
    first, second = np.nonzero(matrix.values)
    log.note("read", len(first), f"{raw.name} is an adjacency matrix: each cell that is not 0 is an edge.")
    nodes = pa.concat_arrays([rows, columns]).unique()
    ends, weights = (rows.take(first), columns.take(second)), matrix.values[first, second]
    return GraphTables.of_endpoints(raw.name, *ends, matrix.body.rows[first], nodes, weights)


def _named_matrix(table: Table, header: bool | None) -> NamedMatrix:
    """Separates names from values. Names all differ, and numbers are names only if that leaves the matrix square."""
    if table.named:
        header = True
    table = _without_totals(with_header_row(table))
    first_row = Column.of("", table.row(0))
    corner_is_empty = not first_row.cell(0)
    extra_rows = len(table) - len(table.columns)
    if header is None:
        is_text = np.isnan(_values(first_row))
        header = bool(
            corner_is_empty
            or is_text[1:].any()
            or (is_text[0] and extra_rows == 0)
            or (extra_rows == 1 and first_row.distinct == len(table.columns))
        )
    body = table.take(np.arange(1 if header else 0, len(table)))
    if not len(body):
        raise GsslError(f"{table.name} has a header and no rows.")

    left = body.columns[0]
    has_extra_column = len(body.columns) == len(body) + 1
    may_be_names = np.isnan(_values(left)).any() or (header and corner_is_empty) or has_extra_column
    has_row_names = may_be_names and len(left.text.unique()) == len(body) and len(body.columns) > 1
    start = 1 if has_row_names else 0
    body = replace(body, columns=body.columns[start:])
    values = np.column_stack([_values(column) for column in body.columns])
    return NamedMatrix(body, values, left.text if has_row_names else None, first_row.text[start:] if header else None)


def _without_totals(table: Table) -> Table:
    columns = table.columns[:-1] if is_named(table.columns[-1].cell(0), column_names.TOTAL) else table.columns
    has_total_row = is_named(table.columns[0].cell(len(table) - 1), column_names.TOTAL)
    rows = len(table) - 1 if has_total_row else len(table)
    return replace(table, columns=columns or table.columns).take(np.arange(max(rows, 1)))


def _values(column: Column) -> np.ndarray:
    """Reads a column as numbers with either decimal mark, true as 1, false and gaps as 0, and other text as NaN."""
    values = column.numbers
    if np.isnan(values).any():
        values = np.fmin(values, replace(column, decimal=",").numbers)
        values = np.select([column.missing | column.is_any_of(FALSE), column.is_any_of(TRUE)], [0, 1], values)
    return values
