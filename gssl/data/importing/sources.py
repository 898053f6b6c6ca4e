"""Opens a request's files as tables with named columns, and tells dropped files apart."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from gssl.data.importing import names
from gssl.data.importing.binary import PARQUET, WORKBOOKS, read_parquet, read_sheets
from gssl.data.importing.column import names_of
from gssl.data.importing.delimited import read_delimited
from gssl.data.importing.files import File, refusing
from gssl.data.importing.findings import Findings, quoted
from gssl.data.importing.headers import trimmed, with_header
from gssl.data.importing.networks import NETWORKS, Network, is_node_link, read_network
from gssl.data.importing.request import ImportRequest
from gssl.data.importing.table import Table
from gssl.errors import GsslError, choose

MATRICES = (".npy", ".npz")
EDGE_TITLE, NODE_TITLE, FEATURE_TITLE = "edge|link|cites", "node|vert|label|target|content", "feat|attr"
LINQS = (".cites", ".content")


def open_network(request: ImportRequest, findings: Findings) -> Network:
    file = File(Path(request.file))
    if file.suffix in NETWORKS:
        if request.nodes:
            raise GsslError(f"{file.name} holds its own nodes, so it takes no node table.")
        return read_network(file, request.id)
    nodes = None
    if file.suffix in WORKBOOKS:
        sheets = read_sheets(file)
        edges = sheets.pop(_sheet(file, sheets, request.sheet, EDGE_TITLE, "sheet", findings))
        beside = request.nodes_sheet is None and any(re.search(NODE_TITLE, title.lower()) for title in sheets)
        if not request.nodes and (beside or request.nodes_sheet):
            title = _sheet(file, sheets, request.nodes_sheet, NODE_TITLE, "nodes-sheet", findings)
            nodes = trimmed(replace(sheets.pop(title), name=f"{file.name} ({title})"), findings)
        findings.note("ignored", len(sheets), f"Other sheets of {file.name} are not used as its edges.", sheets)
        edges = trimmed(edges, findings)
    else:
        edges = open_table(file, findings, separator=request.separator)
    node_file = File(Path(request.nodes)) if request.nodes else None
    if node_file:
        nodes = open_table(node_file, findings, request.nodes_sheet)
    listed = [nodes.columns[0].text[1:]] if nodes else []
    edges = with_header(edges, _header(request.header, file), listed, findings, "header", ends=2)
    if nodes:
        ends = [column.text for column in edges.columns[:3]]
        nodes = with_header(nodes, _header(request.nodes_header, node_file), ends, findings, "nodes-header")
    return Network(edges, nodes)


def open_table(file: File, findings: Findings, sheet: str | None = None, separator: str | None = None) -> Table:
    """Its header, if the format does not mark one, is still its first row."""
    if file.suffix in (*NETWORKS, *MATRICES):
        raise GsslError(f"{file.name} is not a table. Tables are CSV, TSV, other text, .xlsx or Parquet.")
    if file.suffix in WORKBOOKS:
        sheets = read_sheets(file)
        return trimmed(sheets[_sheet(file, sheets, sheet, NODE_TITLE, "nodes-sheet", findings)], findings)
    table = read_parquet(file) if file.suffix in PARQUET else read_delimited(file, separator, findings)
    return trimmed(table, findings)


def open_rows_by_id(file: File, ids: pa.Array, decimal: str | None, findings: Findings) -> Table:
    """A table about known nodes. A first row that cannot be told from a header is about none of them."""
    return with_header(open_table(file, findings), None, [ids], findings).with_decimal(decimal, findings)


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
    tables = [(file, open_table(file, Findings(strict=False))) for file in files if file not in whole + features]
    if not whole and tables:
        tables.sort(key=lambda pair: _edge_signs(*pair))
        whole.append(tables.pop()[0])
        tables.sort(key=lambda pair: (bool(re.search(FEATURE_TITLE, pair[0].name.lower())), len(pair[1].columns)))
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
            return not {"edges", "adj_data"}.isdisjoint(np.load(file.archive()))
    return file.suffix in NETWORKS


def _edge_signs(file: File, table: Table) -> tuple[int, ...]:
    """The strongest sign first. A node table lists each node once, and is seldom the longer one."""
    header = list(names_of(table.columns)) if table.named else table.row(0)
    title = file.name.lower()
    by_title = bool(re.search(EDGE_TITLE, title)) - bool(re.search(f"{NODE_TITLE}|{FEATURE_TITLE}", title))
    repeats = all(column.distinct < len(table) for column in table.columns[:2])
    return names.names_both_ends(header), by_title, repeats, len(table)
