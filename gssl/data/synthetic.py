"""The dials: graphs whose homophily is set exactly, with Gaussian or bag-of-words features."""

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


class Wiring(Record):
    homophily: float = Field(0.5, ge=0, le=1, description="Share of edges that join two nodes of one class.")
    structure: float = Field(
        0.0, ge=0, le=1, description="Cross-class edges go to any class (0) or only to the two adjacent ones (1)."
    )
    seed: int = Field(0, ge=0, le=2**32 - 1, description="Which random draw.")


class Dial(Wiring):
    classes: int = Field(5, ge=2, le=1000, description="Number of classes, all of one size.")
    degree: float = Field(10.0, ge=0, le=1000, description="Mean number of neighbours.")
    degrees: Literal["even", "heavy-tailed"] = Field("even", description="Similar degrees, or a power law with hubs.")


class GaussianDial(Dial):
    nodes: int = Field(1000, ge=2, le=5_000_000, description="Number of nodes.")
    features: int = Field(32, ge=2, le=100_000, description="Number of Gaussian features.")
    signal: float = Field(2.0, ge=0, le=100, description="Distance of each class mean from the origin; noise is 1.")


class WordsDial(Dial):
    nodes: int = Field(750, ge=2, le=5_000_000, description="Number of nodes.")
    features: int = Field(300, ge=2, le=100_000, description="Size of the vocabulary.")
    signal: float = Field(0.5, ge=0, le=1, description="Chance that a word comes from the class's own block.")


def gaussian_graph(name: str, dial: GaussianDial) -> Graph:
    """A contextual block model: each class shifts standard normal noise in its own direction."""
    if dial.nodes * dial.features > MAX_FEATURE_VALUES:
        raise GsslError(f"nodes x features may be at most {MAX_FEATURE_VALUES:,}.")
    labels, edges, rng = _wired_nodes(dial)
    features = rng.standard_normal((dial.nodes, dial.features), dtype=np.float32)
    # Not the coordinate axes: a method that drops a column would then erase a whole class.
    directions = np.linalg.qr(rng.standard_normal((dial.features, dial.classes)))[0].T.astype(np.float32)
    features += (dial.signal * directions)[labels]
    return Graph.build(name, dial.nodes, edges, features, labels)


def words_graph(name: str, dial: WordsDial) -> Graph:
    """Each node draws words, from its class's block of the vocabulary or from all of it."""
    labels, edges, rng = _wired_nodes(dial)
    shape, block = (dial.nodes, WORDS_PER_NODE), dial.features // dial.classes
    topical = labels[:, None] * block + rng.integers(block, size=shape)
    words = np.where(rng.random(shape) < dial.signal, topical, rng.integers(dial.features, size=shape))
    rows = np.repeat(np.arange(dial.nodes), WORDS_PER_NODE)
    counts = sparse.csr_array(
        (np.ones(words.size, np.float32), (rows, words.ravel())), shape=(dial.nodes, dial.features)
    )
    return Graph.build(name, dial.nodes, edges, counts.sign(), labels)


def dial_edges(
    labels: np.ndarray, count: int, homophily: float, structure: float, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Exactly `count` simple edges, round(homophily * count) of them inside a class.

    Ends are drawn in proportion to `weights`. Classes must be numbered from 0 with none empty.
    """
    nodes, sizes = len(labels), np.bincount(labels)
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
    """Past half of the pairs, redrawing repeats might never end."""
    if 2 * wanted > pairs:
        raise GsslError(
            f"The dial would need {wanted:,} {kind} edges, more than half of the {pairs:,} possible ones. "
            "Choose another homophily, or a sparser graph."
        )


def _wired_nodes(dial: GaussianDial | WordsDial) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
    """Labels, edges, and a stream for features that the edge options do not touch."""
    count = round(dial.nodes * dial.degree / 2)
    if min(dial.nodes, dial.features) < dial.classes:
        raise GsslError(f"nodes and features must each be at least classes ({dial.classes}).")
    if count > MAX_EDGES:
        raise GsslError(f"The dial makes at most {MAX_EDGES:,} edges, not {count:,}. Lower degree or nodes.")
    node_rng, edge_rng = np.random.default_rng(dial.seed).spawn(2)
    labels = node_rng.permutation(np.arange(dial.nodes) % dial.classes)
    weights = np.ones(dial.nodes)
    if dial.degrees == "heavy-tailed":  # expected degrees follow a power law of exponent 2.5
        weights = (1.0 + edge_rng.permutation(dial.nodes)) ** (-2 / 3)
    return labels, both_ways(dial_edges(labels, count, dial.homophily, dial.structure, weights, edge_rng)), node_rng
