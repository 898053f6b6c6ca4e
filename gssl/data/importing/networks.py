"""GraphML, GEXF, GML and node-link JSON as an edge table and a node table."""

import io
import json
import re
import warnings
from typing import Any, NamedTuple

from gssl.data.importing.column import cell_text
from gssl.data.importing.files import File, refusing
from gssl.data.importing.table import Table
from gssl.errors import GsslError

NETWORKS = {".graphml": "GraphML", ".xml": "GraphML", ".gexf": "GEXF", ".gml": "GML", ".json": "node-link JSON"}


class Network(NamedTuple):
    edges: Table
    nodes: Table | None
    directed: bool | None = None  # where the format says
    id: str | None = None  # the node table's column that the edges refer to, where the format settles it


def read_network(file: File, id: str | None) -> Network:
    with refusing(file.name, NETWORKS[file.suffix]), warnings.catch_warnings(action="ignore"):
        return _node_link(file) if file.suffix == ".json" else _tables(file, _parsed(file), id)


def is_node_link(document: Any) -> bool:
    return isinstance(document, dict) and "nodes" in document and ("links" in document or "edges" in document)


def _node_link(file: File) -> Network:
    document = json.loads(file.text())
    if not is_node_link(document):
        raise GsslError(f"{file.name} is not a node-link graph: it needs the lists 'nodes' and 'links' (or 'edges').")
    nodes, links = document["nodes"], document.get("links", document.get("edges"))
    if not all(isinstance(part, list) and all(isinstance(item, dict) for item in part) for part in (nodes, links)):
        raise GsslError(f"In {file.name}, the nodes and the links must each be a list of objects.")
    if not any(key.lower() == "id" for node in nodes for key in node):  # D3's links then count the nodes from 0
        nodes = [{"index": place, **node} for place, node in enumerate(nodes)]
    edges = Table.of_records(f"{file.name} (edges)", links)
    return Network(
        edges,
        Table.of_records(f"{file.name} (nodes)", nodes),
        bool(document["directed"]) if "directed" in document else None,
    )


def _parsed(file: File) -> Any:
    import networkx as nx
    from defusedxml import ElementTree, EntitiesForbidden

    if file.suffix == ".gml":  # NetworkX refuses a repeated edge unless the file says that it may have them
        return nx.parse_gml(re.sub(r"(?m)^([^\"#\n]*?\bgraph\s*\[)", r"\1 multigraph 1 ", file.text(), count=1), None)
    content = file.read()
    try:  # entities are declared before the first element
        next(ElementTree.iterparse(io.BytesIO(content), events=("start",)))
    except EntitiesForbidden:
        raise GsslError(f"{file.name} declares XML entities, which can expand without bound. Remove them.") from None
    return (nx.read_gexf if file.suffix == ".gexf" else nx.read_graphml)(io.BytesIO(content))


def _tables(file: File, graph: Any, id: str | None) -> Network:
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
    return Network(Table.of_records(f"{file.name} (edges)", links), nodes, graph.is_directed(), key.name)
