"""This module finds where a table starts, below any title, and whether its first row is a header."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing.log import ImportLog, quoted
from gssl.importing.tables import column_names
from gssl.importing.tables.column import ANY_NUMBER, INFINITY, MISSING, TEXT, Column, are_row_numbers, to_numpy
from gssl.importing.tables.column_names import is_heading, is_named, names_both_ends
from gssl.importing.tables.table import Table

TOP_ROWS = 12
SAMPLE_ROWS, SAMPLE_COLUMNS = 200, 50


def trimmed(table: Table, log: ImportLog) -> Table:
    """Returns a table without its empty rows, its empty columns and the lines above it."""
    filled = np.array([to_numpy(pc.not_equal(column.text, "")) for column in table.columns], ndmin=2)
    counts = filled.sum(axis=0, dtype=np.int32)
    places = np.flatnonzero(counts)
    if not len(places):
        raise GsslError(f"{table.name} has no rows.")
    if table.named:
        return table.without(counts == 0)
    start = _first_table_row(table, places[:TOP_ROWS], counts)
    titles = [" ".join(table.row(place)).strip() for place in places[places < start]]
    log.note("ignored", len(titles), f"Lines above the table in {table.name} were skipped.", titles)
    used = [column for column, cells in zip(table.columns, filled, strict=True) if cells[start:].any()]
    return replace(table, columns=used).take(places[places >= start])


def _first_table_row(table: Table, top: np.ndarray, counts: np.ndarray) -> int:
    """Returns the first row of several cells, unless a header follows that is wider or stands after an empty row."""
    first = next((place for place in top if counts[place] > 1), top[0])
    for place in top[top >= first]:
        cells = [cell for cell in table.row(place) if cell]
        headings = sum(map(is_heading, cells[:SAMPLE_COLUMNS]))
        is_full = counts[place] >= counts[top].max() - 1
        if place == first and is_full and (headings > 1 or is_named(cells[0], column_names.ID)):
            break
        stands_apart = counts[place - 1] == 0 or counts[place] > counts[:place].max(initial=0)
        if place > first and is_full and stands_apart and headings and not any(map(_is_number, cells[:2])):
            return place
    return first


def with_header(
    table: Table, given: bool | None, ids: Sequence[pa.Array], log: ImportLog, option: str = "", id_columns: int = 1
) -> Table:
    """Returns a table with its columns named: by its first row if that is a header, and otherwise 1, 2, ...

    `given` says whether there is a header, and None guesses. `ids` are texts known to be nodes, and the first
    `id_columns` columns are likely to hold such. If there is no telling, the ambiguity names the command's `option`.
    """
    if table.named:
        return table
    first = table.row(0)
    body = table.take(np.arange(1, len(table)))
    if given is None and id_columns == 2 and counted_nodes(table) is not None:
        log.ambiguous(
            f"{table.name}, row {table.rows[0]}: {quoted(filter(None, first))} may be a header or data: the counts of "
            "nodes and edges, or an edge. Give --header or --no-header."
        )
        given = True
    header = _is_header(first, body, ids, id_columns) if given is None else given
    if header is None and option and len(first) >= id_columns:
        log.ambiguous(
            f"{table.name}, row {table.rows[0]}: {quoted(first)} may be a header or data. "
            f"Give --{option} or --no-{option}."
        )
    if header is False:
        log.note("read", 1, f"{table.name} has no header, so its first row is data.", [", ".join(first)])
        return table.renamed(map(str, range(1, len(first) + 1)))
    repeats = np.logical_and.reduce(
        [to_numpy(pc.equal(column.text, cell)) for column, cell in zip(body.columns, first, strict=True)]
    )
    log.note("ignored", repeats.sum(), f"Repeats of the header in {table.name} were skipped.", [", ".join(first)])
    if repeats.all():
        raise GsslError(f"{table.name} has a header and no rows.")
    return replace(body.without(repeats), named=True).renamed(first)


def without_total_row(table: Table, log: ImportLog) -> Table:
    """Returns an edge table without a last row that starts with a word such as `Total` and has gaps."""
    last = table.row(len(table) - 1) if len(table) > 1 else [""]
    if not is_named(last[0], column_names.TOTAL) or all(last):
        return table
    log.note("ignored", 1, f"The row of totals in {table.name} was skipped.")
    return table.take(np.arange(len(table) - 1))


def counted_nodes(table: Table) -> int | None:
    """Returns the number of nodes if an edge table's first row fits as the counts of its nodes and edges."""
    counts = [cell for cell in table.row(0) if cell]
    if table.named or len(table) < 4 or len(counts) not in (2, 3) or not all(map(str.isdecimal, counts)):
        return None
    first, second, *third = map(int, counts)
    # Matrix Market counts the nodes twice, and METIS adds a format code.
    if not third:
        readings = [(first, second), (second, first)]
    elif first == second:
        readings = [(first, third[0])]
    else:
        readings = [(first, second)]
    for nodes, edges in readings:
        if len(table) - 1 in (edges, 2 * edges):
            ids = pa.concat_arrays([column.text[1:] for column in table.columns[:2]]).unique()
            if len(ids) <= nodes and (nodes <= 2 * len(ids) or len(table) > TOP_ROWS):
                return nodes
    return None


def _is_header(first: list[str], body: Table, ids: Sequence[pa.Array], id_columns: int) -> bool | None:
    """Returns whether the first row is a header, or None if there is no telling. The surest signs come first."""
    pairs = list(zip(first, body.columns, strict=True))[:SAMPLE_COLUMNS]
    above_numbers = [_heads_numbers(cell, column) for cell, column in pairs]
    if _is_pandas_header(first, body.columns[0], id_columns) or names_both_ends(first):
        return True
    if is_named(first[0], column_names.ID) and any(above_numbers[id_columns:]):
        return True
    known = list(ids)
    if id_columns > 1:  # in an edge table, nodes recur
        known += [column.text for column in body.columns[:id_columns]]
    if any(_contains(texts, cell) for texts in known for cell in first[:id_columns]):
        return False
    # An id that is text may well stand above ids that are numbers, but a heading hardly stands beside a number.
    if any(above_numbers[id_columns:]) or (any(above_numbers) and not any(map(_is_number, first[:id_columns]))):
        return True
    if any(is_heading(cell) and not _contains(column.text, cell) for cell, column in pairs):
        return True
    if any(_is_number(cell) and (id_columns == 1 or not len(body) or column.is_numeric) for cell, column in pairs):
        return False
    if id_columns == 1 and all(cell.lower() in MISSING for cell in first):
        return False
    if any(cell and _contains(column.text, cell) for cell, column in pairs):
        return False
    return None


def _is_pandas_header(first: list[str], leftmost: Column, id_columns: int) -> bool:
    """Recognises the header that pandas writes: no name for the index, and numbers for unnamed columns."""
    if not first[0]:
        return len(first) > id_columns and (first[1:3] == ["0", "1"] or not any(map(_is_number, first[1:3])))
    numbers = [cell for cell in first if _is_number(cell)]
    if id_columns == 1 and len(numbers) > 1 and leftmost.is_fractional and are_row_numbers(pa.array(numbers, TEXT)):
        return True
    return (
        id_columns == 1 and first[:3] == ["0", "1", "2"] and (not leftmost.is_numeric or _contains(leftmost.text, "0"))
    )


def _is_number(cell: str) -> bool:
    return re.match(f"{ANY_NUMBER}|{INFINITY}", cell) is not None


def _contains(texts: pa.Array, cell: str) -> bool:
    return pc.index(texts, cell).as_py() >= 0


def _heads_numbers(cell: str, column: Column) -> bool:
    """Returns whether the cell is a word that stands above a column of numbers."""
    below = Column(column.name, column.cells[:SAMPLE_ROWS])
    numbers = below.matches(ANY_NUMBER)
    is_word = cell.lower() not in MISSING and not _is_number(cell)
    return is_word and bool(numbers.any() and (numbers | below.missing).all())
