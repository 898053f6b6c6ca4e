"""Rows that each hold a node and then its neighbours."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing import names
from gssl.importing.column import Column, counting, flags, natural_order, positions, without_point_zero
from gssl.importing.findings import Findings, quoted
from gssl.importing.grid import Grid, Rows, Verdict
from gssl.importing.headers import TOP_ROWS
from gssl.importing.network import Network

# Between the neighbours that share a cell, as in `3 <tab> [1, 2]`.
BETWEEN = r"[\s,;|\[\]{}']+"
PROSE = r"[\s=:]"


def is_adjacency_list(grid: Grid) -> Verdict:
    """Each node heads one row, and the cells after the second are nodes too, unlike weights and times."""
    top = grid.top
    if any((len(row) > 2 and names.names_both_ends(row)) or _names_a_weight(row) for row in top[:3]):
        return "no"
    if not any(len(row) > 2 or re.search(BETWEEN, row[-1]) for row in top):
        return "no"
    if len({len(row) for row in top[1:]}) < 3:
        with suppress(GsslError):  # further down, its rows may differ in length
            if len(grid.table.columns[0].cells.unique()) < len(grid.table):
                return "no"
    rows = _without_heading(_spread(grid.rows), None, Findings(strict=False), grid.name)
    codes = flags(rows.cells.dictionary_encode().indices).astype(np.int64)
    heads, later = codes[rows.starts], codes[rows.place > 1]
    if len(rows) < 3 or not len(later):
        return "no"
    once, lengths = len(np.unique(heads)) == len(heads), len(np.unique(rows.widths))
    if lengths == 1 and not (once and 3 * len(np.unique(later)) >= len(rows) and np.isin(codes, heads).mean() >= 0.9):
        return "no"
    base, owner = len(codes), np.repeat(heads, rows.widths)
    pairs, mirrored = owner * base + codes, codes * base + owner
    if lengths == 1:
        return "perhaps" if len(np.unique(pairs)) == len(pairs) else "no"
    are_nodes = np.isin(later, codes[rows.place < 2]).mean()
    if once and are_nodes >= 0.5:
        return "yes" if lengths > 2 or np.isin(pairs, mirrored).all() else "perhaps"
    unlike_weights = not Column("", rows.cells.filter(rows.place > 1)).is_fractional
    return "perhaps" if lengths > 2 and (are_nodes >= 0.5 or (once and unlike_weights)) else "no"


def read_adjacency_list(grid: Grid, header: bool | None, findings: Findings) -> Network:
    rows = _without_heading(_spread(grid.rows), header, findings, grid.name)
    findings.note("read", len(rows), f"Each row of {grid.name} is a node and its neighbours.")
    later, nodes = rows.place > 0, rows.cells.unique()
    sources = rows.cells.take(np.repeat(rows.starts, rows.widths)[later])
    return Network.of_ends(
        grid.name, sources, rows.cells.filter(later), rows.row[later], nodes.take(natural_order(nodes))
    )


def _names_a_weight(row: list[str]) -> bool:
    return any(names.is_heading(cell, names.NOT_AN_END) for cell in row[1:4])


def _spread(rows: Rows) -> Rows:
    """With a cell for each neighbour, if the second cells are lists of the first ones."""
    if rows.widths.max(initial=0) != 2:
        return rows
    heads, lists = rows.cells.take(rows.starts), rows.cells.filter(rows.place == 1)
    parts = pc.split_pattern_regex(lists, BETWEEN)
    spread = Rows.of(parts.flatten(), rows.row[rows.place == 1][flags(parts.value_parent_indices())])
    found = np.sum(positions(spread.cells, heads) >= 0)
    if 2 * found < len(spread.cells) or found <= np.sum(positions(lists, heads) >= 0):
        return rows
    row = np.append(rows.row[rows.starts], spread.row)
    order = np.argsort(row, kind="stable")
    return Rows(pa.concat_arrays([heads, spread.cells]).take(order), row[order])


def _without_heading(rows: Rows, header: bool | None, findings: Findings, name: str) -> Rows:
    """Titles and a header share no cell with the rows below them, except the numbers that pandas gives columns."""
    plain = without_point_zero(rows.cells)  # padding turns a frame's numbers into floats
    rows = Rows(plain, rows.row)
    if header is None and len(rows) > 1 and rows[0].equals(counting(rows.widths.max())):
        header = pc.index(plain.take(rows.starts[1:]), "0").as_py() >= 0
    for _ in range(min(len(rows) - 1, TOP_ROWS)):
        first, below = rows[0].to_pylist(), rows.where(rows.row > rows.row[0])
        if header is None:
            if (positions(rows[0], below.cells) >= 0).any() or Column("", rows[0]).is_numeric:
                break
            ids = Column("", below.cells[-200:])
            is_prose = Column("", rows[0]).matches(PROSE).any() and not ids.matches(PROSE).any()
            if not (is_prose or ids.is_numeric or any(map(names.is_heading, first))):
                if len(first) == 1:
                    break
                findings.doubt(f"In {name}, {quoted(first)} may be a header or data. Give --header or --no-header.")
        elif not header:
            break
        findings.note("ignored", 1, f"A line above the lists in {name} was skipped.", [" ".join(first)])
        rows = below
        if header or findings.doubts:
            break
    return rows
