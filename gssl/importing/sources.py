"""Opens a request's files as tables with named columns, and tells dropped files apart."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from gssl.errors import GsslError, choose
from gssl.importing import names
from gssl.importing.arrays import holds_graph
from gssl.importing.binary import PARQUET, WORKBOOKS, read_parquet, read_sheets
from gssl.importing.column import counting, positions
from gssl.importing.delimited import Delimited
from gssl.importing.files import File, refusing
from gssl.importing.findings import Findings, quoted
from gssl.importing.graph_files import NETWORKS, is_node_link, read_network
from gssl.importing.grid import Grid, TableGrid
from gssl.importing.headers import TOP_ROWS, counted_nodes, trimmed, with_header
from gssl.importing.layouts import guess_layout, read_layout
from gssl.importing.network import Network
from gssl.importing.request import ImportRequest
from gssl.importing.table import Table

MATRICES = (".npy", ".npz")
EDGE_TITLE, NODE_TITLE, FEATURE_TITLE = "edge|link|cites|adj", "node|vert|label|target|content", "feat|attr"
LINQS = (".cites", ".content")


def open_network(request: ImportRequest, findings: Findings) -> Network:
    file = File(Path(request.file))
    if file.suffix in NETWORKS:
        if request.nodes:
            raise GsslError(f"{file.name} holds its own nodes, so it takes no node table.")
        return read_network(file, request.id, findings)
    nodes = None
    if file.suffix in WORKBOOKS:
        sheets = read_sheets(file)
        edges = sheets.pop(_sheet(file, sheets, request.sheet, EDGE_TITLE, "sheet", findings))
        beside = request.nodes_sheet is None and any(re.search(NODE_TITLE, title.lower()) for title in sheets)
        if not request.nodes and (beside or request.nodes_sheet):
            title = _sheet(file, sheets, request.nodes_sheet, NODE_TITLE, "nodes-sheet", findings)
            nodes = trimmed(replace(sheets.pop(title), name=f"{file.name} ({title})"), findings)
        findings.note("ignored", len(sheets), f"Other sheets of {file.name} are not used as its edges.", sheets)
        grid: Grid = TableGrid(trimmed(edges, findings))
    else:
        grid = open_grid(file, None, findings, separator=request.separator)
    if isinstance(grid, Delimited):
        grid.may_be_short = request.layout == "edges"
    network = read_layout(grid, request, findings)._replace(bipartite=isinstance(grid, Delimited) and grid.is_bipartite)
    ends = [column.text for column in network.edges.columns[:3]]
    node_file = File(Path(request.nodes)) if request.nodes else None
    if node_file:
        nodes = open_grid(node_file, pa.concat_arrays(ends), findings, request.nodes_sheet).table
    listed = [nodes.columns[0].text[1:]] if nodes else []
    edges = with_header(network.edges, _header(request.header, file), listed, findings, "header", ends=2)
    if request.header and (count := counted_nodes(network.edges)):
        edges = edges.renamed(["source", "target", *map(str, range(3, len(edges.columns) + 1))])
        network = network._replace(declared=_numbered(edges, count))
    if nodes:
        ends = [column.text for column in edges.columns[:3]]
        nodes = with_header(nodes, _header(request.nodes_header, node_file), ends, findings, "nodes-header")
    return network._replace(edges=edges, nodes=nodes)


def _numbered(edges: Table, count: int) -> pa.Array | None:
    """That many nodes, numbered from 1 or else from 0, if the ends are among them and are most of them."""
    ends = pa.concat_arrays([column.text for column in edges.columns[:2]]).unique()
    if 2 * len(ends) < count:
        return None
    return next((ids for start in (1, 0) if positions(ends, ids := counting(count, start)).min() >= 0), None)


def open_grid(
    file: File, nodes: pa.Array | None, findings: Findings, sheet: str | None = None, separator: str | None = None
) -> Grid:
    """Its header, if the format does not mark one, is still its first row. `nodes` are ids that it is about."""
    if file.suffix in (*NETWORKS, *MATRICES):
        raise GsslError(f"{file.name} is not a table. Tables are CSV, TSV, other text, .xlsx or Parquet.")
    if file.suffix in WORKBOOKS:
        sheets = read_sheets(file)
        return TableGrid(trimmed(sheets[_sheet(file, sheets, sheet, NODE_TITLE, "nodes-sheet", findings)], findings))
    if file.suffix in PARQUET:
        return TableGrid(trimmed(read_parquet(file), findings))
    return Delimited(file, separator, nodes, findings)


def open_rows_by_id(file: File, ids: pa.Array, decimal: str | None, findings: Findings) -> Table:
    """A table about known nodes. A first row that cannot be told from a header is about none of them."""
    return with_header(open_grid(file, ids, findings).table, None, [ids], findings).with_decimal(decimal, findings)


def _header(given: bool | None, file: File | None) -> bool | None:
    return False if given is None and file and file.suffix in LINQS else given


def _sheet(file: File, sheets: dict[str, Table], given: str | None, usual: str, option: str, findings: Findings) -> str:
    if given:
        return choose(f"sheet of {file.name}", given, sheets)
    likely = [title for title in sheets if re.search(usual, title.lower())] or list(sheets)
    likely = [title for title in likely if len(sheets[title].columns) > 1] or likely
    if len(likely) > 1:
        findings.doubt(f"The table in {file.name} may be the sheet {quoted(likely, ' or ')}. Choose with --{option}.")
    return likely[0]


def sort_files(paths: Iterable[str | Path]) -> ImportRequest:
    """Which of one to three files holds the edges, the nodes and the features."""
    files = [File(Path(path)) for path in paths]
    if not 1 <= len(files) <= 3:
        raise GsslError("Give one to three files: the edges or a whole graph, a node table, and features.")
    if len(files) == 1:
        return ImportRequest(file=str(files[0].path))
    whole = [file for file in files if _is_whole_graph(file)]
    features = [file for file in files if file.suffix in (".json", *MATRICES) and file not in whole]
    tables = [(file, open_grid(file, None, Findings(strict=False))) for file in files if file not in whole + features]
    if not whole and tables:
        tables.sort(key=lambda pair: _edge_signs(*pair))
        whole.append(tables.pop()[0])
        tables.sort(key=lambda pair: (bool(re.search(FEATURE_TITLE, pair[0].name.lower())), _width(pair[1])))
        nodes = str(tables.pop(0)[0].path) if tables else None
    else:
        nodes = None
    features += [file for file, _ in tables]
    if len(whole) != 1 or len(features) > 1:
        raise GsslError(
            f"{quoted(file.name for file in files)} are not one graph. "
            "Give one edge table or whole graph, with at most one node table and one feature file."
        )
    return ImportRequest(file=str(whole[0].path), nodes=nodes, features=str(features[0].path) if features else None)


def _is_whole_graph(file: File) -> bool:
    with refusing(file.name, file.suffix):
        if file.suffix == ".json":
            return is_node_link(json.loads(file.text()))
        if file.suffix == ".npz":
            return holds_graph(np.load(file.archive()))
    return file.suffix in NETWORKS


def _width(grid: Grid) -> int:
    return max(map(len, grid.top), default=0)


def _edge_signs(file: File, grid: Grid) -> tuple[int, ...]:
    """The strongest sign first. A node table lists each node once, and is seldom the longer one."""
    title, rows = file.name.lower(), grid.rows
    by_title = bool(re.search(EDGE_TITLE, title)) - bool(re.search(f"{NODE_TITLE}|{FEATURE_TITLE}", title))
    repeats = all(len(rows.cells.filter(rows.place == place).unique()) < len(rows) for place in (0, 1))
    is_laid_out = guess_layout(grid, Findings(strict=False)) != "edges"
    return any(map(names.names_both_ends, grid.top[:TOP_ROWS])), by_title, repeats or is_laid_out, len(rows)
