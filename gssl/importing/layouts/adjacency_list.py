"""In an adjacency list, each row holds a node and then its neighbours."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing.log import ImportLog, quoted
from gssl.importing.tables import column_names
from gssl.importing.tables.column import Column, index_in, natural_order, numbered_ids, to_numpy, without_point_zero
from gssl.importing.tables.column_names import is_heading, names_both_ends
from gssl.importing.tables.headers import TOP_ROWS
from gssl.importing.tables.raw_cells import GraphTables, Match, RaggedRows, RawCells

# Between the neighbours that share a cell, as in `3 <tab> [1, 2]`.
NEIGHBOUR_SEPARATOR = r"[\s,;|\[\]{}']+"
PROSE = r"[\s=:]"


def is_adjacency_list(raw: RawCells) -> Match:
    """Tests whether each node starts one row, and the cells after the second are nodes, unlike weights and times."""
    if _top_rows_rule_it_out(raw):
        return "no"
    rows = _without_heading(_split_neighbour_cells(raw.rows), None, ImportLog(strict=False), raw.name)
    codes = to_numpy(rows.cells.dictionary_encode().indices).astype(np.int64)  # equal cells get equal codes
    heads = codes[rows.starts]
    later = codes[rows.place > 1]  # the cells in which an edge table would have no nodes
    if len(rows) < 3 or not len(later):
        return "no"

    heads_are_unique = len(np.unique(heads)) == len(heads)
    distinct_lengths = len(np.unique(rows.widths))
    head_of_cell = np.repeat(heads, rows.widths)
    edge_keys = head_of_cell * len(codes) + codes
    if distinct_lengths == 1:  # such as a k-nearest-neighbour graph
        cells_are_nodes = 3 * len(np.unique(later)) >= len(rows) and np.isin(codes, heads).mean() >= 0.9
        edges_are_unique = len(np.unique(edge_keys)) == len(edge_keys)
        return "perhaps" if heads_are_unique and cells_are_nodes and edges_are_unique else "no"

    later_are_nodes = np.isin(later, codes[rows.place < 2]).mean() >= 0.5
    if heads_are_unique and later_are_nodes:
        reversed_keys = codes * len(codes) + head_of_cell
        return "yes" if distinct_lengths > 2 or np.isin(edge_keys, reversed_keys).all() else "perhaps"
    later_are_weights = Column("", rows.cells.filter(rows.place > 1)).is_fractional
    could_be_neighbours = later_are_nodes or (heads_are_unique and not later_are_weights)
    return "perhaps" if distinct_lengths > 2 and could_be_neighbours else "no"


def _top_rows_rule_it_out(raw: RawCells) -> bool:
    """Recognises most edge tables without cutting the whole file into ragged rows."""
    top = raw.top
    if any((len(row) > 2 and names_both_ends(row)) or _names_a_weight(row) for row in top[:3]):
        return True
    if not any(len(row) > 2 or re.search(NEIGHBOUR_SEPARATOR, row[-1]) for row in top):
        return True
    if len({len(row) for row in top[1:]}) < 3:
        with suppress(GsslError):  # further down, its rows may differ in length
            return len(raw.table.columns[0].cells.unique()) < len(raw.table)
    return False


def read_adjacency_list(raw: RawCells, header: bool | None, log: ImportLog) -> GraphTables:
    """Returns an edge from each row's first cell to each of its others. A node without neighbours is kept."""
    rows = _without_heading(_split_neighbour_cells(raw.rows), header, log, raw.name)
    log.note("read", len(rows), f"Each row of {raw.name} is a node and its neighbours.")
    later = rows.place > 0
    nodes = rows.cells.unique()
    sources = rows.cells.take(np.repeat(rows.starts, rows.widths)[later])
    return GraphTables.of_endpoints(
        raw.name, sources, rows.cells.filter(later), rows.row[later], nodes.take(natural_order(nodes))
    )


def _names_a_weight(row: list[str]) -> bool:
    return any(is_heading(cell, column_names.NOT_AN_END) for cell in row[1:4])


def _split_neighbour_cells(rows: RaggedRows) -> RaggedRows:
    """Gives each neighbour a cell of its own, if the second cells are lists of nodes."""
    if rows.widths.max(initial=0) != 2:
        return rows
    heads = rows.cells.take(rows.starts)
    lists = rows.cells.filter(rows.place == 1)
    parts = pc.split_pattern_regex(lists, NEIGHBOUR_SEPARATOR)
    spread = RaggedRows.of(parts.flatten(), rows.row[rows.place == 1][to_numpy(parts.value_parent_indices())])
    found = np.sum(index_in(spread.cells, heads) >= 0)
    if 2 * found < len(spread.cells) or found <= np.sum(index_in(lists, heads) >= 0):
        return rows
    row = np.append(rows.row[rows.starts], spread.row)
    order = np.argsort(row, kind="stable")
    return RaggedRows(pa.concat_arrays([heads, spread.cells]).take(order), row[order])


def _without_heading(rows: RaggedRows, header: bool | None, log: ImportLog, name: str) -> RaggedRows:
    """Drops titles and a header, which share no cell with the rows below, except pandas' column numbers."""
    plain = without_point_zero(rows.cells)  # padding turns a frame's numbers into floats
    rows = RaggedRows(plain, rows.row)
    if header is None and len(rows) > 1 and rows[0].equals(numbered_ids(rows.widths.max())):
        header = pc.index(plain.take(rows.starts[1:]), "0").as_py() >= 0
    for _ in range(min(len(rows) - 1, TOP_ROWS)):
        first = rows[0].to_pylist()
        below = rows.where(rows.row > rows.row[0])
        if header is None:
            if (index_in(rows[0], below.cells) >= 0).any() or Column("", rows[0]).is_numeric:
                break
            ids = Column("", below.cells[-200:])
            is_prose = Column("", rows[0]).matches(PROSE).any() and not ids.matches(PROSE).any()
            if not (is_prose or ids.is_numeric or any(map(is_heading, first))):
                if len(first) == 1:
                    break
                log.ambiguous(f"In {name}, {quoted(first)} may be a header or data. Give --header or --no-header.")
        elif not header:
            break
        log.note("ignored", 1, f"A line above the lists in {name} was skipped.", [" ".join(first)])
        rows = below
        if header or log.ambiguities:
            break
    return rows
