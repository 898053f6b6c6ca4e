"""Any graph with other edges: `cora:homophily=0.3,structure=1`, or the control `cora:edges=shuffled`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gssl.data import catalogue
from gssl.data.graph import Graph, both_ways
from gssl.data.synthetic import Wiring, dial_edges
from gssl.errors import GsslError, choose
from gssl.settings import Value, describe, resolve, show, split_options

OPTIONS = describe(Wiring)


def split_name(name: str) -> tuple[str, Wiring | None, bool]:
    """The graph to start from, how it is rewired, and whether its edges are then shuffled."""
    family, given = split_options(name)
    given = {key.lower(): value for key, value in given.items()}
    shuffle = "edges" in given and bool(choose("value of edges", given.pop("edges"), ["shuffled"]))
    if catalogue.has_options(family) or not given:
        return with_options(family, [f"{key}={value}" for key, value in given.items()]), None, shuffle
    return family, Wiring.model_validate(resolve(OPTIONS, given, f"option of {family}")), shuffle


def with_options(name: str, options: list[str]) -> str:
    return f"{name}{',' if ':' in name else ':'}{','.join(options)}" if options else name


def dialled(name: str, options: Mapping[str, Value]) -> str:
    """Later options replace those in the name."""
    return with_options(name, [f"{key}={show(value)}" for key, value in options.items()])


def rewired_name(name: str, wiring: Wiring) -> str:
    return with_options(name, catalogue.stated(OPTIONS, wiring.model_dump()))


def shuffled_name(name: str) -> str:
    return with_options(name, ["edges=shuffled"])


def rewired(graph: Graph, wiring: Wiring) -> Graph:
    """The edges between labelled nodes are drawn anew, as many as there were. Edges to unlabelled nodes stay."""
    if graph.class_count < 2:
        raise GsslError(f"Rewiring needs nodes of at least two classes; {graph.name} has {graph.class_count}.")
    labelled, edges = np.flatnonzero(graph.labels >= 0), graph.undirected_edges
    kept = edges[:, (graph.labels[edges] < 0).any(axis=0)]
    count, rng = edges.shape[1] - kept.shape[1], np.random.default_rng(wiring.seed)
    drawn = dial_edges(graph.labels[labelled], count, wiring.homophily, wiring.structure, np.ones(len(labelled)), rng)
    return replace(graph, name=rewired_name(graph.name, wiring), edges=both_ways(np.hstack([kept, labelled[drawn]])))


def shuffled(graph: Graph) -> Graph:
    """The same network with the nodes dealt to random places in it, so that edges say nothing about them."""
    if graph.collection:
        raise GsslError(f"{graph.name} is a collection of graphs, whose edges cannot be shuffled.")
    places = np.random.default_rng(0).permutation(graph.node_count)
    return replace(graph, name=shuffled_name(graph.name), edges=places[graph.edges])
