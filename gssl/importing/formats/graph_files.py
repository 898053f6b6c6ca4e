"""GraphML, GEXF, GML and node-link JSON are read into an edge table and a node table."""

import io
import json
import re
import warnings
from typing import Any

from gssl.errors import GsslError
from gssl.importing.files import File, reading_as
from gssl.importing.log import ImportLog
from gssl.importing.tables.column import cell_text
from gssl.importing.tables.raw_cells import GraphTables
from gssl.importing.tables.table import Table

GRAPH_FORMATS = {".graphml": "GraphML", ".xml": "GraphML", ".gexf": "GEXF", ".gml": "GML", ".json": "node-link JSON"}

# GML wants a point in every real number, so NetworkX reads 2e-04 as 2, followed by a key `e` with the value -4.
GML_EXPONENT = r'"[^"]*"|#.*|(?<![\w.])([0-9]+)([eE][-+]?[0-9]+)\b'


def read_graph_file(file: File, id: str | None, log: ImportLog) -> GraphTables:
    """Reads a file in one of the `GRAPH_FORMATS`. `id` names the node attribute to use as the id, if any."""
    with reading_as(file.name, GRAPH_FORMATS[file.suffix]), warnings.catch_warnings(action="ignore"):
        return _read_node_link(file) if file.suffix == ".json" else _tables_of_networkx(file, _parse(file, log), id)


def is_node_link(document: Any) -> bool:
    """Returns whether parsed JSON is a node-link graph, unlike a feature file."""
    return isinstance(document, dict) and "nodes" in document and ("links" in document or "edges" in document)


def _read_node_link(file: File) -> GraphTables:
    document = json.loads(file.text())
    if not is_node_link(document):
        raise GsslError(f"{file.name} is not a node-link graph: it needs the lists 'nodes' and 'links' (or 'edges').")
    nodes, links = document["nodes"], document.get("links", document.get("edges"))
    if not all(isinstance(part, list) and all(isinstance(item, dict) for item in part) for part in (nodes, links)):
        raise GsslError(f"In {file.name}, the nodes and the links must each be a list of objects.")
    table = Table.of_records(f"{file.name} (nodes)", nodes)
    if not any(column.name.lower() == "id" for column in table.columns):  # D3's links then count the nodes from 0
        table = Table.of_records(table.name, [{"index": place, **node} for place, node in enumerate(nodes)])
    directed = bool(document["directed"]) if "directed" in document else None
    return GraphTables(Table.of_records(f"{file.name} (edges)", links), table, directed, is_graph_format=True)


def _parse(file: File, log: ImportLog) -> Any:
    """Parses GML, GEXF or GraphML into a NetworkX graph."""
    import networkx as nx
    from defusedxml import ElementTree, EntitiesForbidden

    if file.suffix == ".gml":
        text = re.sub(GML_EXPONENT, lambda found: f"{found[1]}.0{found[2]}" if found[1] else found[0], file.text())
        # NetworkX refuses a repeated edge unless the file says that it may have them.
        return nx.parse_gml(re.sub(r"(?m)^([^\"#\n]*?\bgraph\s*\[)", r"\1 multigraph 1 ", text, count=1), None)
    content = file.read()
    try:  # entities are declared before the first element
        next(ElementTree.iterparse(io.BytesIO(content), events=("start",)))
    except EntitiesForbidden:
        raise GsslError(f"{file.name} declares XML entities, which can expand without bound. Remove them.") from None
    if file.suffix == ".gexf":
        return nx.read_gexf(io.BytesIO(content))
    root = ElementTree.fromstring(content)
    if len(root.findall(".//{*}graph")) > 1:
        _unnest(root, file.name, log)
        content = ElementTree.tostring(root)
    del root
    return nx.read_graphml(io.BytesIO(content))


def _unnest(root: Any, name: str, log: ImportLog) -> None:
    """Moves the nodes and edges of GraphML's inner graphs into the outer one, which is all that NetworkX reads."""
    outer, *others = root.findall("{*}graph")
    log.note("ignored", len(others), f"Only the first of the graphs in {name} is read.")
    nodes = outer.findall(".//{*}node")
    edges = outer.findall(".//{*}edge") + outer.findall(".//{*}hyperedge")
    linked = {edge.get(end) for edge in edges for end in ("source", "target")}
    groups = [node for node in nodes if node.find("{*}graph") is not None]
    edgeless_groups = {node.get("id"): None for node in groups if node.get("id") not in linked}
    for element in nodes + edges:
        element.attrib.pop("yfiles.foldertype", None)
        element[:] = [child for child in element if child not in element.findall("{*}graph")]
    outer[:] = [node for node in nodes if node.get("id") not in edgeless_groups] + edges
    kept = [node.get("id") for node in groups if node.get("id") in linked]
    log.note(
        "merged",
        len(edgeless_groups),
        f"Groups in {name} are no nodes; their members are in the graph.",
        edgeless_groups,
    )
    log.note("merged", len(kept), f"Groups in {name} that have edges are kept as nodes, as their members are.", kept)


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
    links = [
        {"source": name_of[a], "target": name_of[b]} | {k: data[k] for k in data if k not in ("id", "source", "target")}
        for a, b, data in graph.edges(data=True)
    ]
    edges = Table.of_records(f"{file.name} (edges)", links)
    return GraphTables(edges, nodes, directed=graph.is_directed(), id=key.name, is_graph_format=True)
