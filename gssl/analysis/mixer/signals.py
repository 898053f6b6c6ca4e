"""A signal is a label-free matrix with a row for each node. Signals are computed once for a graph."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gssl.analysis.projection import principal_components
from gssl.analysis.spectrum import normalised_adjacency
from gssl.data.graph import Graph, simple_adjacency
from gssl.data.matrices import column_moments, dense, inverse, rows_summing_to_one, unit_rows
from gssl.store.files import Matrix

Signals = Mapping[str, Matrix]
Weights = Mapping[str, float]


class About(NamedTuple):
    title: str
    description: str


SIGNALS = {
    "own": About("Own features", "The node's own features, without the graph."),
    "one-step": About("Neighbours", "The mean of its neighbours' features."),
    "two-steps": About("Two steps out", "The mean over its neighbours' neighbours."),
    "smooth": About("Smoothed", "Its features, blended with those up to eight steps away."),
    "links": About("Links", "Which nodes it is linked to, whatever their features."),
    "out-neighbours": About("Out-neighbours", "The mean features of the nodes that it points to."),
    "out-links": About("Out-links", "Which nodes it points to."),
    "interactions": About("Interactions", "Non-linear combinations of its features, its neighbours' and its degree."),
    "embedding": About("Embedding", "A trained run's embedding."),
}
DEFAULT_MIX = {"own": 1.0, "smooth": 1.0, "one-step": 0.5}


def _reduced(x: Matrix, width: int) -> np.ndarray:
    return principal_components(x, width)[0] if min(x.shape) > width else dense(x)


def _scaled(x: np.ndarray) -> np.ndarray:
    mean, variance = column_moments(x)
    return ((x - mean) / np.sqrt(max(variance.sum(), 1e-12))).astype(np.float32)


def _standardised(x: np.ndarray) -> np.ndarray:
    return (x - x.mean(axis=0)) * inverse(x.std(axis=0))


def signals_of(graph: Graph, embedding: Matrix | None = None) -> dict[str, Matrix]:
    """Returns the signals that a graph has, in the order of `SIGNALS`. A run's `embedding` joins as one more."""
    wide = graph.inputs.shape[1] > 50
    unit = unit_rows if wide else (lambda x: x)
    own = unit(_reduced(unit(graph.inputs), 384)) if wide else _standardised(dense(graph.inputs))
    mean, smoothing = rows_summing_to_one(graph.adjacency), normalised_adjacency(graph.adjacency)
    step, smooth = own, np.zeros_like(own)
    for _ in range(8):
        smooth += (step := smoothing @ step)
    found = {
        "own": own,
        "one-step": unit(_reduced(mean @ own, 256)),
        "two-steps": unit(_reduced(mean @ (mean @ own), 128)),
        "smooth": unit(_reduced(smooth, 64)),
        "links": unit_rows(_reduced(unit_rows(graph.adjacency), 256)),
    }
    directed: sparse.csr_array = simple_adjacency(graph.edges, graph.node_count)
    if directed.nnz < graph.adjacency.nnz:
        found["out-neighbours"] = unit(_reduced(rows_summing_to_one(directed) @ own, 256))
        found["out-links"] = unit_rows(_reduced(unit_rows(directed), 256))
    degree = np.log1p(graph.degrees)
    parts = [found[name][:, :16] for name in ("own", "one-step", "two-steps")]
    base = _standardised(np.column_stack([*parts, degree, mean @ degree]))
    rng = np.random.default_rng(0)
    layer = rng.normal(0, base.shape[1] ** -0.5, (base.shape[1], 256))
    found["interactions"] = np.maximum(base @ layer + rng.normal(0, 0.5, 256), 0)
    if embedding is not None:
        found["embedding"] = _reduced(embedding, 256)
    return {name: _scaled(rows) for name, rows in found.items()}


def components(signals: Signals, nodes: np.ndarray | slice = slice(None), width: int = 64) -> dict[str, np.ndarray]:
    """Returns the top principal components of each signal at some nodes, (nodes, at most `width`)."""
    return {name: _reduced(rows[nodes], width) for name, rows in signals.items()}


def side_by_side(parts: Mapping[str, np.ndarray], weights: Weights) -> np.ndarray:
    """Returns the embedding of a mix: the `components` of its signals, each times the root of its share."""
    share = shares({name: weights.get(name, 0) for name in parts})
    return np.hstack([rows * np.float32(share[name] ** 0.5) for name, rows in parts.items() if share[name]])


def shares(weights: Weights) -> dict[str, float]:
    """Scales weights to sum to 1. If all are zero, the shares are equal."""
    total = sum(weights.values())
    return {name: weight / total if total else 1 / len(weights) for name, weight in weights.items()}
