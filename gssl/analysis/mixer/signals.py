"""A signal is a label-free matrix with a row for each node. Signals are computed once for a graph."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gssl.analysis.spectrum import normalised_adjacency
from gssl.data.graph import Graph
from gssl.data.matrices import (
    column_means,
    column_moments,
    dense,
    inverse,
    rows_summing_to_one,
    scale_columns,
    unit_rows,
)
from gssl.data.threads import multiplier, one_blas_thread
from gssl.store.files import Matrix

Signals = Mapping[str, Matrix]
Weights = Mapping[str, float]


class About(NamedTuple):
    title: str
    description: str


SIGNALS = {
    "own": About("Own features", "The node's own features, without the graph."),
    "topics": About("Topics", "The main directions of its own features."),
    "one-step": About("Neighbours", "The mean of its neighbours' features."),
    "two-steps": About("Two steps out", "The mean over its neighbours' neighbours."),
    "smooth": About("Smoothed", "Features blended over up to twelve steps."),
    "links": About("Links", "Which nodes it is linked to."),
    "out-neighbours": About("Out-neighbours", "The mean features of the nodes it points to."),
    "in-neighbours": About("In-neighbours", "The mean features of nodes that point to it."),
    "out-links": About("Out-links", "Which nodes it points to."),
    "counts": About("Counts", "How many links and words it and neighbours have."),
    "interactions": About("Interactions", "Non-linear combinations of the signals above."),
    "embedding": About("Embedding", "Another run's embedding."),
}
DEFAULT_MIX = {"own": 1.0, "one-step": 0.5, "smooth": 1.0}

WIDE = 50  # more sparse columns than this are treated as words
TOP = 16  # the columns of a signal that enter the interactions
SMOOTHING_STEPS = 12
POWER_ITERATIONS = 2
WHOLE_UP_TO = 6000  # nodes; smaller graphs keep sparse signals whole, as their Gram matrices are over nodes
FULL_WIDTH_UP_TO = 50_000  # nodes; larger graphs get narrower signals, which bounds time and memory


@one_blas_thread()
def signals_of(graph: Graph, embedding: Matrix | None = None) -> dict[str, Matrix]:
    """Returns the signals that a graph has, in the order of `SIGNALS`. A run's `embedding` joins as one more.

    Each is scaled to a total variance of 1. Those that are the same for all nodes are left out, but for `own`.
    """
    found = {}
    for name, rows in _unscaled_signals(graph, embedding):
        mean, variance = column_moments(rows)
        if variance.sum() > 1e-10 * (mean @ mean):
            centred = rows - mean.astype(np.float32) if isinstance(rows, np.ndarray) else rows.copy()
            centred *= float(variance.sum() ** -0.5)
            found[name] = centred.astype(np.float32, copy=False)
    found.setdefault("own", np.zeros((graph.node_count, 1), np.float32))
    return {name: found[name] for name in SIGNALS if name in found}


def _unscaled_signals(graph: Graph, embedding: Matrix | None) -> Iterator[tuple[str, Matrix]]:
    def width(full: int) -> int:
        return int(full * np.clip(FULL_WIDTH_UP_TO / graph.node_count, 1 / 5, 1))

    def whole_or_reduced(rows: Matrix, reduced: int) -> Matrix:
        widest = width(1024) if isinstance(rows, np.ndarray) else 1024
        whole = graph.node_count <= WHOLE_UP_TO or rows.shape[1] <= widest
        return rows if whole else _principal(rows, width(reduced))

    own, words = _prepared(graph.inputs)
    yield "own", whole_or_reduced(own, 512)

    unit = np.asarray if words is None else unit_rows
    if own.shape[1] <= WIDE:
        x = dense(own)
    else:
        x = unit(_principal(_by_rarity(own, graph.inputs), width(256)))
        yield "topics", unit(x[:, :24])
    counts = [] if words is None else [np.log1p(words)]
    inputs = [x[:, :TOP]]  # of the interactions

    if graph.adjacency.nnz:
        yield "smooth", unit(_principal(_smoothed(graph, x), 32))
        yield "links", unit_rows(_principal(unit_rows(graph.adjacency), width(64)))
        x = np.ascontiguousarray(x[:, : max(width(128), WIDE)])
        mean = multiplier(rows_summing_to_one(graph.scaled_adjacency))
        one_step = mean(x)
        two_steps = mean(one_step[:, :64])
        yield "one-step", unit(one_step)
        yield "two-steps", unit(two_steps)
        inputs += [one_step[:, :TOP], two_steps[:, :TOP]]
        if words is None:  # a third step, and the neighbours' soft maximum and minimum
            top = _standardised(x[:, :TOP])
            inputs += [mean(two_steps[:, :TOP]), *(np.log(mean(np.exp(s * top)) + 1e-12) for s in (4, -4))]

        counts += _degrees(graph, graph.weighted_adjacency)
        outwards = graph.directed_weighted_adjacency
        if (outwards != outwards.T).nnz:
            yield "out-links", whole_or_reduced(unit_rows(outwards.sign()), 64)
            for name, edges in (("out-neighbours", outwards), ("in-neighbours", sparse.csr_array(outwards.T))):
                around = rows_summing_to_one(edges) @ x
                yield name, unit(around)
                inputs.append(around[:, :TOP])
                counts += _degrees(graph, edges)
        own_counts = np.column_stack(counts).astype(np.float32)
        counts += [mean(own_counts), mean(mean(own_counts))]
        inputs += [own_counts, mean(own_counts)]

    if counts:
        yield "counts", _random_layer(counts, width(192), most_inputs=3)
    yield "interactions", _random_layer(inputs, width(640 if words is None else 320))
    if embedding is not None:
        yield "embedding", _principal(embedding, width(512))


def _degrees(graph: Graph, edges: sparse.csr_array) -> list[np.ndarray]:
    """Returns each node's log degree and, if edges have weights, its log strength."""
    degree = np.log1p(np.diff(edges.indptr))
    return [degree] if graph.weights is None else [degree, np.log1p(edges.sum(axis=1) / np.median(edges.data))]


def _prepared(features: Matrix) -> tuple[Matrix, np.ndarray | None]:
    """Returns the features on a common scale and, if they are mostly words, each node's number of words.

    Words get rows of unit length. Numbers are standardised, and beside words they get as much variance in all.
    """
    nodes = features.shape[0]
    numeric = ((features != 0).sum(axis=0) > 0.9 * nodes) | ((features < 0).sum(axis=0) > 0)
    if (~numeric).sum() <= WIDE:
        return _standardised(dense(features)), None
    counted = sparse.csr_array(features[:, ~numeric])
    own = unit_rows(counted)
    if numeric.any():
        numbers = _standardised(dense(features[:, numeric])) * max(numeric.sum(), 4) ** -0.5
        own = sparse.hstack([own, sparse.csr_array(numbers)], format="csr", dtype=np.float32)
    return own, np.diff(counted.indptr)


def _by_rarity(own: Matrix, features: Matrix) -> Matrix:
    """Weighs words by their inverse document frequency, unless `features` has fractions and so may be weighted."""
    if isinstance(own, np.ndarray) or ((features if isinstance(features, np.ndarray) else features.data) % 1).any():
        return own
    return unit_rows(
        scale_columns(own, np.log((1 + own.shape[0]) / (1 + (own != 0).sum(axis=0))).clip(1).astype(np.float32))
    )


def _standardised(x: np.ndarray) -> np.ndarray:
    """Returns the columns with mean 0 and variance 1, and with outliers clipped."""
    mean, variance = column_moments(x)
    scale = inverse(np.sqrt(variance)) * (variance > 1e-11 * mean**2)
    return ((x - mean.astype(np.float32)) * scale.astype(np.float32)).astype(np.float32, copy=False).clip(-6, 6)


def _smoothed(graph: Graph, x: np.ndarray) -> np.ndarray:
    """Returns the sum of Âᵏ X over k from 1 to SMOOTHING_STEPS."""
    step, total = multiplier(normalised_adjacency(graph.scaled_adjacency)), np.zeros_like(x)
    for _ in range(SMOOTHING_STEPS):
        x = step(x)
        total += x
    return total


def _random_layer(inputs: list[np.ndarray], width: int, most_inputs: int = 0) -> np.ndarray:
    """Returns an untrained ReLU layer on standardised inputs. Each unit reads all, or up to `most_inputs`."""
    x, rng = _standardised(np.column_stack(inputs)), np.random.default_rng(0)
    layer = rng.standard_normal((x.shape[1], width), dtype=np.float32)
    if most_inputs:
        layer *= rng.random(layer.shape).argsort(axis=0) < rng.integers(1, most_inputs + 1, width)
    hidden = x @ (layer / np.linalg.norm(layer, axis=0))
    hidden += rng.standard_normal(width, dtype=np.float32) * 0.75
    return np.maximum(hidden, 0, out=hidden)


def _principal(x: Matrix, width: int) -> np.ndarray:
    """Returns about the top principal components, by a randomised SVD. A narrower matrix is returned as it is."""
    if x.shape[1] <= width:
        return dense(x)
    mean = column_means(x).astype(np.float32)
    if x.shape[1] > 3 * width:
        axes = np.random.default_rng(0).standard_normal((x.shape[1], width + 16), dtype=np.float32)
        for _ in range(POWER_ITERATIONS):
            scores = x @ axes - mean @ axes
            axes = np.linalg.qr(x.T @ scores - np.outer(mean, scores.sum(axis=0)))[0]
        centred = x @ axes - mean @ axes
    else:
        centred = dense(x) - mean
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :width].copy()


def components(signals: Signals, nodes: np.ndarray | slice = slice(None), width: int = 64) -> dict[str, np.ndarray]:
    """Returns the top principal components of each signal at some nodes, (nodes, at most `width`)."""
    return {name: _principal(rows[nodes], width) for name, rows in signals.items()}


def side_by_side(parts: Mapping[str, np.ndarray], weights: Weights) -> np.ndarray:
    """Returns the embedding of a mix: the `components` of its signals, each times the root of its share."""
    share = shares({name: weights.get(name, 0) for name in parts})
    return np.hstack([rows * np.float32(share[name] ** 0.5) for name, rows in parts.items() if share[name]])


def shares(weights: Weights) -> dict[str, float]:
    """Scales weights to sum to 1. If all are zero, the shares are equal."""
    total = sum(weights.values())
    return {name: weight / total if total else 1 / len(weights) for name, weight in weights.items()}
