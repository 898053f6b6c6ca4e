"""One fixed sample of nodes and pairs per graph, and the similarity of those pairs under any representation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gssl.data.graph import Graph
from gssl.data.matrices import column_moments, dense, inverse, one_hot, row_dots, scale_rows
from gssl.store.files import Matrix

SHOWN_NODES = 3500
WHOLE_UP_TO = 8000  # nodes; larger graphs keep only the shown nodes and the sampled edges' ends
PAIRS = 12_000
EDGES_OF_LARGE_GRAPHS = 2000
SHOWN_CLASSES = 50
BIN_EDGES = np.linspace(-1, 1, 41)
RELATIONS = ("linked", "random")
KIND_TITLES = ("same class", "different class", "class unknown")


@dataclass(frozen=True)
class Sample:
    """`nodes` are positions in the graph; everything else holds positions in `nodes`."""

    nodes: np.ndarray
    shown: np.ndarray  # drawn uniformly, unlike the edge ends that `nodes` also holds
    linked: np.ndarray  # (2, pairs)
    random: np.ndarray  # (2, pairs) of distinct nodes


@dataclass(frozen=True)
class Similarities:
    """Both arrays are indexed by centring (until `of` picks one), relation, then kind of pair."""

    counts: np.ndarray  # (2, relations, kinds, bins)
    means: np.ndarray  # (2, relations, kinds); NaN where there is no such pair

    def of(self, centred: bool) -> "Similarities":
        return Similarities(self.counts[int(centred)], self.means[int(centred)])


def some(total: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All positions below `total`, or a uniform sample of them, in order."""
    return np.arange(total) if total <= most else np.sort(rng.choice(total, most, replace=False))


def shown_nodes(count: int) -> np.ndarray:
    return some(count, SHOWN_NODES, np.random.default_rng(0))


def shown_classes(labels: np.ndarray, classes: int) -> np.ndarray:
    """All of them or, where a chart could not tell so many apart, the largest. In order."""
    return np.sort(np.argsort(-np.bincount(labels[labels >= 0], minlength=classes), kind="stable")[:SHOWN_CLASSES])


def class_places(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's position among `classes`, which are in order, or -1."""
    return np.where(np.isin(labels, classes), np.searchsorted(classes, labels), -1)


def pair_kinds(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Positions in KIND_TITLES, from the two ends' labels."""
    return np.where((first < 0) | (second < 0), 2, first != second)


def bins(values: np.ndarray) -> np.ndarray:
    return np.searchsorted(BIN_EDGES[1:-1], values + 1e-6)  # a value on an edge goes to the bin above


def whole_bins(low: float, high: float) -> tuple[float, float]:
    """The range of the bins that this range touches."""
    first, last = bins(np.array([low, high]))
    return float(BIN_EDGES[first]), float(BIN_EDGES[last + 1])


def draw_sample(graph: Graph, also: Sequence[np.ndarray] = ()) -> Sample:
    """Needs no labels, and gives the same sample every time. It holds the nodes in `also`, too."""
    rng, count, edges = np.random.default_rng(1), graph.node_count, graph.undirected_edges
    shown, whole = shown_nodes(count), count <= WHOLE_UP_TO
    linked = edges[:, some(edges.shape[1], PAIRS if whole else EDGES_OF_LARGE_GRAPHS, rng)]
    ends = np.hstack([linked, *also])
    nodes, uniform = (np.arange(count),) * 2 if whole else (np.union1d(shown, ends), shown)
    # Pair number p is (i, j) with p = j (j - 1) / 2 + i and i < j.
    numbers = some(len(uniform) * (len(uniform) - 1) // 2, PAIRS, rng)
    second = ((1 + np.sqrt(1 + 8 * numbers)) // 2).astype(np.int64)
    random = uniform[np.array([numbers - second * (second - 1) // 2, second])]
    return Sample(nodes, *(np.searchsorted(nodes, part) for part in (shown, linked, random)))


def cosines(rows: Matrix, pairs: np.ndarray, centred: bool = False) -> np.ndarray:
    return both_cosines(rows, pairs)[int(centred)]


def _shifts(rows: Matrix) -> tuple[Matrix, list[tuple[np.ndarray, np.ndarray, np.ndarray]]]:
    """Rows a and, for plain and for centred cosine, a shift s with a·s + s·s / 2 and 1 / |a + s| for each row.

    Then (a + s)·(b + s) is a·b plus those two rows' terms, and sparse rows stay sparse. A zero row has cosine 0.
    """
    mean = column_moments(rows)[0]
    # Dense rows are centred first, since they can be so alike that correcting afterwards would lose every digit.
    taken = mean if isinstance(rows, np.ndarray) else 0 * mean
    rows = (rows - taken).astype(np.float32) if isinstance(rows, np.ndarray) else rows.astype(np.float32)
    found, squares = [], row_dots(rows, rows)
    for shift in (taken, taken - mean):
        along = rows @ shift + shift @ shift / 2
        lengths = squares + 2 * along
        scale = inverse(np.sqrt(lengths * (lengths > 1e-6 * (squares + shift @ shift) + 1e-12 * (mean @ mean))))
        found.append((shift, along, scale))
    return rows, found


def both_cosines(rows: Matrix, pairs: np.ndarray) -> np.ndarray:
    """Plain, and after subtracting the mean row."""
    rows, shifts = _shifts(rows)
    if rows.shape[0] ** 2 <= 50 * pairs.shape[1]:  # one product beats gathering rows
        dots = dense(rows @ rows.T)[pairs[0], pairs[1]]
    else:
        blocks = np.array_split(pairs, 1 + pairs.shape[1] // 1024, axis=1)
        dots = np.concatenate([row_dots(rows[first], rows[second]) for first, second in blocks])
    return np.clip([(dots + along[pairs].sum(axis=0)) * scale[pairs].prod(axis=0) for _, along, scale in shifts], -1, 1)


def class_cosines(rows: Matrix, labels: np.ndarray, classes: int) -> np.ndarray:
    """(centring, classes, classes): the mean cosine over all pairs of distinct rows; NaN where there is no pair."""
    (rows, shifts), members, found = _shifts(rows), one_hot(labels, classes), []
    sizes = members.sum(axis=0)
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    for shift, _, scale in shifts:
        sums = dense(members.T @ scale_rows(rows, scale)) + np.outer(members.T @ scale, shift)
        found.append(np.where(pairs > 0, (sums @ sums.T - np.diag(members.T @ (scale > 0))) * inverse(pairs), np.nan))
    return np.array(found)


def similarities(rows: Matrix, sample: Sample, labels: np.ndarray) -> Similarities:
    """Histograms of cosine similarity. `rows` and `labels` belong to `sample.nodes`."""
    pairs = np.hstack([sample.linked, sample.random])
    values, kind = both_cosines(rows, pairs).ravel(), pair_kinds(*labels[pairs])
    relation = np.arange(len(kind)) >= sample.linked.shape[1]
    shape = (2, len(RELATIONS), len(KIND_TITLES), len(BIN_EDGES) - 1)
    group = np.ravel_multi_index((np.arange(2)[:, None], relation, kind), shape[:3]).ravel()
    counts = np.bincount(group * shape[3] + bins(values), minlength=np.prod(shape)).reshape(shape)
    with np.errstate(invalid="ignore"):
        means = np.bincount(group, values, np.prod(shape[:3])).reshape(shape[:3]) / counts.sum(axis=3)
    return Similarities(counts, means)
