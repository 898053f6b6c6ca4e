"""A row of sources above a row of targets, as PyG's `edge_index` is saved."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gssl.errors import GsslError
from gssl.importing import names
from gssl.importing.adjacency_matrix import WIDE
from gssl.importing.column import Column, counting, positions
from gssl.importing.findings import Findings
from gssl.importing.grid import Grid, Verdict
from gssl.importing.network import Network


def is_edge_index(grid: Grid) -> Verdict:
    if len(grid.top) > 5 or any(map(names.names_both_ends, grid.top)):
        return "no"
    rows = _rows(grid)
    if len(rows) not in (2, 3) or min(map(len, rows)) <= len(rows):
        return "no"
    are_whole = Column("", pa.concat_arrays(rows[:2])).is_whole
    if len({len(row) for row in rows}) > 1:
        return "perhaps" if are_whole and len(rows) == 2 and len(rows[0]) >= WIDE else "no"
    if len(rows[0]) < WIDE:  # or two edges with weights
        first, later = (pa.concat_arrays([row[part] for row in rows]) for part in (slice(2), slice(2, None)))
        has_loop = pc.any(pc.equal(rows[0], rows[1])).as_py()
        return (
            "perhaps" if are_whole and len(rows) == 2 and not has_loop and positions(later, first).max() >= 0 else "no"
        )
    if not are_whole and not (positions(rows[0], rows[1]) >= 0).any():
        return "no"
    return "yes" if len(rows) == 2 else "perhaps"


def read_edge_index(grid: Grid, header: bool | None, findings: Findings) -> Network:
    rows = _rows(grid, header)
    if len(rows) not in (2, 3) or len(rows[0]) != len(rows[1]):
        raise GsslError(f"{grid.name} is no edge index, which has a row of sources and an equally long row of targets.")
    findings.note("read", len(rows[0]), f"{grid.name} is an edge index: a row of sources above a row of targets.")
    findings.note("ignored", len(rows) - 2, f"The third row of {grid.name} is taken for weights, which are not used.")
    return Network.of_ends(grid.name, rows[0], rows[1], np.ones(len(rows[0]), int))


def _rows(grid: Grid, header: bool | None = None) -> list[pa.Array]:
    """Without titles, the numbers that pandas gives the columns, and the rows' own names."""
    rows = [grid.rows[place] for place in range(min(len(grid.rows), 6))]
    while len(rows) > 2 and len(rows[0]) < len(rows[-1]) - 1:
        del rows[0]
    if header or (header is None and len(rows) > 2 and rows[0].equals(counting(len(rows[0])))):
        return [row[len(row) > len(rows[0]) :] for row in rows[1:]]
    are_named = names.names_both_ends([row[0].as_py() for row in rows])
    return [row[are_named:] for row in rows]
