"""This module reads GraphML and GEXF with NetworkX, after mending what other tools write and NetworkX refuses."""

import io
from copy import deepcopy
from typing import Any
from xml.etree.ElementTree import Element

from gssl.errors import GsslError
from gssl.importing.files import File
from gssl.importing.log import ImportLog

GRAPHML, GEXF = "{http://graphml.graphdrawing.org/xmlns}", "{http://www.gexf.net/1.2draft}"


def read_xml_graph(file: File, directed: bool | None, log: ImportLog) -> tuple[Any, bool]:
    """Returns the file's graph for NetworkX, and whether it is directed. `directed` is what the user asked for."""
    import networkx as nx
    from defusedxml import ElementTree, EntitiesForbidden

    try:
        root = ElementTree.fromstring(file.read())
    except EntitiesForbidden:
        raise GsslError(f"{file.name} declares XML entities, which can expand without bound. Remove them.") from None
    namespace, _, kind = root.tag.rpartition("}")
    if kind not in ("graphml", "gexf") or root.find("{*}graph") is None:
        raise GsslError(f"{file.name} holds no GraphML or GEXF graph, and no other XML is read.")
    standard = GEXF if kind == "gexf" else GRAPHML
    for element in root.iter():  # versions and tools spell the namespace in many ways, or leave it out
        own, _, tag = element.tag.rpartition("}")
        if own == namespace:
            element.tag = standard + tag
    graph, *others = root.findall("{*}graph")
    log.leave_out(file.name, "graph", "only the first is read", [], len(others))
    if kind == "gexf":
        _mend_gexf(graph, file.name, log)
        is_directed = _settle_direction(graph, "defaultedgetype", "type", directed, file.name, log)
    else:
        _declare_keys(root)
        if graph.find(".//{*}graph") is not None:
            _unnest(graph, file.name, log)
        is_directed = _settle_direction(graph, "edgedefault", "directed", directed, file.name, log)
    content = io.BytesIO(ElementTree.tostring(root))
    del root, graph
    return (nx.read_gexf if kind == "gexf" else nx.read_graphml)(content), is_directed


def note_mixed_directions(name: str, one_way: int, log: ImportLog) -> None:
    """Reports that a file with both kinds of edge is read as undirected."""
    text = f"{name} mixes these directed edges with undirected ones, so all are undirected. --directed keeps them."
    log.note("merged", one_way, text)


def _settle_direction(graph: Element, default: str, own: str, asked: bool | None, name: str, log: ImportLog) -> bool:
    """Gives all edges one kind, and returns whether they are directed. `default` and `own` name the attributes."""
    edges = graph.findall(".//{*}edge")
    both_ways = [edge for edge in edges if edge.attrib.pop(own, graph.get(default)) not in ("directed", "true", "1")]
    one_way = len(edges) - len(both_ways)
    graph.set(default, "directed" if one_way else "undirected")
    if one_way and asked:
        parent = graph.find("{*}edges") if own == "type" else graph
        for edge in map(deepcopy, both_ways):
            edge.attrib |= {"source": edge.attrib["target"], "target": edge.attrib["source"]}
            if parent is not None and edge.get("source") != edge.get("target"):
                parent.append(edge)
    elif both_ways:
        note_mixed_directions(name, one_way, log)
    return not both_ways


def _declare_keys(root: Element) -> None:
    """Declares each key that GraphML's data use, with a name, and as text unless it is boolean."""
    declared = {key.get("id") for key in root.findall("{*}key")}
    for name in dict.fromkeys(data.get("key", "") for data in root.findall(".//{*}data")):
        if name not in declared:
            root.insert(0, Element(f"{GRAPHML}key", id=name))
    for key in root.findall("{*}key"):
        key.attrib.setdefault("attr.name", key.get("id", ""))
        if key.get("attr.type") != "boolean":  # numbers are read from the text later, where NA may be one
            key.set("attr.type", "string")


def _mend_gexf(graph: Element, name: str, log: ImportLog) -> None:
    """Declares each attribute that GEXF's nodes and edges use, and takes values that change in time at their last."""
    graph.set("timeformat", "string")
    for kind in ("node", "edge"):
        lists = graph.findall(f"{{*}}attributes[@class='{kind}']")
        declared = [attribute for each in lists for attribute in each]
        for attribute in declared:
            attribute.attrib.setdefault("title", attribute.get("id", ""))
            if attribute.get("type") != "boolean":
                attribute.set("type", "string")
        changing = [a.get("title") for each in lists if each.attrib.pop("mode", "") == "dynamic" for a in each]
        log.note("merged", len(changing), f"Attributes in {name} that change in time have their last value.", changing)
        values = graph.findall(f".//{{*}}{kind}/{{*}}attvalues/{{*}}attvalue")
        used = dict.fromkeys(value.attrib.setdefault("for", value.get("id", "")) for value in values)
        known = {attribute.get("id") for attribute in declared}
        missing = Element(f"{GEXF}attributes", {"class": kind})
        for key in used:
            if key not in known:
                missing.append(Element(f"{GEXF}attribute", id=key, title=key, type="string"))
        if len(missing):
            graph.insert(0, missing)
    for node in graph.findall(".//{*}node"):  # NetworkX knows no colour in hexadecimal
        node[:] = [child for child in node if "hex" not in child.attrib]


def _unnest(outer: Element, name: str, log: ImportLog) -> None:
    """Moves the nodes and edges of GraphML's inner graphs into the outer one, which is all that NetworkX reads."""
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
