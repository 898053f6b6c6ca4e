"""This module opens a request's files, in whatever format, as tables with named columns."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from gssl.errors import GsslError, choose
from gssl.importing.columns.node_ids import usual_id_columns
from gssl.importing.files import File
from gssl.importing.formats.excel_parquet import PARQUET, WORKBOOKS, read_parquet, read_sheets
from gssl.importing.formats.graph_files import GRAPH_FORMATS, read_graph_file
from gssl.importing.formats.matrices import MATRICES, tables_of_matrix
from gssl.importing.formats.text import TextCells
from gssl.importing.layouts.detect import read_layout
from gssl.importing.layouts.one_table import split_off_nodes
from gssl.importing.log import ImportLog, quoted
from gssl.importing.request import ImportRequest
from gssl.importing.tables.column import index_in, numbered_ids
from gssl.importing.tables.headers import counted_nodes, trimmed, with_header, without_total_row
from gssl.importing.tables.raw_cells import GraphTables, RawCells, TableCells
from gssl.importing.tables.table import Table

# Parts of the names of files and sheets.
EDGE_TITLE = "edge|link|cites|adj"
NODE_TITLE = "node|vert|label|target|content"
FEATURE_TITLE = "feat|attr"
LINQS = (".cites", ".content")  # these never have a header


def open_tables(request: ImportRequest, log: ImportLog) -> GraphTables:
    """Returns the request's edge table and any node table, with their headers settled."""
    file = File(Path(request.file))
    if file.suffix in GRAPH_FORMATS:
        tables = read_graph_file(file, request, log)
        if not request.nodes:
            return tables
        # Such as Pajek's, a list of bare ids leaves room for a node table.
        if tables.nodes and len(tables.nodes.columns) > 1:
            raise GsslError(f"{file.name} holds its own nodes, so it takes no node table.")
        declared = tables.nodes.columns[0].text if tables.nodes else None
        tables, nodes = tables._replace(declared=declared, id=None), None
    elif file.suffix in MATRICES:
        tables, nodes = tables_of_matrix(file, _first_number(file, request), log), None
    else:
        tables, nodes = _open_edge_table(file, request, log)
    ends = [column.text for column in tables.edges.columns[:3]]
    node_file = File(Path(request.nodes)) if request.nodes else None
    if node_file:
        nodes = open_cells(node_file, pa.concat_arrays(ends), log, request.nodes_sheet).table
    listed = [nodes.columns[0].text[1:]] if nodes else []
    edges = with_header(tables.edges, _has_header(request.header, file), listed, log, "header", id_columns=2)
    edges = without_total_row(edges, log)
    if request.header and (count := counted_nodes(tables.edges)):
        edges = edges.renamed(["source", "target", *map(str, range(3, len(edges.columns) + 1))])
        tables = tables._replace(declared=_numbered_nodes(edges, count))
    if nodes:
        ends = [column.text for column in edges.columns[:3]]
        nodes = with_header(nodes, _has_header(request.nodes_header, node_file), ends, log, "nodes-header")
    else:
        edges, nodes = split_off_nodes(edges, request, log)
    return tables._replace(edges=edges, nodes=nodes)


def _open_edge_table(file: File, request: ImportRequest, log: ImportLog) -> tuple[GraphTables, Table | None]:
    """Returns the edges of a text, Excel or Parquet file in whatever layout, and any sheet of nodes beside them."""
    nodes = None
    if file.suffix in WORKBOOKS:
        raw, nodes = _open_workbook(file, request, log)
    else:
        raw = open_cells(file, None, log, separator=request.separator)
    if not isinstance(raw, TextCells):
        return read_layout(raw, request, log), nodes
    raw.may_be_short = request.layout == "edges"
    if not request.layout and raw.is_edge_list:
        request = request.model_copy(update={"layout": "edges"})
    elif not request.layout and file.suffix == ".adjlist":
        request = request.model_copy(update={"layout": "adjacency-list", "header": bool(request.header)})
    return read_layout(raw, request, log)._replace(bipartite=raw.is_bipartite), nodes


def _first_number(file: File, request: ImportRequest) -> int:
    """Returns the number of a matrix's first node. Matrix Market counts from 1, unless a table beside it does not."""
    if file.suffix != ".mtx":
        return 0
    for other in (File(Path(path)) for path in (request.nodes, request.features) if path):
        if other.suffix not in (*MATRICES, *GRAPH_FORMATS):
            log = ImportLog(strict=False)
            table = with_header(open_cells(other, numbered_ids(10), log).table, None, [numbered_ids(10)], log)
            if any(column.text.sort().equals(numbered_ids(len(table)).sort()) for column in usual_id_columns(table)):
                return 0
    return 1


def _open_workbook(file: File, request: ImportRequest, log: ImportLog) -> tuple[RawCells, Table | None]:
    """Returns a workbook's sheet of edges, and its sheet of nodes if it has one and no other file does."""
    sheets = read_sheets(file)
    edges = sheets.pop(_choose_sheet(file, sheets, request.sheet, EDGE_TITLE, "sheet", log))
    has_node_sheet = request.nodes_sheet is None and any(re.search(NODE_TITLE, title.lower()) for title in sheets)
    nodes = None
    if not request.nodes and (has_node_sheet or request.nodes_sheet):
        title = _choose_sheet(file, sheets, request.nodes_sheet, NODE_TITLE, "nodes-sheet", log)
        nodes = trimmed(replace(sheets.pop(title), name=f"{file.name} ({title})"), log)
    is_read_again = request.nodes == request.file
    log.leave_out(file.name, "sheet", "neither the edges nor the nodes", () if is_read_again else sheets)
    return TableCells(trimmed(edges, log)), nodes


def _numbered_nodes(edges: Table, count: int) -> pa.Array | None:
    """Returns `count` ids numbered from 1 or else from 0, if the endpoints are among them and are most of them."""
    ends = pa.concat_arrays([column.text for column in edges.columns[:2]]).unique()
    if 2 * len(ends) < count:
        return None
    for start in (1, 0):
        ids = numbered_ids(count, start)
        if index_in(ends, ids).min() >= 0:
            return ids
    return None


def open_cells(
    file: File, nodes: pa.Array | None, log: ImportLog, sheet: str | None = None, separator: str | None = None
) -> RawCells:
    """Returns the raw cells of a text, Excel or Parquet file. `nodes` are ids that it is expected to hold."""
    if file.suffix in (*GRAPH_FORMATS, *MATRICES):
        raise GsslError(f"{file.name} is not a table. Tables are CSV, TSV, other text, .xlsx or Parquet.")
    if file.suffix in WORKBOOKS:
        sheets = read_sheets(file)
        table = sheets.pop(_choose_sheet(file, sheets, sheet, NODE_TITLE, "nodes-sheet", log))
        others = [title for title in sheets if not re.search(EDGE_TITLE, title.lower())]
        log.leave_out(file.name, "sheet", "neither the edges nor the nodes", others)
        return TableCells(trimmed(table, log))
    if file.suffix in PARQUET:
        return TableCells(trimmed(read_parquet(file), log))
    return TextCells(file, separator, nodes, log)


def open_rows_by_id(file: File, ids: pa.Array, decimal: str | None, log: ImportLog) -> Table:
    """Opens a table about the nodes `ids`. A first row that is about none of them may pass for a header."""
    return with_header(open_cells(file, ids, log).table, None, [ids], log).with_decimal(decimal, log)


def _has_header(given: bool | None, file: File | None) -> bool | None:
    return False if given is None and file and file.suffix in LINQS else given


def _choose_sheet(
    file: File, sheets: dict[str, Table], given: str | None, usual: str, option: str, log: ImportLog
) -> str:
    """Returns the title of the sheet that was given, or else of the one that matches the pattern `usual`."""
    if given:
        return choose(f"sheet of {file.name}", given, sheets)
    likely = [title for title in sheets if re.search(usual, title.lower())] or list(sheets)
    likely = [title for title in likely if len(sheets[title].columns) > 1] or likely
    if len(likely) > 1:
        log.ambiguous(f"The table in {file.name} may be the sheet {quoted(likely, ' or ')}. Choose with --{option}.")
    return likely[0]
