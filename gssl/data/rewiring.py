"""Rewiring gives a graph other edges: `cora:homophily=0.3,structure=1`, or the control `cora:edges=shuffled`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from gssl.data import catalogue
from gssl.data.graph import Graph, both_ways
from gssl.data.synthetic import EdgeOptions, sample_edges
from gssl.data.weights import weighted_both_ways
from gssl.errors import GsslError, choose
from gssl.settings import Value, describe, resolve, show, split_options

OPTIONS = describe(EdgeOptions)


def parse_name(name: str) -> tuple[str, EdgeOptions | None, bool]:
    """Parses a graph's name into the base graph's name, the options to rewire it with, and whether to shuffle it."""
    family, given = split_options(name)
    given = {key.lower(): value for key, value in given.items()}
    shuffle = "edges" in given
    if shuffle:
        choose("value of edges", given.pop("edges"), ["shuffled"])  # refuses any other value
    if catalogue.has_options(family) or not given:
        return with_options(family, [f"{key}={value}" for key, value in given.items()]), None, shuffle
    return family, EdgeOptions.model_validate(resolve(OPTIONS, given, f"option of {family}")), shuffle


def with_options(name: str, options: list[str]) -> str:
    """Returns a graph's name with options of the form `key=value` appended."""
    if not options:
        return name
    separator = "," if ":" in name else ":"
    return name + separator + ",".join(options)


def with_values(name: str, options: Mapping[str, Value]) -> str:
    """Returns a graph's name with these option values appended, which override any that it already has."""
    return with_options(name, [f"{key}={show(value)}" for key, value in options.items()])


def rewired_name(name: str, wiring: EdgeOptions) -> str:
    return with_options(name, catalogue.stated(OPTIONS, wiring.model_dump()))


def shuffled_name(name: str) -> str:
    return with_options(name, ["edges=shuffled"])


def rewired(graph: Graph, wiring: EdgeOptions) -> Graph:
    """Returns the graph with its edges between labelled nodes resampled, as many as there were. The others stay."""
    if graph.class_count < 2:
        raise GsslError(f"Rewiring needs nodes of at least two classes; {graph.name} has {graph.class_count}.")
    labelled = np.flatnonzero(graph.labels >= 0)
    edges = graph.undirected_edges
    stays = (graph.labels[edges] < 0).any(axis=0)
    count = int((~stays).sum())
    rng = np.random.default_rng(wiring.seed)
    drawn = sample_edges(graph.labels[labelled], count, wiring.homophily, wiring.structure, np.ones(len(labelled)), rng)
    name, new = rewired_name(graph.name, wiring), np.hstack([edges[:, stays], labelled[drawn]])
    if graph.weights is None:
        return replace(graph, name=name, edges=both_ways(new))
    old = sparse.triu(graph.weighted_adjacency).data
    # The new edges inherit the old ones' weights at random.
    new, weights = weighted_both_ways(new, np.append(old[stays], rng.permutation(old[~stays])[: drawn.shape[1]]))
    return replace(graph, name=name, edges=new, weights=weights)


def shuffled(graph: Graph) -> Graph:
    """Returns the graph with its nodes randomly permuted under the edges, which then say nothing about them."""
    if graph.collection:
        raise GsslError(f"{graph.name} is a collection of graphs, whose edges cannot be shuffled.")
    positions = np.random.default_rng(0).permutation(graph.node_count)
    return replace(graph, name=shuffled_name(graph.name), edges=positions[graph.edges])
