"""Each graph has one fixed sample of nodes and pairs, on which any embedding's cosine similarities are measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gssl.data.graph import Graph
from gssl.data.matrices import column_means, dense, inverse, one_hot, row_dots, scale_rows
from gssl.store.files import Matrix

SHOWN_NODES = 3500  # in a projection
WHOLE_UP_TO = 8000  # nodes; larger graphs keep only the shown nodes and the sampled edges' ends
PAIRS = 12_000  # of each relation
EDGES_OF_LARGE_GRAPHS = 2000
SHOWN_CLASSES = 50
BINS = 40
BIN_EDGES = np.linspace(-1, 1, BINS + 1)
RELATIONS = ("linked", "random")
SAME_CLASS, DIFFERENT_CLASS, UNKNOWN_CLASS = range(3)  # the kinds of pair
KIND_TITLES = ("same class", "different class", "class unknown")


@dataclass(frozen=True)
class Sample:
    """A sample of a graph. `nodes` are positions in the graph, and everything else holds indices into `nodes`."""

    nodes: np.ndarray
    shown: np.ndarray  # drawn uniformly, unlike the edge ends that `nodes` also holds
    linked: np.ndarray  # (2, pairs)
    random: np.ndarray  # (2, pairs) of distinct nodes


@dataclass(frozen=True)
class Similarities:
    """Histograms and means of cosine similarity, indexed by centring (plain, centred), relation and kind of pair."""

    counts: np.ndarray  # (2, relations, kinds, bins)
    means: np.ndarray  # (2, relations, kinds); NaN where there is no such pair

    def of(self, centred: bool) -> "Similarities":
        """Picks the plain or the centred cosines, which drops the first axis."""
        return Similarities(self.counts[int(centred)], self.means[int(centred)])


def subsample(total: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """Returns all indices below `total` or, if there are more than `most`, a uniform sample of them, in order."""
    return np.arange(total) if total <= most else np.sort(rng.choice(total, most, replace=False))


def shown_nodes(count: int) -> np.ndarray:
    """Returns the positions of the nodes that projections show, which are the same every time."""
    return subsample(count, SHOWN_NODES, np.random.default_rng(0))


def shown_classes(labels: np.ndarray, classes: int) -> np.ndarray:
    """Returns all classes or, where a chart could not tell so many apart, the largest, in order."""
    sizes = np.bincount(labels[labels >= 0], minlength=classes)
    return np.sort(np.argsort(-sizes, kind="stable")[:SHOWN_CLASSES])


def class_indices(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Returns each label's index in the ascending `classes`, or -1 if it is not among them."""
    return np.where(np.isin(labels, classes), np.searchsorted(classes, labels), -1)


def pair_kinds(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns the kind of each pair from the labels of its two ends."""
    return np.where((first < 0) | (second < 0), UNKNOWN_CLASS, first != second)


def bins(values: np.ndarray) -> np.ndarray:
    """Returns the histogram bin of each cosine."""
    return np.searchsorted(BIN_EDGES[1:-1], values + 1e-6)  # a value on an edge goes to the bin above


def whole_bins(low: float, high: float) -> tuple[float, float]:
    """Widens a range of cosines to the edges of the bins that it touches."""
    first, last = bins(np.array([low, high]))
    return float(BIN_EDGES[first]), float(BIN_EDGES[last + 1])


def draw_sample(graph: Graph, extra_pairs: Sequence[np.ndarray] = ()) -> Sample:
    """Draws the graph's sample, which uses no labels and is the same every time.

    Its nodes include the ends of each (2, pairs) array in `extra_pairs`.
    """
    rng = np.random.default_rng(1)
    edges = graph.undirected_edges
    shown = shown_nodes(graph.node_count)
    if graph.node_count <= WHOLE_UP_TO:
        linked = edges[:, subsample(edges.shape[1], PAIRS, rng)]
        nodes = uniform = np.arange(graph.node_count)
    else:
        linked = edges[:, subsample(edges.shape[1], EDGES_OF_LARGE_GRAPHS, rng)]
        nodes = np.union1d(shown, np.hstack([linked, *extra_pairs]))
        uniform = shown
    random = uniform[_random_pairs(len(uniform), rng)]
    return Sample(nodes, *(np.searchsorted(nodes, part) for part in (shown, linked, random)))


def _random_pairs(count: int, rng: np.random.Generator) -> np.ndarray:
    """Draws (2, pairs) distinct pairs i < j by their numbers, j (j - 1) / 2 + i."""
    numbers = subsample(count * (count - 1) // 2, PAIRS, rng)
    second = ((1 + np.sqrt(1 + 8 * numbers)) // 2).astype(np.int64)
    return np.array([numbers - second * (second - 1) // 2, second])


def cosines(rows: Matrix, pairs: np.ndarray, centred: bool = False) -> np.ndarray:
    """Returns the cosine of each of (2, pairs) rows, after subtracting the mean row if `centred`."""
    return both_cosines(rows, pairs)[int(centred)]


def both_cosines(rows: Matrix, pairs: np.ndarray) -> np.ndarray:
    """Returns (2, pairs): the plain cosines, and those after subtracting the mean row. A zero row has cosine 0."""
    rows, shifts = _shifts(rows)
    if rows.shape[0] ** 2 <= 50 * pairs.shape[1]:  # one product beats gathering rows
        dots = dense(rows @ rows.T)[pairs[0], pairs[1]]
    else:
        blocks = np.array_split(pairs, 1 + pairs.shape[1] // 1024, axis=1)
        dots = np.concatenate([row_dots(rows[first], rows[second]) for first, second in blocks])
    values = [(dots + shift.terms[pairs].sum(axis=0)) * shift.inverse_norms[pairs].prod(axis=0) for shift in shifts]
    return np.clip(values, -1, 1)


def class_cosines(rows: Matrix, labels: np.ndarray, classes: int) -> np.ndarray:
    """Returns (centring, classes, classes) mean cosines over all pairs of distinct rows, or NaN without a pair."""
    rows, shifts = _shifts(rows)
    members = one_hot(labels, classes)
    sizes = members.sum(axis=0)
    pair_counts = np.outer(sizes, sizes) - np.diag(sizes)
    means = []
    for vector, _, inverse_norms in shifts:
        unit_sums = dense(members.T @ scale_rows(rows, inverse_norms)) + np.outer(members.T @ inverse_norms, vector)
        self_pairs = np.diag(members.T @ (inverse_norms > 0))
        means.append(np.where(pair_counts > 0, (unit_sums @ unit_sums.T - self_pairs) * inverse(pair_counts), np.nan))
    return np.array(means)


def similarities(rows: Matrix, sample: Sample, labels: np.ndarray) -> Similarities:
    """Measures the sample's linked and random pairs. `rows` and `labels` belong to `sample.nodes`."""
    pairs = np.hstack([sample.linked, sample.random])
    values = both_cosines(rows, pairs).ravel()
    kinds = pair_kinds(*labels[pairs])
    relations = np.arange(len(kinds)) >= sample.linked.shape[1]

    shape = (2, len(RELATIONS), len(KIND_TITLES))
    groups = np.ravel_multi_index((np.arange(2)[:, None], relations, kinds), shape).ravel()
    counts = np.bincount(groups * BINS + bins(values), minlength=np.prod(shape) * BINS).reshape(*shape, BINS)
    with np.errstate(invalid="ignore"):
        means = np.bincount(groups, values, np.prod(shape)).reshape(shape) / counts.sum(axis=3)
    return Similarities(counts, means)


class _Shift(NamedTuple):
    """A vector s that is added to every row a only implicitly, so that sparse rows stay sparse.

    (a + s)·(b + s) is a·b plus the `terms` of the two rows.
    """

    vector: np.ndarray  # s
    terms: np.ndarray  # a·s + s·s / 2
    inverse_norms: np.ndarray  # 1 / |a + s|, or 0 for a row that is zero up to rounding


def _shifts(rows: Matrix) -> tuple[Matrix, list[_Shift]]:
    """Returns the rows to multiply, and the shifts that turn them into the plain and into the centred rows."""
    mean = column_means(rows)
    if isinstance(rows, np.ndarray):
        # Dense rows can be so alike that centring after the product would lose every digit.
        subtracted = mean
        rows = (rows - mean).astype(np.float32)
    else:
        subtracted = np.zeros_like(mean)
        rows = rows.astype(np.float32)
    squares = row_dots(rows, rows)
    shifts = []
    for vector in (subtracted, subtracted - mean):
        terms = rows @ vector + vector @ vector / 2
        squared_norms = squares + 2 * terms
        rounding = 1e-6 * (squares + vector @ vector) + 1e-12 * (mean @ mean)
        shifts.append(_Shift(vector, terms, inverse(np.sqrt(squared_norms * (squared_norms > rounding)))))
    return rows, shifts
