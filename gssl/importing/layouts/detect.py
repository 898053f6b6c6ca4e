"""This module guesses a file's layout, and reads any layout into an edge table."""

from gssl.errors import GsslError
from gssl.importing.layouts.adjacency_list import is_adjacency_list, read_adjacency_list
from gssl.importing.layouts.adjacency_matrix import is_adjacency_matrix, read_adjacency_matrix
from gssl.importing.layouts.edge_index import is_edge_index, read_edge_index
from gssl.importing.log import ImportLog
from gssl.importing.request import ImportRequest
from gssl.importing.tables.raw_cells import GraphTables, RawCells

# Each layout's description, test and reader, the most distinctive first.
LAYOUTS = {
    "matrix": ("an adjacency matrix", is_adjacency_matrix, read_adjacency_matrix),
    "edge-index": ("a row of sources above a row of targets", is_edge_index, read_edge_index),
    "adjacency-list": ("a node and its neighbours", is_adjacency_list, read_adjacency_list),
}


def read_layout(raw: RawCells, request: ImportRequest, log: ImportLog) -> GraphTables:
    """Returns the edges as a table. An edge table keeps its other columns, and any header is still its first row."""
    layout: str | None = request.layout
    if not layout:
        layout = "edges" if request.source or request.target else guess_layout(raw, log)
    if layout == "edges":
        return GraphTables(raw.table, None)
    meaning, _, read = LAYOUTS[layout]
    tables = read(raw, request.header, log)
    if not len(tables.edges):
        raise GsslError(f"{raw.name} has no edges if it holds {meaning}.")
    return tables._replace(raw=raw)


def guess_layout(raw: RawCells, log: ImportLog) -> str:
    """Returns the first of `LAYOUTS` that may fit the cells, or else "edges"."""
    if not raw.top:
        return "edges"
    for layout, (meaning, test, _) in LAYOUTS.items():
        match = test(raw)
        if match == "perhaps":
            log.ambiguous(
                f"{_subject(raw)} may hold an edge in each row, or {meaning}. Give --layout edges or --layout {layout}."
            )
        if match != "no":
            return layout
    return "edges"


def _subject(raw: RawCells) -> str:
    """Starts a sentence about the file, and points to its first short row if it has one."""
    rows = raw.rows
    short = rows.widths < rows.widths.max()
    if not short[1:].any():
        return raw.name
    number = rows.row[rows.starts[1 + short[1:].argmax()]]
    return f"{raw.name}, row {number} has fewer than the {rows.widths.max()} cells of the longest. The file"
