"""A row and a column for each node, with or without their names, and an edge wherever a cell is not zero."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from gssl.errors import GsslError
from gssl.importing import names
from gssl.importing.column import FALSE, TRUE, Column, counting, counts_rows, of_kind
from gssl.importing.findings import Findings
from gssl.importing.grid import Grid, Verdict, with_header_row
from gssl.importing.network import Network
from gssl.importing.table import Table

# An edge table seldom has this many columns of numbers.
WIDE = 5


@dataclass
class Matrix:
    body: Table
    values: np.ndarray  # NaN where a cell is no number
    row_names: pa.Array | None
    column_names: pa.Array | None

    @property
    def names_match(self) -> bool:
        rows, columns = self.row_names, self.column_names
        return rows is not None and columns is not None and rows.sort().equals(columns.sort())


def is_adjacency_matrix(grid: Grid) -> Verdict:
    top = grid.top
    width = max(map(len, top))
    if width < 3 or any(map(names.names_both_ends, top[:3])):
        return "no"
    # Whatever its shape, such a file would give an edge table only the two nodes 0 and 1.
    is_bits = width > 3 and len(top) > 2 and min(_share_of_bits(top, 1, 2), _share_of_bits(top, 1, width)) >= 0.7
    if (
        not is_bits
        and _share_of_bits(top[1:], 0, width) < 1
        and (len(top) > width + 3 or abs(len(grid.rows) - width) > 3)
    ):
        return "no"
    verdict = _by_shape(grid)
    return "perhaps" if verdict == "no" and is_bits else verdict


def _share_of_bits(rows: list[list[str]], start: int, stop: int) -> float:
    cells = [cell for row in rows for cell in row[start : min(stop, 200)]]
    return sum(cell in ("0", "1", "0.0", "1.0") for cell in cells) / max(len(cells), 1)


def _by_shape(grid: Grid) -> Verdict:
    try:
        matrix = _matrix(grid.table, None)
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
        has_two_kinds = matrix.row_names is not None and matrix.column_names is not None
        return "perhaps" if has_two_kinds and not counts_rows(matrix.row_names) else "yes"
    is_hollow = not values.diagonal().any()
    if len(values) >= WIDE:
        return "yes" if is_hollow or 2 * np.count_nonzero(values) < values.size else "perhaps"
    return "perhaps" if is_hollow else "no"


def read_adjacency_matrix(grid: Grid, header: bool | None, findings: Findings) -> Network:
    """Rows and columns that differ in number or in name are two kinds of node."""
    matrix = _matrix(grid.table, header)
    for column, values in zip(matrix.body.columns, matrix.values.T, strict=True):
        matrix.body.refuse(column, np.isnan(values), "is not a number, as the cells of an adjacency matrix must be.")
    rows, columns, (height, width) = matrix.row_names, matrix.column_names, matrix.values.shape
    if height == width and not matrix.names_match:
        if rows is None or (columns is not None and counts_rows(rows)):
            rows = columns = counting(width) if columns is None else columns
        elif columns is None or counts_rows(columns):
            columns = rows
    rows, columns = counting(height) if rows is None else rows, counting(width) if columns is None else columns
    if not rows.sort().equals(columns.sort()) and Column("", rows).is_whole and Column("", columns).is_whole:
        rows, columns = of_kind("row", rows), of_kind("column", columns)
    first, second = np.nonzero(matrix.values)
    findings.note("read", len(first), f"{grid.name} is an adjacency matrix: each cell that is not 0 is an edge.")
    nodes = pa.concat_arrays([rows, columns]).unique()
    return Network.of_ends(grid.name, rows.take(first), columns.take(second), matrix.body.rows[first], nodes)


def _matrix(table: Table, header: bool | None) -> Matrix:
    """Names all differ. Where they are numbers, they are names only if that leaves the matrix square."""
    header, table = True if table.named else header, with_header_row(table)
    table = _without_totals(table)
    first = Column.of("", table.row(0))
    has_corner = bool(np.isnan(_values(first)[0])) or not first.cell(0)
    surplus = len(table) - len(table.columns)
    if header is None:
        header = bool(np.isnan(_values(first)[1:]).any()) or (has_corner and not surplus) or not first.cell(0)
        header = header or (surplus == 1 and first.distinct == len(table.columns))
    body = table.take(np.arange(header, len(table)))
    if not len(body):
        raise GsslError(f"{table.name} has a header and no rows.")
    left = body.columns[0]
    is_index = np.isnan(_values(left)).any() or (header and not first.cell(0)) or surplus - header == -1
    index = bool(is_index and len(left.text.unique()) == len(body) and len(body.columns) > 1)
    body = replace(body, columns=body.columns[index:])
    values = np.column_stack([_values(column) for column in body.columns])
    return Matrix(body, values, left.text if index else None, first.text[index:] if header else None)


def _without_totals(table: Table) -> Table:
    columns = table.columns[:-1] if names.is_named(table.columns[-1].cell(0), names.TOTAL) else table.columns
    rows = len(table) - names.is_named(table.columns[0].cell(len(table) - 1), names.TOTAL)
    return replace(table, columns=columns or table.columns).take(np.arange(max(rows, 1)))


def _values(column: Column) -> np.ndarray:
    values = column.numbers
    if np.isnan(values).any():
        values = np.fmin(values, replace(column, decimal=",").numbers)
        values = np.select([column.missing | column.among(FALSE), column.among(TRUE)], [0, 1], values)
    return values
