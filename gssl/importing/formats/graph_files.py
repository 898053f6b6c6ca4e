"""The formats that hold a whole graph with its attributes are read into an edge table and a node table."""

import re
import warnings
from typing import Any

from gssl.errors import GsslError
from gssl.importing.files import File, reading_as
from gssl.importing.formats.json_graphs import read_json_graph
from gssl.importing.formats.pajek import read_pajek
from gssl.importing.formats.xml_graphs import read_xml_graph
from gssl.importing.log import ImportLog
from gssl.importing.request import ImportRequest
from gssl.importing.tables.column import cell_text
from gssl.importing.tables.raw_cells import GraphTables
from gssl.importing.tables.table import Table

GRAPH_FORMATS = {
    ".xml": "GraphML or GEXF",
    ".gml": "GML",
    ".json": "JSON",
    ".paj": "Pajek",
    ".multiline": "a multiline adjacency list",
}

# GML wants a point in every real number, so NetworkX reads 2e-04 as 2, followed by a key `e` with the value -4.
GML_EXPONENT = r'"[^"]*"|#.*|(?<![\w.])([0-9]+)([eE][-+]?[0-9]+)\b'
# What NetworkX keeps about a graph that is no data.
SETTINGS = ("node_default", "edge_default", "mode", "name", "id", "label")


def read_graph_file(file: File, request: ImportRequest, log: ImportLog) -> GraphTables:
    """Reads a file in one of the `GRAPH_FORMATS`."""
    with reading_as(file.name, GRAPH_FORMATS[file.suffix]), warnings.catch_warnings(action="ignore"):
        if file.suffix == ".json":
            return read_json_graph(file, log)
        if file.suffix == ".paj":
            return read_pajek(file, request.directed, log)
        graph, directed = read_xml_graph(file, request.directed, log) if file.suffix == ".xml" else _parse_text(file)
        log.leave_out(file.name, "key", "about no node or edge", [key for key in graph.graph if key not in SETTINGS])
        return _tables_of_networkx(file, graph, request.id)._replace(directed=directed)


def _parse_text(file: File) -> tuple[Any, bool | None]:
    """Parses GML or a multiline adjacency list into a NetworkX graph, and says whether it is directed."""
    import networkx as nx

    if file.suffix == ".multiline":
        return nx.parse_multiline_adjlist(iter(file.text().strip().split("\n")), create_using=nx.MultiDiGraph), None
    text = re.sub(GML_EXPONENT, lambda found: f"{found[1]}.0{found[2]}" if found[1] else found[0], file.text())
    # NetworkX refuses a repeated edge unless the file says that it may have them.
    graph = nx.parse_gml(re.sub(r"(?m)^([^\"#\n]*?\bgraph\s*\[)", r"\1 multigraph 1 ", text, count=1), None)
    return graph, graph.is_directed()


def _tables_of_networkx(file: File, graph: Any, id: str | None) -> GraphTables:
    defaults = graph.graph.get("node_default", {})
    records = [
        {"id": node} | {"id attribute" if key == "id" else key: value for key, value in (defaults | data).items()}
        for node, data in graph.nodes(data=True)
    ]
    if not records:
        raise GsslError(f"{file.name} has no nodes.")
    nodes = Table.of_records(f"{file.name} (nodes)", records)
    # GML's ids are bare numbers, and writers put a node's own name in its label.
    titles = {cell_text(record.get("label")) for record in records} - {""}
    key = nodes.column(id or ("label" if file.suffix == ".gml" and len(titles) == len(records) else "id"))
    name_of = dict(zip(graph, nodes.ids(key).to_pylist(), strict=True))
    if len(set(name_of.values())) < len(records):
        raise GsslError(f"Several nodes of {file.name} have the same {key.name!r}, so it cannot be their id.")
    usual = graph.graph.get("edge_default", {})
    links = [
        {"source": name_of[a], "target": name_of[b]}
        | {key: value for key, value in (usual | data).items() if key not in ("id", "source", "target")}
        for a, b, data in graph.edges(data=True)
    ]
    edges = Table.of_records(f"{file.name} (edges)", links)
    return GraphTables(edges, nodes, id=key.name, is_graph_format=True)
