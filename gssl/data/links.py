"""Holding edges out for link prediction."""

from dataclasses import dataclass, replace

import numpy as np

from gssl.data.graph import Graph
from gssl.errors import GsslError

VALIDATION_SHARE, TEST_SHARE = 0.05, 0.1
FEWEST_EDGES = 20


@dataclass(frozen=True)
class Pairs:
    ends: np.ndarray  # (2, pairs)
    linked: np.ndarray  # (pairs,) 1 for an edge, 0 for a non-edge


@dataclass(frozen=True)
class LinkSplit:
    visible: Graph  # without labels, and without either direction of a held-out edge
    validation: Pairs
    test: Pairs


def split_links(graph: Graph, seed: int) -> LinkSplit:
    """85/5/10 over undirected edges, each held-out part with equally many non-edges of the whole graph."""
    rng, nodes = np.random.default_rng(seed), graph.node_count

    def keys(pairs: np.ndarray) -> np.ndarray:
        return pairs.min(axis=0) * nodes + pairs.max(axis=0)

    edges = keys(graph.undirected_edges)
    validating = round(VALIDATION_SHARE * len(edges))
    held = rng.permutation(edges)[: validating + round(TEST_SHARE * len(edges))]
    if 2 * len(held) > nodes * (nodes - 1) // 2 - len(edges):
        raise GsslError(f"{graph.name} is nearly complete: it has too few non-edges to test link prediction.")
    absent = np.zeros(0, np.int64)
    while len(absent) < len(held):
        drawn = rng.integers(nodes, size=(2, 2 * len(held)))
        absent = np.union1d(absent, np.setdiff1d(keys(drawn[:, drawn[0] != drawn[1]]), edges))
    absent = rng.permutation(absent)[: len(held)]
    validation, test = (
        Pairs(
            np.array(np.divmod(np.concatenate([held[part], absent[part]]), nodes)), np.repeat([1, 0], len(held[part]))
        )
        for part in (slice(validating), slice(validating, None))
    )
    visible = replace(graph.without_labels(), edges=graph.edges[:, ~np.isin(keys(graph.edges), held)])
    return LinkSplit(visible, validation, test)
