"""Tells an edge table from the other ways in which rows of cells list a graph's edges."""

from gssl.errors import GsslError
from gssl.importing.adjacency_list import is_adjacency_list, read_adjacency_list
from gssl.importing.adjacency_matrix import is_adjacency_matrix, read_adjacency_matrix
from gssl.importing.edge_index import is_edge_index, read_edge_index
from gssl.importing.findings import Findings
from gssl.importing.grid import Grid
from gssl.importing.network import Network
from gssl.importing.request import ImportRequest

# The most distinctive first.
LAYOUTS = {
    "matrix": ("an adjacency matrix", is_adjacency_matrix, read_adjacency_matrix),
    "edge-index": ("a row of sources above a row of targets", is_edge_index, read_edge_index),
    "adjacency-list": ("a node and its neighbours", is_adjacency_list, read_adjacency_list),
}


def read_layout(grid: Grid, request: ImportRequest, findings: Findings) -> Network:
    """The edges. Those of an edge table keep their other columns, and any header is still their first row."""
    layout = request.layout or ("edges" if request.source or request.target else guess_layout(grid, findings))
    if layout == "edges":
        return Network(grid.table, None)
    meaning, _, read = LAYOUTS[layout]
    network = read(grid, request.header, findings)
    if not len(network.edges):
        raise GsslError(f"{grid.name} has no edges if it holds {meaning}.")
    return network._replace(laid_out=grid)


def guess_layout(grid: Grid, findings: Findings) -> str:
    for layout, (meaning, test, _) in LAYOUTS.items() if grid.top else ():
        verdict = test(grid)
        if verdict == "perhaps":
            findings.doubt(
                f"{_subject(grid)} may hold an edge in each row, or {meaning}. "
                f"Give --layout edges or --layout {layout}."
            )
        if verdict != "no":
            return layout
    return "edges"


def _subject(grid: Grid) -> str:
    rows = grid.rows
    short = rows.widths < rows.widths.max()
    if not short[1:].any():
        return grid.name
    number = rows.row[rows.starts[1 + short[1:].argmax()]]
    return f"{grid.name}, row {number} has fewer than the {rows.widths.max()} cells of the longest. The file"
