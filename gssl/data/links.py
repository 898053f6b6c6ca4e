"""This module holds edges out for link prediction."""

from dataclasses import dataclass

import numpy as np

from gssl.data.graph import Graph
from gssl.errors import GsslError

VALIDATION_SHARE, TEST_SHARE = 0.05, 0.1
FEWEST_EDGES = 20


@dataclass(frozen=True)
class Pairs:
    """These node pairs are scored in link prediction: held-out edges, and as many non-edges."""

    ends: np.ndarray  # (2, pairs)
    linked: np.ndarray  # (pairs,) 1 for an edge, 0 for a non-edge


@dataclass(frozen=True)
class LinkSplit:
    """A link split has the graph to train on, and the pairs for validation and for testing."""

    visible: Graph  # without labels, and without either direction of a held-out edge
    validation: Pairs
    test: Pairs


def split_links(graph: Graph, seed: int) -> LinkSplit:
    """Splits the undirected edges 85/5/10, and gives each held-out part as many non-edges of the whole graph."""
    rng = np.random.default_rng(seed)
    nodes = graph.node_count

    def keys(pairs: np.ndarray) -> np.ndarray:
        """Numbers each unordered pair of nodes."""
        return pairs.min(axis=0) * nodes + pairs.max(axis=0)

    edges = keys(graph.undirected_edges)
    validation_count = round(VALIDATION_SHARE * len(edges))
    held_out = rng.permutation(edges)[: validation_count + round(TEST_SHARE * len(edges))]
    if 2 * len(held_out) > nodes * (nodes - 1) // 2 - len(edges):
        raise GsslError(f"{graph.name} is nearly complete: it has too few non-edges to test link prediction.")

    non_edges = np.zeros(0, np.int64)
    while len(non_edges) < len(held_out):
        drawn = rng.integers(nodes, size=(2, 2 * len(held_out)))
        non_edges = np.union1d(non_edges, np.setdiff1d(keys(drawn[:, drawn[0] != drawn[1]]), edges))
    non_edges = rng.permutation(non_edges)[: len(held_out)]

    def pairs(part: slice) -> Pairs:
        ends = np.divmod(np.concatenate([held_out[part], non_edges[part]]), nodes)
        return Pairs(np.array(ends), linked=np.repeat([1, 0], len(held_out[part])))

    visible = graph.without_labels().edge_subgraph(~np.isin(keys(graph.edges), held_out))
    return LinkSplit(visible, validation=pairs(slice(validation_count)), test=pairs(slice(validation_count, None)))
