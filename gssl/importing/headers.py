"""Finds where a table starts, below any title, and whether its first row is a header."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing import names
from gssl.importing.column import ANY_NUMBER, MISSING, Column, flags
from gssl.importing.findings import Findings, quoted
from gssl.importing.table import Table

TOP_ROWS = 12
SAMPLE_ROWS, SAMPLE_COLUMNS = 200, 50


def trimmed(table: Table, findings: Findings) -> Table:
    """Without empty rows, empty columns and the lines above the table."""
    filled = np.array([flags(pc.not_equal(column.text, "")) for column in table.columns], ndmin=2)
    counts = filled.sum(axis=0, dtype=np.int32)
    places = np.flatnonzero(counts)
    if not len(places):
        raise GsslError(f"{table.name} has no rows.")
    if table.named:
        return table.without(counts == 0)
    start = _start(table, places[:TOP_ROWS], counts)
    titles = [" ".join(table.row(place)).strip() for place in places[places < start]]
    findings.note("ignored", len(titles), f"Lines above the table in {table.name} were skipped.", titles)
    used = [column for column, cells in zip(table.columns, filled, strict=True) if cells[start:].any()]
    return replace(table, columns=used).take(places[places >= start])


def _start(table: Table, top: np.ndarray, counts: np.ndarray) -> int:
    """The first row of several cells, unless a header follows that is wider or stands after an empty row."""
    first = next((place for place in top if counts[place] > 1), top[0])
    for place in top[top >= first]:
        cells = [cell for cell in table.row(place) if cell]
        known = sum(map(names.is_heading, cells[:SAMPLE_COLUMNS]))
        spans = counts[place] >= counts[top].max() - 1
        if place == first and spans and (known > 1 or names.is_named(cells[0], names.ID)):
            break
        apart = counts[place - 1] == 0 or counts[place] > counts[:place].max(initial=0)
        if place > first and spans and apart and known and not any(map(_is_number, cells[:2])):
            return place
    return first


def with_header(
    table: Table, given: bool | None, ids: Sequence[pa.Array], findings: Findings, option: str = "", ends: int = 1
) -> Table:
    """Name the columns. `ids` are texts known to be nodes, and the first `ends` columns are likely to hold such."""
    if table.named:
        return table
    first, body = table.row(0), table.take(np.arange(1, len(table)))
    if given is None and ends == 2 and counted_nodes(table) is not None:
        findings.doubt(
            f"{table.name}, row {table.rows[0]}: {quoted(filter(None, first))} may be a header or data: the counts of "
            "nodes and edges, or an edge. Give --header or --no-header."
        )
        given = True
    header = _is_header(first, body, ids, ends) if given is None else given
    if header is None and option and len(first) >= ends:
        findings.doubt(
            f"{table.name}, row {table.rows[0]}: {quoted(first)} may be a header or data. "
            f"Give --{option} or --no-{option}."
        )
    if header is False:
        findings.note("read", 1, f"{table.name} has no header, so its first row is data.", [", ".join(first)])
        return table.renamed(map(str, range(1, len(first) + 1)))
    repeats = np.logical_and.reduce(
        [flags(pc.equal(column.text, cell)) for column, cell in zip(body.columns, first, strict=True)]
    )
    findings.note("ignored", repeats.sum(), f"Repeats of the header in {table.name} were skipped.", [", ".join(first)])
    if repeats.all():
        raise GsslError(f"{table.name} has a header and no rows.")
    return replace(body.without(repeats), named=True).renamed(first)


def counted_nodes(table: Table) -> int | None:
    """The number of nodes, if an edge table's first row fits as the counts of its nodes and edges."""
    counts = [cell for cell in table.row(0) if cell]
    if table.named or len(table) < 4 or len(counts) not in (2, 3) or not all(map(str.isdecimal, counts)):
        return None
    first, second, *third = map(int, counts)
    # Matrix Market counts the nodes twice, and METIS adds a format code.
    readings = [(first, third[0] if third and first == second else second)] + ([] if third else [(second, first)])
    for nodes, edges in readings:
        if len(table) - 1 in (edges, 2 * edges):
            ends = pa.concat_arrays([column.text[1:] for column in table.columns[:2]]).unique()
            if len(ends) <= nodes and (nodes <= 2 * len(ends) or len(table) > TOP_ROWS):
                return nodes
    return None


def _is_header(first: list[str], body: Table, ids: Sequence[pa.Array], ends: int) -> bool | None:
    """The surest signs first; None where there is no telling."""
    pairs = list(zip(first, body.columns, strict=True))[:SAMPLE_COLUMNS]
    above_numbers = [_heads_numbers(cell, column) for cell, column in pairs]
    if _is_pandas_header(first, body.columns[0], ends) or names.names_both_ends(first):
        return True
    if names.is_named(first[0], names.ID) and any(above_numbers[ends:]):
        return True
    known = [*ids, *(column.text for column in body.columns[:ends] if ends > 1)]
    is_node = [any(_holds(texts, cell) for texts in known) for cell in first[:ends]]
    if any(is_node):
        return False
    # An id that is text may well stand above ids that are numbers, but a heading hardly stands beside a number.
    if any(above_numbers[ends:]) or (any(above_numbers) and not any(map(_is_number, first[:ends]))):
        return True
    if any(names.is_heading(cell) and not _holds(column.text, cell) for cell, column in pairs):
        return True
    if any(_is_number(cell) and (ends == 1 or not len(body) or column.is_numeric) for cell, column in pairs):
        return False
    return False if any(cell and _holds(column.text, cell) for cell, column in pairs) else None


def _is_pandas_header(first: list[str], leftmost: Column, ends: int) -> bool:
    """pandas leaves the index without a name, and numbers the columns that have none."""
    if not first[0]:
        return len(first) > ends and (first[1:3] == ["0", "1"] or not any(map(_is_number, first[1:3])))
    return ends == 1 and first[:3] == ["0", "1", "2"] and (not leftmost.is_numeric or _holds(leftmost.text, "0"))


def _is_number(cell: str) -> bool:
    return re.match(ANY_NUMBER, cell) is not None


def _holds(texts: pa.Array, cell: str) -> bool:
    return pc.index(texts, cell).as_py() >= 0


def _heads_numbers(cell: str, column: Column) -> bool:
    below = Column(column.name, column.cells[:SAMPLE_ROWS])
    numbers = below.matches(ANY_NUMBER)
    is_word = cell.lower() not in MISSING and not _is_number(cell)
    return is_word and bool(numbers.any() and (numbers | below.missing).all())
