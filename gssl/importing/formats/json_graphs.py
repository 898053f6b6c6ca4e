"""JSON holds a graph as lists of nodes and edges: node-link, Cytoscape's elements, JSON Graph, or Neo4j's lines."""

import json
from typing import Any

from gssl.errors import GsslError
from gssl.importing.files import File
from gssl.importing.log import ImportLog
from gssl.importing.tables import column_names
from gssl.importing.tables.column_names import is_named
from gssl.importing.tables.raw_cells import GraphTables
from gssl.importing.tables.table import Table

WRAPPERS, NODES, EDGES = ("elements", "graph", "graphs"), ("nodes", "vertices"), ("links", "edges", "relationships")
# What Cytoscape adds to every node's data.
BOOKKEEPING = ("SUID", "selected", "shared_name")

Records = list[dict[str, Any]]


def parse_json(file: File) -> Any:
    """Returns a file's JSON value, or the list of them if it has one on each line."""
    text = file.text()
    if text.lstrip().partition("\n")[0].rstrip().endswith("}") and "\n{" in text.strip():
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    return json.loads(text)


def holds_json_graph(document: Any) -> bool:
    """Returns whether parsed JSON is a graph, unlike a feature file."""
    return _parts(document, {}) is not None


def read_json_graph(file: File, log: ImportLog) -> GraphTables:
    """Returns the tables of a graph in JSON."""
    rest: dict[str, Any] = {}
    parts = _parts(parse_json(file), rest)
    if parts is None:
        raise GsslError(f"{file.name} is no graph: it needs the lists 'nodes' and 'links' (or 'edges'), or 'elements'.")
    if not all(isinstance(part, list) and all(isinstance(item, dict) for item in part) for part in parts):
        raise GsslError(f"In {file.name}, the nodes and the links must each be a list of objects.")
    directed = bool(rest.pop("directed")) if "directed" in rest else None
    others = [key for key, value in rest.items() if value and isinstance(value, list | dict)]
    log.leave_out(file.name, "key", "about no node or edge", others)
    nodes, links = ([_with_data_first(item) for item in part] for part in parts)
    if any("SUID" in node.get("data", ()) for node in parts[0][:1] if isinstance(node.get("data"), dict)):
        log.leave_out(file.name, "key", "Cytoscape's own", [key for key in BOOKKEEPING if key in nodes[0]])
        nodes = [{key: value for key, value in node.items() if key not in BOOKKEEPING} for node in nodes]
    table = Table.of_records(f"{file.name} (nodes)", nodes) if nodes else None
    # Without ids, D3's links count the nodes from 0.
    if table is not None and not any(column.name.lower() in ("id", "key") for column in table.columns):
        table = Table.of_records(table.name, [{"index": place, **node} for place, node in enumerate(nodes)])
    return GraphTables(Table.of_records(f"{file.name} (edges)", links), table, directed, is_graph_format=True)


def _parts(document: Any, rest: dict[str, Any]) -> tuple[Any, Any] | None:
    """Returns the nodes and the edges, or None if it finds none. What stands beside them is put in `rest`."""
    if isinstance(document, list):
        if not all(isinstance(item, dict) for item in document):
            return None
        edges = [item for item in document if _is_edge(item)]
        if edges:
            return [item for item in document if not _is_edge(item)], edges
        return _parts(document[0], rest) if len(document) == 1 else None
    if not isinstance(document, dict):
        return None
    node_key, edge_key = (next((key for key in keys if key in document), "") for keys in (NODES, (*EDGES, "adjacency")))
    if node_key and edge_key:
        rest |= {key: value for key, value in document.items() if key not in (node_key, edge_key)}
        nodes, edges = document[node_key], document[edge_key]
        if isinstance(nodes, dict):
            nodes = [{"id": key, **node} for key, node in nodes.items()]
        if edge_key == "adjacency":  # NetworkX lists each node's neighbours
            pairs = ((node, dict(edge)) for node, row in zip(nodes, edges, strict=True) for edge in row)
            edges = [{"source": node["id"], "target": edge.pop("id"), **edge} for node, edge in pairs]
        return nodes, edges
    for wrapper in WRAPPERS:
        if found := _parts(document.get(wrapper), rest):
            rest |= {key: value for key, value in document.items() if key != wrapper}
            return found
    return None


def _is_edge(item: dict[str, Any]) -> bool:
    keys = item["data"] if isinstance(item.get("data"), dict) else item
    return all(any(is_named(key, end) for key in keys) for end in (column_names.SOURCE, column_names.TARGET))


def _with_data_first(item: dict[str, Any]) -> dict[str, Any]:
    """Returns an element's own data. Cytoscape keeps it under `data`, and beside that only how it is drawn."""
    data = item.get("data")
    if isinstance(data, dict) and ("id" in data or "source" in data) and "id" not in item:
        return data | {"style": {key: value for key, value in item.items() if key != "data"}}
    if item.get("type") in ("node", "relationship") and "properties" in item:  # Neo4j repeats each end's node
        ends = {end: item[end]["id"] for end in ("start", "end") if end in item}
        return {key: value for key, value in item.items() if key != "type"} | ends
    return item
