"""An edge index is a row of sources above a row of targets, as PyG's `edge_index` is saved."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing.layouts.adjacency_matrix import WIDE
from gssl.importing.log import ImportLog
from gssl.importing.tables.column import Column, index_in, numbered_ids
from gssl.importing.tables.column_names import names_both_ends
from gssl.importing.tables.raw_cells import GraphTables, Match, RawCells


def is_edge_index(raw: RawCells) -> Match:
    """Tests whether the cells are two long rows of nodes, perhaps with a third of weights."""
    if len(raw.top) > 5 or any(map(names_both_ends, raw.top)):
        return "no"
    rows = _rows(raw)
    if len(rows) not in (2, 3) or min(map(len, rows)) <= len(rows):
        return "no"
    are_whole = Column("", pa.concat_arrays(rows[:2])).is_whole
    if len({len(row) for row in rows}) > 1:
        return "perhaps" if are_whole and len(rows) == 2 and len(rows[0]) >= WIDE else "no"
    if len(rows[0]) < WIDE:  # or two edges with weights
        first_two = pa.concat_arrays([row[:2] for row in rows])
        later = pa.concat_arrays([row[2:] for row in rows])
        has_loop = pc.any(pc.equal(rows[0], rows[1])).as_py()
        nodes_recur = index_in(later, first_two).max() >= 0
        return "perhaps" if are_whole and len(rows) == 2 and not has_loop and nodes_recur else "no"
    if not are_whole and not (index_in(rows[0], rows[1]) >= 0).any():
        return "no"
    return "yes" if len(rows) == 2 else "perhaps"


def read_edge_index(raw: RawCells, header: bool | None, log: ImportLog) -> GraphTables:
    """Returns an edge for each column."""
    rows = _rows(raw, header)
    if len(rows) not in (2, 3) or len({len(row) for row in rows}) > 1:
        raise GsslError(f"{raw.name} is no edge index, which has a row of sources and an equally long row of targets.")
    log.note("read", len(rows[0]), f"{raw.name} is an edge index: a row of sources above a row of targets.")
    weights = Column("", rows[2]).numbers if len(rows) == 3 else None
    return GraphTables.of_endpoints(raw.name, rows[0], rows[1], np.ones(len(rows[0]), int), weights=weights)


def _rows(raw: RawCells, header: bool | None = None) -> list[pa.Array]:
    """Returns the first rows without titles, pandas' column numbers and the rows' own names."""
    rows = [raw.rows[place] for place in range(min(len(raw.rows), 6))]
    while len(rows) > 2 and len(rows[0]) < len(rows[-1]) - 1:
        del rows[0]
    if header or (header is None and len(rows) > 2 and rows[0].equals(numbered_ids(len(rows[0])))):
        return [row[1:] if len(row) > len(rows[0]) else row for row in rows[1:]]
    are_named = names_both_ends([row[0].as_py() for row in rows])
    return [row[1:] for row in rows] if are_named else rows
