"""Synthetic graphs have exactly the edge homophily that is asked for, and Gaussian or bag-of-words features."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from gssl.data.graph import Graph, both_ways
from gssl.errors import GsslError
from gssl.settings import Record

MAX_EDGES = 50_000_000
MAX_FEATURE_VALUES = 500_000_000
WORDS_PER_NODE = 30


class EdgeOptions(Record):
    """These options say how edges are sampled, in a synthetic graph or a rewired one."""

    homophily: float = Field(0.5, ge=0, le=1, description="Share of edges that join two nodes of one class.")
    structure: float = Field(
        0.0, ge=0, le=1, description="Cross-class edges go to any class (0) or only to the two adjacent ones (1)."
    )
    seed: int = Field(0, ge=0, le=2**32 - 1, description="Which random draw.")


class SyntheticOptions(EdgeOptions):
    classes: int = Field(5, ge=2, le=1000, description="Number of classes, all of one size.")
    degree: float = Field(10.0, ge=0, le=1000, description="Mean number of neighbours.")
    degrees: Literal["even", "heavy-tailed"] = Field("even", description="Similar degrees, or a power law with hubs.")


class GaussianOptions(SyntheticOptions):
    nodes: int = Field(1000, ge=2, le=5_000_000, description="Number of nodes.")
    features: int = Field(32, ge=2, le=100_000, description="Number of Gaussian features.")
    signal: float = Field(2.0, ge=0, le=100, description="Distance of each class mean from the origin; noise is 1.")


class WordsOptions(SyntheticOptions):
    nodes: int = Field(750, ge=2, le=5_000_000, description="Number of nodes.")
    features: int = Field(300, ge=2, le=100_000, description="Size of the vocabulary.")
    signal: float = Field(0.5, ge=0, le=1, description="Chance that a word comes from the class's own block.")


def gaussian_graph(name: str, options: GaussianOptions) -> Graph:
    """Samples a contextual stochastic block model: each class shifts standard normal noise in its own direction."""
    if options.nodes * options.features > MAX_FEATURE_VALUES:
        raise GsslError(f"nodes x features may be at most {MAX_FEATURE_VALUES:,}.")
    labels, edges, rng = _labels_and_edges(options)
    features = rng.standard_normal((options.nodes, options.features), dtype=np.float32)
    # Not the coordinate axes: a method that drops a column would then erase a whole class.
    directions = np.linalg.qr(rng.standard_normal((options.features, options.classes)))[0].T.astype(np.float32)
    features += (options.signal * directions)[labels]
    return Graph.build(name, options.nodes, edges, features, labels)


def words_graph(name: str, options: WordsOptions) -> Graph:
    """Samples a graph whose nodes draw words, from their class's block of the vocabulary or from all of it."""
    labels, edges, rng = _labels_and_edges(options)
    shape = (options.nodes, WORDS_PER_NODE)
    block = options.features // options.classes
    topical = labels[:, None] * block + rng.integers(block, size=shape)
    words = np.where(rng.random(shape) < options.signal, topical, rng.integers(options.features, size=shape))
    rows = np.repeat(np.arange(options.nodes), WORDS_PER_NODE)
    counts = sparse.csr_array(
        (np.ones(words.size, np.float32), (rows, words.ravel())), shape=(options.nodes, options.features)
    )
    return Graph.build(name, options.nodes, edges, counts.sign(), labels)


def sample_edges(
    labels: np.ndarray, count: int, homophily: float, structure: float, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Samples exactly `count` distinct undirected edges (2, count), round(homophily * count) of them within a class.

    Endpoints are drawn in proportion to `weights`. Classes must be numbered from 0, with none empty.
    """
    nodes = len(labels)
    sizes = np.bincount(labels)
    classes = len(sizes)
    inner = round(homophily * count)
    offsets = np.full(classes, (1 - structure) / (classes - 1))  # chance of going k classes further
    offsets[0] = 0
    np.add.at(offsets, [1, -1], structure / 2)
    crossing_pairs = sum(int(sizes @ np.roll(sizes, offset)) for offset in np.flatnonzero(offsets)) // 2
    _check_room("same-class", inner, int(sizes @ (sizes - 1)) // 2)
    _check_room("cross-class", count - inner, crossing_pairs)

    by_class = np.argsort(labels, kind="stable")
    cumulative = np.cumsum(weights[by_class])
    bounds = np.concatenate([[0], cumulative[np.cumsum(sizes) - 1]])

    def node_at(mass: np.ndarray) -> np.ndarray:
        return by_class[np.minimum(np.searchsorted(cumulative, mass, side="right"), nodes - 1)]

    def distinct_pairs(wanted: int, offset: Callable[[int], np.ndarray | int]) -> np.ndarray:
        keys = np.zeros(0, np.int64)
        while missing := wanted - len(keys):
            first = node_at(np.sort(rng.random(missing)) * bounds[-1])
            target = (labels[first] + offset(missing)) % classes
            second = node_at(rng.uniform(bounds[target], bounds[target + 1]))
            drawn = (np.minimum(first, second) * nodes + np.maximum(first, second))[first != second]
            keys = np.sort(np.concatenate([keys, np.sort(drawn)]), kind="stable")  # a merge of two sorted runs
            keys = keys[np.diff(keys, prepend=-1) > 0]
        return keys

    inside = distinct_pairs(inner, lambda size: 0)
    across = distinct_pairs(count - inner, lambda size: rng.choice(classes, size=size, p=offsets))
    return np.array(np.divmod(np.concatenate([inside, across]), nodes))


def _check_room(kind: str, wanted: int, pairs: int) -> None:
    """Refuses more than half of the possible pairs, past which rejection sampling might never end."""
    if 2 * wanted > pairs:
        raise GsslError(
            f"The graph would need {wanted:,} {kind} edges, more than half of the {pairs:,} possible ones. "
            "Choose another homophily, or a sparser graph."
        )


def _labels_and_edges(options: GaussianOptions | WordsOptions) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
    """Returns the labels, the edges, and a random generator for the features that the edge options do not affect."""
    count = round(options.nodes * options.degree / 2)
    if min(options.nodes, options.features) < options.classes:
        raise GsslError(f"nodes and features must each be at least classes ({options.classes}).")
    if count > MAX_EDGES:
        raise GsslError(f"A synthetic graph has at most {MAX_EDGES:,} edges, not {count:,}. Lower degree or nodes.")
    node_rng, edge_rng = np.random.default_rng(options.seed).spawn(2)
    labels = node_rng.permutation(np.arange(options.nodes) % options.classes)
    weights = np.ones(options.nodes)
    if options.degrees == "heavy-tailed":  # expected degrees follow a power law of exponent 2.5
        weights = (1.0 + edge_rng.permutation(options.nodes)) ** (-2 / 3)
    edges = sample_edges(labels, count, options.homophily, options.structure, weights, edge_rng)
    return labels, both_ways(edges), node_rng
